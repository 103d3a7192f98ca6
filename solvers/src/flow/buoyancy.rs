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
    cpu.for_runs(&mut grey[..red.len()], |first, grey| {
        let colours = red[first..].iter().zip(&green[first..]).zip(&blue[first..]);
        dispatch!(cpu.level, _ => for (grey, ((&red, &green), &blue)) in grey.iter_mut().zip(colours) {
            *grey = (red + green + blue) * T::of(1.0 / 3.0);
        })
    });
    let density = if red.is_empty() { &fields.values[SOOT] } else { &*grey };
    let causes = [
        (density, mean(cpu, domain, density), -settings.buoyancy),
        (&fields.values[TEMPERATURE], 0.0, settings.lift),
    ];
    for (field, ambient, strength) in causes.into_iter().filter(|cause| !cause.0.is_empty()) {
        for axis in (0..shape.dimensions()).filter(|&axis| strength * up[axis] != 0.0) {
            let (gain, ambient) = (T::of(half_step * strength * up[axis]), T::of(ambient));
            let force = |below: T, above: T| gain * ((below - ambient) + (above - ambient));
            add_across_faces(
                (cpu, domain, axis),
                field,
                velocity.component_mut(axis),
                |inside| inside,
                force,
            );
        }
    }
}

/// The mean over the fluid. Summing differences makes that of a uniform density exact, so that
/// nothing moves.
fn mean<T: Real>(cpu: &Cpu, domain: &Domain, density: &[T]) -> f64 {
    let Some(cells) = domain.cells() else {
        let first = density[0].wide();
        return first
            + cpu.sum(density, density, |value, _| value.wide() - first) / density.len() as f64;
    };
    let first =
        cells.iter().position(|&cell| cell == Cell::Fluid).map_or(0.0, |cell| density[cell].wide());
    let [sum, count] = cpu.sums([cells.len(); 2], &|part| {
        let (density, cells) = (&density[part.clone()], &cells[part]);
        let difference =
            |value: T, cell| if cell == Cell::Fluid { value.wide() - first } else { 0.0 };
        let count = || cells.iter().map(|&cell| u32::from(cell == Cell::Fluid)).sum::<u32>();
        dispatch!(cpu.level, _ => [sum_pairs(density, cells, difference), count().into()])
    });
    first + sum / count.max(1.0)
}
