//! The divergence before a pressure solve, and the gradient after it.
//!
//! With velocities in cells a second, the system is A p = −div u* / Δt at unit spacing, and then
//! u = u* − Δt grad p.

use fearless_simd::dispatch;

use crate::grid::{Domain, Velocity};
use crate::poisson::Poisson;
use crate::{Cpu, Real};

/// Writes `scale` times the net outflow of each cell, less any that is `wanted`.
#[inline(never)]
pub(super) fn divergence<T: Real>(
    cpu: &Cpu,
    velocity: &Velocity<T>,
    wanted: &[T],
    scale: f64,
    out: &mut [T],
) {
    let (shape, scale) = (velocity.shape(), T::of(scale));
    let nx = shape.size()[0];
    let rows = CHUNK.div_ceil(nx);
    cpu.for_chunks(out, rows * nx, |chunk, out| {
        dispatch!(cpu.level, _ => for (row, out) in (chunk * rows..).zip(out.chunks_mut(nx)) {
            out.fill(T::zero());
            let wanted = wanted.get(row * nx..).unwrap_or_default();
            out.iter_mut().zip(wanted).for_each(|(out, &wanted)| *out = -scale * wanted);
            let at = shape.position(row * nx);
            for axis in 0..shape.dimensions() {
                let faces = shape.faces(axis);
                let lower = &velocity.component(axis)[faces.index(at)..];
                for ((out, &lower), &upper) in out.iter_mut().zip(lower).zip(&lower[faces.strides()[axis]..]) {
                    *out += scale * (upper - lower);
                }
            }
        });
    });
}

/// The cells that a thread takes at once.
const CHUNK: usize = 8192;

/// Adds `scale` times the gradient of a system's solution, with the weights of its faces.
#[inline(never)]
pub(super) fn add_gradient<T: Real>(
    cpu: &Cpu,
    system: &Poisson<T>,
    scale: f64,
    velocity: &mut Velocity<T>,
) {
    let domain = system.operator().domain().expect("a flow sets only grid operators");
    let (pressure, scale) = (system.solution(), T::of(scale));
    dispatch!(cpu.level, _ => for axis in 0..domain.shape().dimensions() {
        let (faces, mut slopes) = (velocity.component_mut(axis), Vec::new());
        let weights = domain.weights(axis).unwrap_or_default();
        slopes.resize(weights.len(), T::zero());
        let target = if weights.is_empty() { &mut *faces } else { &mut slopes };
        add_across_faces(domain, axis, pressure, target, |_| T::zero(), |below, above| scale * (above - below));
        for ((face, slope), &weight) in faces.iter_mut().zip(slopes).zip(weights) {
            *face += T::of(weight) * slope;
        }
    });
}

/// Adds `term(value below, value above)` to each face across `axis`. Beyond a side that is not
/// periodic, the value is `outside(value inside)`.
#[inline(always)]
pub(super) fn add_across_faces<T: Real>(
    domain: &Domain,
    axis: usize,
    cells: &[T],
    faces: &mut [T],
    outside: impl Fn(T) -> T,
    term: impl Fn(T, T) -> T,
) {
    let (layer, count, periodic) =
        (domain.shape().strides()[axis], domain.shape().size()[axis], domain.is_periodic(axis));
    for (cells, faces) in cells.chunks(layer * count).zip(faces.chunks_mut(layer * (count + 1))) {
        for ((face, &below), &above) in faces[layer..].iter_mut().zip(cells).zip(&cells[layer..]) {
            *face += term(below, above);
        }
        for (n, (&first, &last)) in cells.iter().zip(&cells[layer * (count - 1)..]).enumerate() {
            faces[n] += term(if periodic { last } else { outside(first) }, first);
            faces[layer * count + n] += term(last, if periodic { first } else { outside(last) });
        }
    }
}
