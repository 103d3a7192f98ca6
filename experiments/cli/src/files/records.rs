//! Records on disk: JSON Lines, gzipped or not.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use eddylab_lab::record::Record;

use super::Input;
use super::output::Folder;
use super::text::Lines;
use crate::failure::{Failure, Result};

pub const NAME: &str = "records.jsonl";

/// Reads a file of records, or the one in a run's folder.
pub fn read(path: &Path) -> Result<Vec<Record>> {
    let within = [path.join(NAME), path.join(NAME).with_added_extension("gz")];
    let path = match within.iter().find(|path| path.exists()) {
        Some(path) => path,
        None if path.is_dir() => {
            return Err(Failure::file(path, format!("there is no {NAME} in it")));
        }
        None => path,
    };
    let read = || {
        let (mut lines, mut records) = (Lines::new(Input::open(path)?), Vec::new());
        while let Some(line) = lines.next()? {
            records.push(
                Record::parse(&line).map_err(|cause| format!("line {}: {cause}", lines.number))?,
            );
        }
        if records.is_empty() { Err("it holds no records".to_owned()) } else { Ok(records) }
    };
    read().map_err(|cause| Failure::file(path, cause))
}

/// Writes records as they come, so that an interrupted run keeps what it has measured.
pub struct Log {
    path: PathBuf,
    file: File,
}

impl Log {
    pub fn create(folder: &Folder) -> Result<Self> {
        let path = folder.path(NAME);
        let file = File::create(&path).map_err(|cause| Failure::writing(&path, cause))?;
        Ok(Self { path, file })
    }

    pub fn add(&mut self, record: &Record) -> Result<()> {
        let line = serde_json::to_string(record).expect("a record is plain data") + "\n";
        self.file.write_all(line.as_bytes()).map_err(|cause| Failure::writing(&self.path, cause))
    }
}
