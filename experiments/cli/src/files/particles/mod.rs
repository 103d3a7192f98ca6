//! Particle files: CSV, PLY or `.npy` in, and VTK or PLY out.

pub mod frames;
mod ply;

use std::array::from_fn;
use std::path::Path;

use eddylab_solvers::Real;
use eddylab_solvers::mpm::{Grid, Particles};

use super::columns::Columns;
use super::{Input, npy};
use crate::failure::{Failure, Result};
use crate::{console, memory};

/// What to do with a particle beyond the bounds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strays {
    Refuse,
    Drop,
    Clamp,
}

/// What a particle takes in a simulation in f64.
pub const BYTES_EACH: u64 = 400;

/// The columns in some dimensions: the position, the mass, and the velocity, which is optional.
fn names(dimensions: usize) -> Vec<&'static str> {
    [&["x", "y", "z"][..dimensions], &["mass"], &["vx", "vy", "vz"][..dimensions]].concat()
}

/// Takes one row: a value for each of the [`names`], or for those before the velocity.
type Sink<'a> = dyn FnMut(&[f64]) -> Result<(), String> + 'a;

/// Where each of the [`names`] that a file must have is. A velocity is whole or absent.
fn places(names: &[&str], find: impl Fn(&str) -> Option<usize>) -> Result<Vec<usize>, String> {
    let required = names.len().div_ceil(2);
    let wanted = if names[required..].iter().any(|name| find(name).is_some()) {
        names
    } else {
        &names[..required]
    };
    wanted
        .iter()
        .map(|name| find(name).ok_or_else(|| format!("there is no `{name}` column")))
        .collect()
}

/// Reads a file by its contents. Also says, for each of its rows, whether that was kept.
pub fn read<T: Real, const D: usize>(
    path: &Path,
    grid: &Grid<D>,
    strays: Strays,
) -> Result<(Particles<T, D>, Vec<bool>)> {
    let (mut particles, mut kept, mut outside, names) =
        (Particles::default(), Vec::new(), 0, names(D));
    let mut take = |values: &[f64]| {
        if let Some((name, value)) = names.iter().zip(values).find(|(_, value)| !value.is_finite())
        {
            return Err(format!("`{name}` is {value}, but must be finite"));
        } else if kept.len() % (1 << 20) == 0 {
            memory::require(kept.len() as u64, BYTES_EACH, "particles")?;
        }
        let (position, velocity) =
            (from_fn(|a| values[a]), from_fn(|a| values.get(D + 1 + a).copied().unwrap_or(0.0)));
        let is_stray = !grid.contains(position);
        outside += usize::from(is_stray);
        kept.push(!(is_stray && strays == Strays::Drop));
        let pushed = match strays {
            Strays::Drop if is_stray => Ok(()),
            Strays::Clamp => particles.push(grid, grid.clamp(position), velocity, values[D]),
            _ => particles.push(grid, position, velocity, values[D]),
        };
        let hint = if is_stray && strays == Strays::Refuse {
            "; --strays can drop or clamp it"
        } else {
            ""
        };
        pushed.map_err(|cause| format!("{cause}{hint}"))
    };
    let read = Input::open(path).and_then(|mut input| match () {
        () if input.starts_with(b"\x93NUMPY") => read_array(input, &names, &mut take),
        () if input.starts_with(b"ply\n") || input.starts_with(b"ply\r") => {
            ply::read(input, &names, &mut take)
        }
        () => read_text(input, &names, &mut take),
    });
    read.map_err(|cause| Failure::file(path, cause))?;
    if particles.is_empty() {
        return Err(Failure::file(
            path,
            format!(
                "there are no particles{}",
                if outside > 0 { " within the bounds" } else { "" }
            ),
        ));
    } else if outside > 0 {
        let done = if strays == Strays::Drop { "dropped" } else { "moved onto them" };
        console::warn(format!(
            "{}: {outside} particles beyond the bounds were {done}",
            path.display()
        ));
    }
    Ok((particles, kept))
}

fn read_text(input: Input, names: &[&str], take: &mut Sink) -> Result<(), String> {
    let mut columns = Columns::open(input, &names[..names.len().div_ceil(2)], |_| Ok(()))?;
    let (places, mut row) = (places(names, |name| columns.place(name))?, 0);
    while let Some(cells) = columns.next()? {
        row += 1;
        let values: Result<Vec<f64>, String> =
            names.iter().zip(&places).map(|(name, &n)| columns.number(name, &cells[n])).collect();
        values
            .and_then(|values| take(&values))
            .map_err(|cause| format!("line {} (row {row}): {cause}", columns.line()))?;
    }
    Ok(())
}

fn read_array(input: Input, names: &[&str], take: &mut Sink) -> Result<(), String> {
    let (array, widths) = (npy::read(input)?, [names.len().div_ceil(2), names.len()]);
    match array.shape[..] {
        [_, width] if widths.contains(&width) => {
            let mut rows = array.values.chunks(width).enumerate();
            rows.try_for_each(|(row, values)| {
                take(values).map_err(|cause| format!("the row at index {row}: {cause}"))
            })
        }
        _ => Err(format!(
            "its shape is {:?}, but each row needs the first {} or all of {}",
            array.shape,
            widths[0],
            names.join(", ")
        )),
    }
}
