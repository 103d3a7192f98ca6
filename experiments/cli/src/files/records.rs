//! Records on disk: JSON Lines, gzipped or not.

use std::path::{Path, PathBuf};

use eddylab_lab::record::{Measurement, Record};
use eddylab_solvers::Error;

use super::Input;
use super::text::Lines;
use crate::console;
use crate::failure::{Failure, Result};

pub const NAME: &str = "records.jsonl";

fn within(folder: &Path) -> Option<PathBuf> {
    [folder.join(NAME), folder.join(NAME).with_added_extension("gz")]
        .into_iter()
        .find(|path| path.exists())
}

/// A file of records, or the one in a run's folder, or else those in the folders within it.
pub fn find(path: &Path) -> Result<Vec<PathBuf>> {
    if let Some(file) = within(path).or((!path.is_dir()).then(|| path.to_owned())) {
        return Ok(vec![file]);
    }
    let folders = std::fs::read_dir(path).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = folders.filter_map(|folder| within(&folder.path())).collect();
    files.sort();
    if files.is_empty() {
        Err(Failure::file(path, format!("there is no {NAME} in it")))
    } else {
        Ok(files)
    }
}

/// Whether its parts agree with each other.
fn is_whole(record: &Record) -> bool {
    record.measurement.case().shape().is_ok_and(|shape| match &record.measurement {
        Measurement::Pressure(pressure) => shape.cells() == pressure.values.len(),
        _ => true,
    })
}

/// Reads one record at a time. A last line that an interruption has torn is skipped.
pub fn for_each(path: &Path, visit: &mut dyn FnMut(Record) -> Result<()>) -> Result<()> {
    if path.metadata().is_ok_and(|about| about.is_file() && about.len() == 0) {
        return Ok(());
    }
    let wrong = |cause: String| Failure::file(path, cause);
    let mut lines = Lines::new(Input::open(path).map_err(wrong)?);
    while let Some(line) = lines.next().map_err(wrong)? {
        let (parsed, is_cut) = (Record::parse(&line), line.starts_with('{'));
        match parsed {
            Ok(record) if is_whole(&record) => visit(record)?,
            Ok(_) => {
                return Err(wrong(format!(
                    "line {}: the record is damaged: it does not fit its grid",
                    lines.number
                )));
            }
            Err(Error::Failed { .. }) if is_cut && lines.is_unended => console::warn(format!(
                "{}: line {} is cut short, and is left out",
                path.display(),
                lines.number
            )),
            Err(cause) => return Err(wrong(format!("line {}: {cause}", lines.number))),
        }
    }
    Ok(())
}
