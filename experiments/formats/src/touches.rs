//! Touch scripts: CSV with one stroke a row. See `docs/formats.md`.

use std::path::Path;

use eddylab_simulation::scene::Stroke;
use eddylab_solvers::Error;

use super::Input;
use super::decimals::Decimals;
use super::delimited::{Table, plain_name};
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
        let table = Table::open(Input::open(path)?, &[&["frame"], &["x"], &["y"]])?;
        table.titles.lines().try_for_each(check_version)?;
        let (known, mut places) = (COLUMNS.map(|column| column.0), [None; COLUMNS.len()]);
        for (place, name) in table.header.names.iter().enumerate().filter(|own| !own.1.is_empty()) {
            match known.iter().position(|known| *known == plain_name(name)) {
                Some(n) if places[n].replace(place).is_some() => {
                    return Err(format!(
                        "line {}: there are two `{}` columns",
                        table.line(),
                        known[n]
                    ));
                }
                Some(_) => {}
                None => {
                    let unknown = Error::unknown("column", excerpt(name).trim_matches('`'), known);
                    console::warn(format!("{}: ignoring an {unknown}", path.display()));
                }
            }
        }
        let (mut decimals, mut strokes) = (Decimals::default(), Vec::new());
        table.for_rows(|line, cells| {
            if strokes.len() == MAX_STROKES {
                return Err(format!("it is too long: the limit is {MAX_STROKES} touches"));
            }
            let stroke = stroke(&mut decimals, line, places.map(|place| place.map(|n| cells[n])));
            stroke
                .map(|stroke| strokes.push(stroke))
                .map_err(|cause| format!("line {line}: {cause}"))
        })?;
        decimals.finish().map(|()| strokes)
    };
    read().map_err(|cause: String| Failure::file(path, cause))
}

/// A title that merely mentions the banner, with no number after it, states no version.
fn check_version(line: &str) -> Result<(), String> {
    let line = line.to_lowercase();
    let rest =
        line.split_once(BANNER).map(|(_, rest)| rest.trim_matches(|c: char| !c.is_alphanumeric()));
    match rest.filter(|rest| rest.parse::<f64>().is_ok()) {
        None | Some(VERSION) => Ok(()),
        Some(other) => Err(format!(
            "its version is {}, but this eddylab reads version {VERSION}",
            excerpt(other)
        )),
    }
}

fn stroke(
    decimals: &mut Decimals,
    line: u64,
    cells: [Option<&str>; COLUMNS.len()],
) -> Result<Stroke, String> {
    let mut values = [None; COLUMNS.len()];
    for ((value, column), cell) in values.iter_mut().zip(COLUMNS).zip(cells) {
        let cell = cell.filter(|cell| !cell.is_empty());
        *value = cell.map(|cell| parse(decimals, (line, cell), column)).transpose()?;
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
    decimals: &mut Decimals,
    (line, cell): (u64, &str),
    (name, low, high): (&str, f64, f64),
) -> Result<f64, String> {
    let is_whole = ["frame", "frames", "stir"].contains(&name);
    let value = match cell.to_lowercase().as_str() {
        "true" | "yes" if name == "stir" => 1.0,
        "false" | "no" if name == "stir" => 0.0,
        _ => decimals.read(line, (name, is_whole && name != "stir"), cell)?,
    };
    match (low..=high).contains(&value) && (value.fract() == 0.0 || !is_whole) {
        true => Ok(value),
        false => {
            let kind = if is_whole { "a whole number" } else { "a number" };
            Err(format!("`{name}` is {}, but must be {kind} from {low} to {high}", excerpt(cell)))
        }
    }
}
