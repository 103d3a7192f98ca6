//! Touch scripts: CSV with one stroke a row. See `docs/files.md`.

use std::path::Path;

use eddylab_lab::scene::Stroke;
use eddylab_solvers::Error;

use super::Input;
use super::text::{Lines, excerpt};
use crate::failure::{Failure, Result};

/// A first line may state the version after this. A file without it is version 1.
const BANNER: &str = "eddylab touches";
const VERSION: &str = "1";
const MAX_STROKES: usize = 100_000;

/// Each column with the range of its values. The first three are required.
const COLUMNS: [(&str, f64, f64); 13] = [
    ("frame", 0.0, 1e9),
    ("x", 0.0, 1.0),
    ("y", 0.0, 1.0),
    ("z", 0.0, 1.0),
    ("frames", 1.0, 1e9),
    ("to_x", 0.0, 1.0),
    ("to_y", 0.0, 1.0),
    ("to_z", 0.0, 1.0),
    ("radius", 1e-4, 1.0),
    ("red", -100.0, 100.0),
    ("green", -100.0, 100.0),
    ("blue", -100.0, 100.0),
    ("stir", 0.0, 1.0),
];

pub fn read(path: &Path) -> Result<Vec<Stroke>> {
    let read = || {
        let (mut lines, mut strokes) = (Lines::new(Input::open(path)?), Vec::new());
        let header = Header::find(&mut lines)?;
        while let Some(line) = lines.next()? {
            let stroke = header.stroke(&line);
            strokes.extend(stroke.map_err(|cause| format!("line {}: {cause}", lines.number))?);
            if strokes.len() > MAX_STROKES {
                return Err(format!("it is too long: the limit is {MAX_STROKES} touches"));
            }
        }
        Ok(strokes)
    };
    read().map_err(|cause: String| Failure::file(path, cause))
}

fn cells(line: &str, delimiter: u8) -> Vec<String> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .delimiter(delimiter)
        .from_reader(line.as_bytes());
    let record = reader.records().flatten().next().unwrap_or_default();
    let cells =
        record.iter().map(|cell| cell.trim().trim_matches(['"', '\'', '\u{1a}']).to_owned());
    cells.filter(|cell| delimiter != b' ' || !cell.is_empty()).collect()
}

fn column_name(cell: &str) -> String {
    cell.trim_start_matches(['#', ' ', '\u{feff}']).to_lowercase().replace([' ', '-'], "_")
}

struct Header {
    delimiter: u8,
    /// Empty for a column with no name, such as a row number, which is ignored.
    names: Vec<String>,
}

impl Header {
    /// The first line that names the required columns. Titles and comments may come before it.
    fn find(lines: &mut Lines) -> Result<Self, String> {
        while let Some(line) = lines.next()? {
            if let Some((_, rest)) = line.to_lowercase().split_once(BANNER) {
                let version = rest.trim_matches(|c: char| !c.is_alphanumeric());
                if version != VERSION {
                    return Err(format!(
                        "its version is {}, but this eddylab reads version {VERSION}",
                        excerpt(version)
                    ));
                }
            }
            let split = |&delimiter: &u8| Self {
                delimiter,
                names: cells(&line, delimiter).iter().map(|cell| column_name(cell)).collect(),
            };
            let is_whole = |header: &Self| {
                COLUMNS[..3].iter().all(|column| header.names.iter().any(|name| name == column.0))
            };
            if let Some(header) = b",;\t| ".iter().map(split).find(is_whole) {
                return header.checked().map_err(|cause| format!("line {}: {cause}", lines.number));
            }
        }
        Err("no line names the columns `frame`, `x` and `y`".to_owned())
    }

    fn checked(self) -> Result<Self, String> {
        for (n, name) in self.names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            if !COLUMNS.iter().any(|column| column.0 == name) {
                return Err(
                    Error::unknown("column", name, COLUMNS.map(|column| column.0)).to_string()
                );
            } else if self.names[..n].contains(name) {
                return Err(format!("there are two `{name}` columns"));
            }
        }
        Ok(self)
    }

    /// `None` for a comment, an empty row or the header again.
    fn stroke(&self, line: &str) -> Result<Option<Stroke>, String> {
        let cells = cells(line, self.delimiter);
        let is_comment = cells.first().is_some_and(|cell| cell.starts_with('#'));
        let is_header = cells.iter().map(|cell| column_name(cell)).eq(self.names.iter().cloned());
        if is_comment || is_header || cells.iter().all(String::is_empty) {
            return Ok(None);
        } else if cells.iter().skip(self.names.len()).any(|cell| !cell.is_empty()) {
            return Err(format!(
                "there are {} values, but {} columns",
                cells.len(),
                self.names.len()
            ));
        }
        let mut values = [None; COLUMNS.len()];
        for (value, column) in values.iter_mut().zip(COLUMNS) {
            let cell =
                self.names.iter().position(|name| name == column.0).and_then(|n| cells.get(n));
            *value =
                cell.filter(|cell| !cell.is_empty()).map(|cell| parse(cell, column)).transpose()?;
        }
        let [frame, x, y, z, frames, to_x, to_y, to_z, radius, red, green, blue, stir] = values;
        let (Some(frame), Some(x), Some(y)) = (frame, x, y) else {
            return Err("`frame`, `x` and `y` each need a value".to_owned());
        };
        let mut stroke = Stroke::tap(frame as usize, [x, y, z.unwrap_or(0.5)]);
        stroke.frames = frames.map_or(stroke.frames, |frames| frames as usize);
        stroke.to = [to_x.unwrap_or(x), to_y.unwrap_or(y), to_z.unwrap_or(stroke.from[2])];
        stroke.radius = radius.unwrap_or(stroke.radius);
        if red.or(green).or(blue).is_some() {
            stroke.source = [red, green, blue].map(|rate| rate.unwrap_or(0.0));
        }
        stroke.stirs = stir == Some(1.0);
        Ok(Some(stroke))
    }
}

fn parse(cell: &str, (name, low, high): (&str, f64, f64)) -> Result<f64, String> {
    let is_whole = ["frame", "frames", "stir"].contains(&name);
    // In a count, 1,000 could be one or a thousand, so there it is refused.
    let text = if is_whole { cell.to_lowercase() } else { cell.replace(',', ".") };
    let value = match text.as_str() {
        "true" | "yes" if name == "stir" => Ok(1.0),
        "false" | "no" if name == "stir" => Ok(0.0),
        text => text.replace('−', "-").parse::<f64>(),
    };
    let fits = |value: &f64| (low..=high).contains(value) && (!is_whole || value.fract() == 0.0);
    let kind = if is_whole { "a whole number" } else { "a number" };
    value.ok().filter(fits).ok_or_else(|| {
        format!("`{name}` is {}, but must be {kind} from {low} to {high}", excerpt(cell))
    })
}
