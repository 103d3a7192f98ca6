//! Writes a simulation as a trace.

use eddylab_solvers::Real;
use eddylab_solvers::grid::Side;
use eddylab_solvers::poisson::Poisson;

use super::MANIFEST;
use crate::failure::Result;
use crate::output::Folder;
use crate::sides;
use crate::{Array, system};

const STEMS: [&str; 5] = ["rhs", "mask", "u", "v", "w"];

fn name(stem: &str, frame: usize) -> String {
    format!("{stem}-{frame:04}.npy")
}

/// The files that [`record`] writes.
pub fn recorded_names(frames: usize, dimensions: usize) -> impl Iterator<Item = String> {
    let of_frame = move |frame| STEMS[..2 + dimensions].iter().map(move |stem| name(stem, frame));
    (0..frames).flat_map(of_frame).chain([MANIFEST.to_owned()])
}

/// Writes one frame of a simulation, and then the manifest of the frames so far.
pub fn record<T: Real>(folder: &Folder, frame: usize, problem: &Poisson<T>) -> Result<()> {
    let (Some(domain), Some(motion)) = (problem.operator().domain(), problem.motion()) else {
        return Ok(());
    };
    let shape = domain.shape();
    let (cells, dimensions) = (system::array_shape(shape), shape.dimensions());
    Array::write_in(folder, &name("rhs", frame), &cells, problem.rhs())?;
    Array::write_in(
        folder,
        &name("mask", frame),
        &cells,
        &Vec::from_iter((0..shape.cells()).map(|cell| f32::from(domain.cell(cell) as u8))),
    )?;
    for (axis, stem) in STEMS[2..][..dimensions].iter().enumerate() {
        Array::write_in(
            folder,
            &name(stem, frame),
            &system::array_shape(shape.faces(axis)),
            motion.velocity.component(axis),
        )?;
    }
    let velocity = Vec::from_iter(
        STEMS[2..][..dimensions].iter().map(|stem| format!("{stem}-{{frame:04}}.npy")),
    );
    let sides = domain
        .sides()
        .as_flattened()
        .iter()
        .map(|&side: &Side| sides::name(side))
        .collect::<Vec<_>>()
        .join(",");
    let manifest = format!(
        "version = 1\nframes = {}\ntime_step = {:?}\nspacing = 1\naxis_order = \"{}\"\nsign = 1\nsides = \"{sides}\"\n\
         rhs = \"rhs-{{frame:04}}.npy\"\nmask = \"mask-{{frame:04}}.npy\"\nvelocity = {velocity:?}\n",
        frame + 1,
        motion.time_step,
        &"zyx"[3 - dimensions..]
    );
    folder.write(MANIFEST, manifest.as_bytes())
}
