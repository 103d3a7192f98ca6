//! Particle files: CSV, PLY, VTK or `.npy` in, and VTK or PLY out.

pub mod colliders;
mod columns;
pub mod frames;
mod ply;
mod vtk;

use std::array::from_fn;
use std::path::Path;

use columns::{Columns, MASS, POSITION};
use eddylab_solvers::mpm::{Grid, Particles, Transfer, TransferSettings};
use eddylab_solvers::{Cpu, Error, Real};

use super::decimals::Decimals;
use super::delimited::Table;
use super::{Input, npy};
use crate::failure::{Failure, Result};
use crate::{console, format, memory};

/// What to do with a particle beyond the bounds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OutOfBounds {
    Refuse,
    Drop,
    Clamp,
}

/// The memory that one particle needs in a simulation in f64.
pub const BYTES_EACH: u64 = 400;

/// A callback for one row, which has a value in each of the columns that are used.
type Sink<'a> = dyn FnMut(&Columns, &[f64]) -> Result<(), String> + 'a;

/// Reads particles, detecting the format from the contents. Also returns which rows were kept.
///
/// A point cloud with no masses gets equal ones: 1, or the mass that gives it `density`.
pub fn read<T: Real, const D: usize>(
    path: &Path,
    grid: &Grid<D>,
    strays: OutOfBounds,
    density: Option<f64>,
) -> Result<(Particles<T, D>, Vec<bool>)> {
    let (mut particles, mut kept, mut outside) = (Particles::<T, D>::default(), Vec::new(), 0);
    let mut take = |columns: &Columns, values: &[f64]| {
        if let Some(n) = columns.used().find(|&n| !values[n].is_finite()) {
            return Err(format!("`{}` is {}, but must be finite", columns.names[n], values[n]));
        } else if kept.len() % (1 << 16) == 0 {
            let room = memory::require(kept.len() as u64, BYTES_EACH, "particles");
            room.map_err(|cause| format!("the first {cause}"))?;
        }
        let position = from_fn(|a| values[columns.position[a]]);
        let velocity = from_fn(|a| columns.velocity.get(a).map_or(0.0, |&n| values[n]));
        let mass = columns.mass.map_or(1.0, |n| values[n]);
        let is_stray = !grid.contains(position);
        outside += usize::from(is_stray);
        kept.push(!(is_stray && strays == OutOfBounds::Drop));
        let pushed = match strays {
            OutOfBounds::Drop if is_stray => Ok(()),
            OutOfBounds::Clamp => particles.push(grid, grid.clamp(position), velocity, mass),
            _ => particles.push(grid, position, velocity, mass),
        };
        let hint = if is_stray && strays == OutOfBounds::Refuse {
            "; --strays can drop or clamp it"
        } else {
            ""
        };
        pushed.map_err(|cause| format!("{cause}{hint}"))
    };
    let read = Input::open(path).and_then(|mut input| match () {
        () if input.starts_with(b"\x93NUMPY") => read_array(input, D, &mut take),
        () if crate::ply::is_ply(&mut input) => ply::read(input, D, &mut take),
        () if input.starts_with(b"# vtk DataFile") => vtk::read(input, D, &mut take),
        () => read_table(input, D, &mut take),
    });
    let columns = read.map_err(|cause| Failure::file(path, cause))?;
    if particles.is_empty() {
        return Err(Failure::file(
            path,
            format!(
                "there are no particles{}",
                if outside > 0 { " within the bounds" } else { "" }
            ),
        ));
    } else if outside > 0 {
        let done = if strays == OutOfBounds::Drop { "dropped" } else { "moved onto them" };
        console::warn(format!(
            "{}: {outside} particles beyond the bounds were {done}",
            path.display()
        ));
    }
    let warn = |text: String| console::warn(format!("{}: {text}", path.display()));
    columns.unused().into_iter().for_each(warn);
    if columns.mass.is_none() {
        if let Some(density) = density {
            particles = with_density(particles, grid, density)?;
        }
        let mass = format::number(particles.masses()[0].wide());
        warn(format!("it has no masses, so each particle was given the same mass, {mass}"));
    }
    Ok((particles, kept))
}

/// Gives every particle the same mass: `density` times their mean volume.
fn with_density<T: Real, const D: usize>(
    particles: Particles<T, D>,
    grid: &Grid<D>,
    density: f64,
) -> Result<Particles<T, D>, Error> {
    let (mut measured, mut weighed) = (particles.clone(), Particles::default());
    Transfer::new(*grid, TransferSettings::default(), &Cpu::new())?.estimate_volumes(&mut measured);
    let volume =
        measured.volumes().iter().map(|volume| volume.wide()).sum::<f64>() / measured.len() as f64;
    for (position, velocity) in particles.positions().iter().zip(particles.velocities()) {
        let position = grid.clamp(from_fn(|a| grid.origin()[a] + position[a].wide()));
        weighed.push(grid, position, velocity.map(T::wide), density * volume)?;
    }
    Ok(weighed)
}

fn read_table(input: Input, dimensions: usize, take: &mut Sink) -> Result<Columns, String> {
    let table = Table::open(input, &[&POSITION[..dimensions], &[MASS]].concat())?;
    let columns = Columns::new(table.header.names.clone(), dimensions, false);
    let columns = columns.map_err(|cause| format!("line {}: {cause}", table.line()))?;
    let (mut decimals, mut values, mut row) =
        (Decimals::default(), vec![0.0; columns.names.len()], 0);
    table.for_rows(|line, cells| {
        row += 1;
        let parsed = columns.used().try_for_each(|n| {
            decimals.read(line, (&columns.names[n], false), cells[n]).map(|value| values[n] = value)
        });
        let taken = parsed.and_then(|()| take(&columns, &values));
        taken.map_err(|cause| format!("line {line} (row {row}): {cause}"))
    })?;
    decimals.finish().map(|()| columns)
}

fn read_array(input: Input, dimensions: usize, take: &mut Sink) -> Result<Columns, String> {
    let names = [&["x", "y", "z"][..dimensions], MASS, &["vx", "vy", "vz"][..dimensions]].concat();
    let ((shape, file), widths) = (npy::open(input)?, [dimensions + 1, names.len()]);
    let [count, width] = shape[..] else { return Err(wrong_shape(&shape, &names)) };
    if !widths.contains(&width) {
        return Err(wrong_shape(&shape, &names));
    }
    memory::require(count as u64, BYTES_EACH, "particles")?;
    let columns = Columns::new(
        names[..width].iter().map(|&name| name.to_owned()).collect(),
        dimensions,
        false,
    )?;
    for (row, values) in npy::read(file, &shape)?.chunks(width).enumerate() {
        take(&columns, values).map_err(|cause| format!("the row at index {row}: {cause}"))?;
    }
    Ok(columns)
}

fn wrong_shape(shape: &[usize], names: &[&str]) -> String {
    let (first, all) = (names.len().div_ceil(2), names.join(", "));
    format!("its shape is {shape:?}, but each row needs the first {first} or all of {all}")
}
