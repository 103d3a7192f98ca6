//! Buoyancy in the Boussinesq approximation: density matters only where gravity acts on it.

use fearless_simd::dispatch;

use super::FlowSettings;
use super::fields::{Fields, SOOT, TEMPERATURE};
use super::projection::add_across_faces;
use crate::grid::{Cell, Domain, Velocity};
use crate::real::sum_pairs;
use crate::{Cpu, Real};

/// Adds Δt (β T − α (ρ − mean ρ)) along `up`, with the mean taken over the fluid. `grey` is
/// scratch, with a value for each cell.
pub(super) fn add<T: Real>(
    cpu: &Cpu,
    (domain, settings, up): (&Domain, &FlowSettings, [f64; 3]),
    fields: &Fields<T>,
    grey: &mut [T],
    velocity: &mut Velocity<T>,
) {
    let (shape, [red, green, blue, ..]) = (domain.shape(), &fields.values);
    let half_step = settings.time_step * shape.longest() as f64 / 2.0;
    dispatch!(cpu.level, _ => {
        for (((grey, &red), &green), &blue) in grey.iter_mut().zip(red).zip(green).zip(blue) {
            *grey = (red + green + blue) * T::of(1.0 / 3.0);
        }
        let density = if red.is_empty() { &fields.values[SOOT] } else { &*grey };
        // Summing differences makes the mean of a uniform density exact, so nothing moves.
        let mean = match domain.cells() {
            None => {
                let first = density[0].wide();
                first + sum_pairs(density, density, |value, _| value.wide() - first) / density.len() as f64
            }
            Some(cells) => {
                let first = cells.iter().position(|&cell| cell == Cell::Fluid).map_or(0.0, |cell| density[cell].wide());
                let count = cells.iter().map(|&cell| u32::from(cell == Cell::Fluid)).sum::<u32>();
                let difference = |value: T, cell| if cell == Cell::Fluid { value.wide() - first } else { 0.0 };
                first + sum_pairs(density, cells, difference) / f64::from(count.max(1))
            }
        };
        let causes = [(density, mean, -settings.buoyancy), (&fields.values[TEMPERATURE], 0.0, settings.lift)];
        for (field, ambient, strength) in causes {
            for axis in (0..shape.dimensions()).filter(|&axis| strength * up[axis] != 0.0) {
                let (gain, ambient) = (T::of(half_step * strength * up[axis]), T::of(ambient));
                let force = |below: T, above: T| gain * ((below - ambient) + (above - ambient));
                add_across_faces(domain, axis, field, velocity.component_mut(axis), |inside| inside, force);
            }
        }
    });
}
