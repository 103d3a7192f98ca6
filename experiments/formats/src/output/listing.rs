//! The list of what eddylab has written in a folder, as JSON Lines. It is also the folder's lock.

use std::collections::{BTreeMap, HashMap};
use std::fs::{File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::OutputKind;
use crate::console;
use crate::stays_within;

pub const NAME: &str = ".eddylab-files";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Entry {
    Version(u32),
    /// A file was written. It has no hash while it is still being appended to.
    File {
        part: OutputKind,
        name: String,
        fnv1a: Option<String>,
    },
    /// The part's files are gone, and a command begins to write it again.
    Begun {
        part: OutputKind,
        command: String,
    },
    Finished(OutputKind),
}

pub struct Listing {
    path: PathBuf,
    /// The locked listing. On Windows, only this handle can access it. The lock is released when
    /// the process ends, however it ends.
    file: File,
    /// The part and the hash of each file, by name.
    pub files: BTreeMap<String, (OutputKind, Option<String>)>,
    /// The command that began each part and did not finish it.
    pub unfinished: HashMap<OutputKind, String>,
    is_empty: bool,
}

impl Listing {
    /// Locks a folder and reads its list. `None` if another run holds it.
    pub fn open(folder: &Path) -> io::Result<Option<Self>> {
        let (path, mut bytes) = (folder.join(NAME), Vec::new());
        let mut file =
            File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(cause)) => console::warn(format!(
                "{} cannot be locked ({cause}): let no other run write there",
                folder.display()
            )),
        }
        let is_empty = file.read_to_end(&mut bytes)? == 0;
        let (files, unfinished) = Default::default();
        let mut listing = Self { path, file, files, unfinished, is_empty };
        // A damaged line only means that its file is never removed.
        for entry in bytes.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice) {
            listing.apply(entry)?;
        }
        if bytes.last().is_some_and(|&last| last != b'\n') {
            listing.file.write_all(b"\n")?;
        }
        Ok(Some(listing))
    }

    fn apply(&mut self, entry: Entry) -> io::Result<()> {
        match entry {
            Entry::Version(VERSION) => {}
            Entry::Version(_) => return Err(io::Error::other("a newer eddylab wrote it")),
            Entry::File { name, .. } if !stays_within(Path::new(&name)) => {}
            Entry::File { part, name, fnv1a } => drop(self.files.insert(name, (part, fnv1a))),
            Entry::Begun { part, command } => {
                self.files.retain(|_, own| own.0 != part);
                self.unfinished.insert(part, command);
            }
            Entry::Finished(part) => drop(self.unfinished.remove(&part)),
        }
        Ok(())
    }

    pub fn add(&mut self, entry: Entry) -> io::Result<()> {
        if std::mem::take(&mut self.is_empty) {
            self.add(Entry::Version(VERSION))?;
        }
        self.file.write_all(format!("{}\n", serde_json::json!(entry)).as_bytes())?;
        self.apply(entry)
    }
}

impl Drop for Listing {
    /// Removes an empty listing, so that a command that was refused leaves no file behind.
    fn drop(&mut self) {
        if self.is_empty {
            let _ = std::fs::remove_file(&self.path);
        }
    }
}
