//! Records on disk: JSON Lines, gzipped or not.

use std::path::{Path, PathBuf};

use eddylab_lab::record::{Measurement, Record};
use eddylab_solvers::Error;

use super::Input;
use super::text::Lines;
use crate::console;
use crate::failure::{Failure, Result};

pub const NAME: &str = "records.jsonl";
/// How eddylab begins a record.
const START: &str = "{\"schema\"";
/// The most damaged lines that get a warning of their own.
const MOST_NAMED: usize = 10;

fn within(folder: &Path) -> Option<PathBuf> {
    [folder.join(NAME), folder.join(NAME).with_added_extension("gz")]
        .into_iter()
        .find(|path| path.exists())
}

/// The record files at `path`: the file itself, the one in that folder, or those in its subfolders.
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

/// Whether a record's grid or matrix is valid, and any pressure field has one value per cell.
fn is_consistent(record: &Record) -> bool {
    let case = record.measurement.case();
    if let (
        &[1..=eddylab_solvers::grid::Shape::MAX_CELLS],
        Measurement::Run(_) | Measurement::Curve(_) | Measurement::Live(_) | Measurement::Lost(_),
    ) = (&case.grid[..], &record.measurement)
    {
        return true;
    }
    case.shape().is_ok_and(|shape| match &record.measurement {
        Measurement::Pressure(pressure) => [0, shape.cells()].contains(&pressure.values.len()),
        _ => true,
    })
}

/// Reads one record at a time. A damaged line is left out, with a warning.
pub fn for_each(path: &Path, visit: &mut dyn FnMut(Record) -> Result<()>) -> Result<()> {
    if path.metadata().is_ok_and(|about| about.is_file() && about.len() == 0) {
        return Ok(());
    }
    let wrong = |cause: String| Failure::file(path, cause);
    let (mut lines, mut damaged) = (Lines::new(Input::open(path).map_err(wrong)?), Vec::new());
    let mut is_records = false;
    while let Some(line) = lines.next().map_err(wrong)? {
        let parsed = Record::parse(line);
        // A power cut leaves zeros, and an interruption the start of a record.
        is_records |= parsed.is_ok()
            || line.starts_with('\0')
            || START.starts_with(line)
            || line.starts_with(START);
        let cause = match parsed {
            Ok(record) if is_consistent(&record) => {
                visit(record)?;
                continue;
            }
            Ok(_) => "it does not fit its grid".to_owned(),
            Err(Error::Failed { .. }) if lines.is_unended && is_records => {
                "it is cut short".to_owned()
            }
            Err(Error::Failed { reason }) => reason,
            Err(newer) => return Err(wrong(format!("line {}: {newer}", lines.number))),
        };
        damaged.push(format!("line {}: {cause}", lines.number));
        if !is_records && damaged.len() == MOST_NAMED {
            break;
        }
    }
    if let (false, Some(first)) = (is_records, damaged.first()) {
        return Err(wrong(first.clone()));
    }
    for cause in damaged.iter().take(MOST_NAMED) {
        console::warn(format!("{}: {cause}. That damaged line is left out", path.display()));
    }
    if damaged.len() > MOST_NAMED {
        console::warn(format!(
            "{}: {} damaged lines are left out in all",
            path.display(),
            damaged.len()
        ));
    }
    Ok(())
}
