//! Vorticity confinement.

use fearless_simd::dispatch;

use super::projection::add_across_faces;
use crate::grid::{Domain, Velocity};
use crate::{Cpu, Real};

/// f = ε h N × ω, where N is the direction in which |ω| grows. It gives back the small eddies that
/// advection smooths away (Fedkiw, Stam and Jensen 2001, "Visual simulation of smoke").
#[derive(Debug, Clone)]
pub(super) struct Confinement<T> {
    /// The velocity in the cells, and then N.
    vectors: [Vec<T>; 3],
    /// ω. In 2D it has only a z component.
    curl: [Vec<T>; 3],
    scalar: Vec<T>,
}

impl<T: Real> Confinement<T> {
    pub fn new(domain: &Domain) -> Self {
        let (cells, deep) = (domain.shape().cells(), domain.shape().dimensions() == 3);
        let zeros = |is_used: bool| vec![T::zero(); if is_used { cells } else { 0 }];
        Self {
            vectors: [true, true, deep].map(zeros),
            curl: [deep, deep, true].map(zeros),
            scalar: zeros(true),
        }
    }

    /// Adds Δt f, where `gain` is ε Δt.
    pub fn add(&mut self, cpu: &Cpu, domain: &Domain, gain: f64, velocity: &mut Velocity<T>) {
        let (Self { vectors, curl, scalar }, dimensions) = (self, domain.shape().dimensions());
        (0..dimensions).for_each(|axis| velocity.centre_on(cpu, axis, &mut vectors[axis]));
        // The two terms in the component of a cross product along an axis.
        let terms = |a: usize| [((a + 1) % 3, (a + 2) % 3, 1.0), ((a + 2) % 3, (a + 1) % 3, -1.0)];
        for (axis, curl) in curl.iter_mut().enumerate().filter(|own| !own.1.is_empty()) {
            cpu.clear(curl);
            for (b, c, sign) in terms(axis) {
                add_slope(cpu, domain, b, &vectors[c], T::of(sign), curl);
            }
        }
        length(cpu, curl, scalar);
        for (axis, slope) in vectors.iter_mut().enumerate().take(dimensions) {
            cpu.clear(slope);
            add_slope(cpu, domain, axis, scalar, T::one(), slope);
        }
        length(cpu, vectors, scalar);
        for slope in vectors.iter_mut() {
            cpu.update_with(slope, scalar, |slope, size| slope / (size + T::of(1e-10)));
        }
        for axis in 0..dimensions {
            cpu.for_runs(scalar, |first, forces| {
                forces.fill(T::zero());
                dispatch!(cpu.level, _ => for (b, c, sign) in terms(axis) {
                    let pairs = from(&vectors[b], first).iter().zip(from(&curl[c], first));
                    for (force, (&normal, &curl)) in forces.iter_mut().zip(pairs) {
                        *force += T::of(sign * gain / 2.0) * normal * curl;
                    }
                })
            });
            add_across_faces(
                (cpu, domain, axis),
                scalar,
                velocity.component_mut(axis),
                |inside| inside,
                |a, b| a + b,
            );
        }
    }
}

/// The rest of a component, which is empty if that is unused.
fn from<T>(component: &[T], first: usize) -> &[T] {
    component.get(first..).unwrap_or_default()
}

#[inline(never)]
fn length<T: Real>(cpu: &Cpu, components: &[Vec<T>; 3], out: &mut [T]) {
    cpu.for_runs(out, |first, out| {
        out.fill(T::zero());
        dispatch!(cpu.level, _ => {
            for component in components {
                out.iter_mut().zip(from(component, first)).for_each(|(sum, &value)| *sum += value * value);
            }
            out.iter_mut().for_each(|sum| *sum = sum.sqrt());
        })
    });
}

/// Adds `scale` times the central difference along an axis. Indices clamp, or wrap if periodic.
#[inline(never)]
fn add_slope<T: Real>(
    cpu: &Cpu,
    domain: &Domain,
    axis: usize,
    field: &[T],
    scale: T,
    out: &mut [T],
) {
    let (layer, last) = (domain.shape().strides()[axis], domain.shape().size()[axis] - 1);
    let [before, after] = if domain.is_periodic(axis) { [last, 0] } else { [0, last] };
    if last == 0 || field.is_empty() {
        return;
    }
    // For each run of layers: its first layer, its length, and that layer's two neighbours.
    let runs = [[0, 1, before, 1], [1, last - 1, 0, 2], [last, 1, last - 1, after]];
    cpu.for_layers(
        out,
        [layer, last + 1],
        #[inline(always)]
        |block, start, out| {
            let field = &field[block * layer * (last + 1)..];
            for [first, count, below, above] in runs {
                let (from, to) =
                    (start.max(layer * first), (start + out.len()).min(layer * (first + count)));
                if from < to {
                    let skipped = from - layer * first;
                    let beside = field[layer * below + skipped..]
                        .iter()
                        .zip(&field[layer * above + skipped..]);
                    for (out, (&below, &above)) in
                        out[from - start..to - start].iter_mut().zip(beside)
                    {
                        *out += scale * T::of(0.5) * (above - below);
                    }
                }
            }
        },
    );
}
