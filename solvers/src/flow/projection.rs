//! The divergence before a pressure solve, and the gradient after it.
//!
//! With velocities in cells a second, the system is A p = −div u* / Δt at unit spacing, and then
//! u = u* − Δt grad p.

use super::cuts::Cuts;
use crate::grid::{Domain, Velocity};
use crate::poisson::Poisson;
use crate::{Cpu, Real};

/// Writes `scale` times the net outflow of each cell, less any that is `wanted`.
#[inline(never)]
pub(super) fn divergence<T: Real>(
    cpu: &Cpu,
    (velocity, cuts): (&Velocity<T>, &Cuts),
    wanted: &[T],
    scale: f64,
    out: &mut [T],
) {
    let (shape, scale) = (velocity.shape(), T::of(scale));
    let nx = shape.size()[0];
    cpu.for_rows(
        out,
        nx,
        #[inline(always)]
        |row, out| {
            out.fill(T::zero());
            let wanted = wanted.get(row * nx..).unwrap_or_default();
            out.iter_mut().zip(wanted).for_each(|(out, &wanted)| *out = -scale * wanted);
            let at = shape.position(row * nx);
            for axis in 0..shape.dimensions() {
                let faces = shape.faces(axis);
                let lower = &velocity.component(axis)[faces.index(at)..];
                for ((out, &lower), &upper) in
                    out.iter_mut().zip(lower).zip(&lower[faces.strides()[axis]..])
                {
                    *out += scale * (upper - lower);
                }
            }
        },
    );
    cuts.correct_divergence(velocity, scale.wide(), out);
}

/// Adds `scale` times the gradient of a system's solution, with the weights of its faces apart from
/// their open shares.
#[inline(never)]
pub(super) fn add_gradient<T: Real>(
    cpu: &Cpu,
    (system, cuts): (&Poisson<T>, &Cuts),
    scale: f64,
    velocity: &mut Velocity<T>,
) {
    let domain = system.operator().domain().expect("a flow sets only grid operators");
    let (pressure, scale) = (system.solution(), T::of(scale));
    for axis in 0..domain.shape().dimensions() {
        let weights = domain.weights(axis).unwrap_or_default();
        let (faces, mut slopes) = (velocity.component_mut(axis), vec![T::zero(); weights.len()]);
        let target = if weights.is_empty() { &mut *faces } else { &mut slopes };
        add_across_faces(
            (cpu, domain, axis),
            pressure,
            target,
            |_| T::zero(),
            |below, above| scale * (above - below),
        );
        cpu.update_with(&mut slopes, weights, |slope, weight| T::of(weight) * slope);
        cpu.update_with(faces, &slopes, |face, slope| face + slope);
    }
    cuts.complete_gradient(system, scale.wide(), velocity);
}

/// Adds `term(value below, value above)` to each face across `axis`. Beyond a side that is not
/// periodic, the value is `outside(value inside)`.
pub(super) fn add_across_faces<T: Real>(
    (cpu, domain, axis): (&Cpu, &Domain, usize),
    cells: &[T],
    faces: &mut [T],
    outside: impl Fn(T) -> T + Sync,
    term: impl Fn(T, T) -> T + Sync,
) {
    let (layer, count, periodic) =
        (domain.shape().strides()[axis], domain.shape().size()[axis], domain.is_periodic(axis));
    cpu.for_layers(
        faces,
        [layer, count + 1],
        #[inline(always)]
        |block, first, faces| {
            let cells = &cells[block * layer * count..][..layer * count];
            let (lowest, rest) = faces.split_at_mut(layer.saturating_sub(first).min(faces.len()));
            let start = first + lowest.len();
            let (inner, highest) =
                rest.split_at_mut((layer * count).saturating_sub(start).min(rest.len()));
            for (n, face) in (first..).zip(lowest) {
                *face += term(
                    if periodic { cells[layer * (count - 1) + n] } else { outside(cells[n]) },
                    cells[n],
                );
            }
            for (n, face) in (start + inner.len()..).zip(highest) {
                let last = cells[n - layer];
                *face +=
                    term(last, if periodic { cells[n - layer * count] } else { outside(last) });
            }
            if !inner.is_empty() {
                for ((face, &below), &above) in
                    inner.iter_mut().zip(&cells[start - layer..]).zip(&cells[start..])
                {
                    *face += term(below, above);
                }
            }
        },
    );
}
