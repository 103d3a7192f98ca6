//! Writes one system, or a simulation as a trace.

use eddylab_solvers::Real;
use eddylab_solvers::grid::Domain;
use eddylab_solvers::poisson::{Operator, Poisson};

use super::{MANIFEST, SYSTEM};
use crate::failure::Result;
use crate::output::Folder;
use crate::system::array_shape;
use crate::{Array, matrix_market, sides};

const WEIGHTS: [&str; 3] = ["weights-x", "weights-y", "weights-z"];
const VELOCITY: [&str; 3] = ["u", "v", "w"];

/// The stems of a domain's weights.
fn weights(domain: &Domain) -> &'static [&'static str] {
    &WEIGHTS[..domain.weights(0).map_or(0, |_| domain.shape().dimensions())]
}

/// Writes b, the weights and perhaps the mask, as `STEM` and `end`. Returns the lines of a manifest
/// for them, in which the names end in `pattern`.
fn write_grid<T: Real>(
    folder: &Folder,
    [end, pattern]: [&str; 2],
    domain: &Domain,
    rhs: &[T],
    has_mask: bool,
) -> Result<String> {
    let (shape, cells) = (domain.shape(), array_shape(domain.shape()));
    let mut lines = format!(
        "spacing = {:?}\nsides = \"{}\"\nrhs = \"rhs{pattern}\"\n",
        domain.spacing(),
        sides::text(domain)
    );
    Array::write_in(folder, &format!("rhs{end}"), &cells, rhs)?;
    if has_mask {
        let mask =
            Vec::from_iter((0..shape.cells()).map(|cell| f32::from(domain.cell(cell) as u8)));
        Array::write_in(folder, &format!("mask{end}"), &cells, &mask)?;
        lines += &format!("mask = \"mask{pattern}\"\n");
    }
    for (axis, stem) in weights(domain).iter().enumerate() {
        let values = domain.weights(axis).unwrap_or_default();
        Array::write_in(folder, &format!("{stem}{end}"), &array_shape(shape.faces(axis)), values)?;
    }
    Ok(lines + &listed("weights", weights(domain), pattern))
}

fn listed(key: &str, stems: &[&str], pattern: &str) -> String {
    let names = Vec::from_iter(stems.iter().map(|stem| format!("{stem}{pattern}")));
    if names.is_empty() { String::new() } else { format!("{key} = {names:?}\n") }
}

/// The files that [`export`] may write.
pub fn export_names(operator: &Operator, has_mask: bool) -> Vec<String> {
    let stems =
        operator.domain().map_or(&[][..], weights).iter().chain(has_mask.then_some(&"mask"));
    let others = ["matrix.mtx", "rhs.npy"].into_iter().chain(operator.domain().map(|_| SYSTEM));
    others.map(str::to_owned).chain(stems.map(|stem| format!("{stem}.npy"))).collect()
}

/// Writes `matrix.mtx` and `rhs.npy`. A grid also gets its mask, its weights and a manifest.
pub fn export<T: Real>(folder: &Folder, operator: &Operator, rhs: &[T]) -> Result<()> {
    folder.fill("matrix.mtx", &mut |out| matrix_market::write_matrix(out, &operator.assemble()))?;
    let Some(domain) = operator.domain() else {
        return Array::write_in(folder, "rhs.npy", &[rhs.len()], rhs);
    };
    let lines = write_grid(folder, [".npy"; 2], domain, rhs, domain.cells().is_some())?;
    folder.write(SYSTEM, format!("version = 1\n{lines}").as_bytes())
}

/// The files that [`record`] writes for some frames of a flow that has such an operator.
pub fn recorded_names(frames: usize, operator: &Operator) -> impl Iterator<Item = String> + use<> {
    let of_grid =
        operator.domain().map(|own| [weights(own), &VELOCITY[..own.shape().dimensions()]].concat());
    let stems = [vec!["rhs", "mask", "x"], of_grid.unwrap_or_default()].concat();
    let of_frame =
        move |frame| stems.clone().into_iter().map(move |stem| format!("{stem}-{frame:04}.npy"));
    (0..frames).flat_map(of_frame).chain([MANIFEST.to_owned()])
}

/// Writes one frame of a simulation with its answer, and then the manifest of the frames so far.
pub fn record<T: Real>(folder: &Folder, frame: usize, problem: &Poisson<T>) -> Result<()> {
    let (Some(domain), Some(motion)) = (problem.operator().domain(), problem.motion()) else {
        return Ok(());
    };
    let (shape, end, pattern) = (domain.shape(), format!("-{frame:04}.npy"), "-{frame:04}.npy");
    let (lines, mut x) = (
        write_grid(folder, [&end, pattern], domain, problem.rhs(), true)?,
        problem.solution().to_vec(),
    );
    problem.operator().project(&mut x);
    Array::write_in(folder, &format!("x{end}"), &array_shape(shape), &x)?;
    let velocity = &VELOCITY[..shape.dimensions()];
    for (axis, stem) in velocity.iter().enumerate() {
        Array::write_in(
            folder,
            &format!("{stem}{end}"),
            &array_shape(shape.faces(axis)),
            motion.velocity.component(axis),
        )?;
    }
    let (time_step, velocity) = (motion.time_step, listed("velocity", velocity, pattern));
    let manifest = format!(
        "version = 1\nframes = {}\ntime_step = {time_step:?}\n{lines}{velocity}",
        frame + 1
    );
    folder.write(MANIFEST, manifest.as_bytes())
}
