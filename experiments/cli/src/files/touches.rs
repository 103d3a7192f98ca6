//! Touch scripts: CSV with one stroke a row. See `docs/formats.md`.

use std::path::Path;

use eddylab_lab::scene::Stroke;
use eddylab_solvers::Error;

use super::Input;
use super::columns::Columns;
use super::text::excerpt;
use crate::console;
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
        let (mut columns, mut strokes) =
            (Columns::open(Input::open(path)?, &["frame", "x", "y"], check_version)?, Vec::new());
        let known = COLUMNS.map(|column| column.0);
        for name in
            columns.names.iter().filter(|name| !name.is_empty() && !known.contains(&name.as_str()))
        {
            console::warn(format!(
                "{}: ignoring an {}",
                path.display(),
                Error::unknown("column", name, known)
            ));
        }
        while let Some(cells) = columns.next()? {
            strokes.push(
                stroke(&mut columns, &cells)
                    .map_err(|cause| format!("line {}: {cause}", columns.line()))?,
            );
            if strokes.len() > MAX_STROKES {
                return Err(format!("it is too long: the limit is {MAX_STROKES} touches"));
            }
        }
        Ok(strokes)
    };
    read().map_err(|cause: String| Failure::file(path, cause))
}

fn check_version(line: &str) -> Result<(), String> {
    match line
        .to_lowercase()
        .split_once(BANNER)
        .map(|(_, rest)| rest.trim_matches(|c: char| !c.is_alphanumeric()))
    {
        None | Some(VERSION) => Ok(()),
        Some(other) => Err(format!(
            "its version is {}, but this eddylab reads version {VERSION}",
            excerpt(other)
        )),
    }
}

fn stroke(columns: &mut Columns, cells: &[String]) -> Result<Stroke, String> {
    let mut values = [None; COLUMNS.len()];
    for (value, column) in values.iter_mut().zip(COLUMNS) {
        let cell = columns.place(column.0).map(|n| &cells[n]).filter(|cell| !cell.is_empty());
        *value = cell.map(|cell| parse(columns, cell, column)).transpose()?;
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
    Ok(stroke)
}

fn parse(
    columns: &mut Columns,
    cell: &str,
    (name, low, high): (&str, f64, f64),
) -> Result<f64, String> {
    let is_whole = ["frame", "frames", "stir"].contains(&name);
    let value = match cell.to_lowercase().as_str() {
        "true" | "yes" if name == "stir" => 1.0,
        "false" | "no" if name == "stir" => 0.0,
        _ => columns.number(name, cell)?,
    };
    // In a count, 1,000 or 1.000 could be one or a thousand.
    let is_plainly_whole = value.fract() == 0.0
        && (value == 0.0 || !cell.ends_with(",000") && !cell.ends_with(".000"));
    match (low..=high).contains(&value) && (is_plainly_whole || !is_whole) {
        true => Ok(value),
        false => {
            let kind = if is_whole { "a whole number" } else { "a number" };
            Err(format!("`{name}` is {}, but must be {kind} from {low} to {high}", excerpt(cell)))
        }
    }
}
