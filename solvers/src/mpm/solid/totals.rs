//! What a solid should conserve.

use super::Solid;
use crate::Real;
use crate::mpm::material::{State, plain};
use crate::mpm::matrix::{dot, padded};
use crate::mpm::{Grid, Particles, Spline};

/// Sums over the particles. Vectors are 3D, so in 2D the angular momentum lies along z.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Totals {
    /// Σ m v.
    pub momentum: [f64; 3],
    /// The angular momentum about the middle of the grid, including the affine part.
    pub angular_momentum: [f64; 3],
    /// The kinetic energy, including the affine part.
    pub kinetic_energy: f64,
    /// Σ V Ψ.
    pub elastic_energy: f64,
    /// The energy of gravity, from the lowest corner of the box.
    pub potential_energy: f64,
}

impl Totals {
    /// The totals of the particles' motion alone. The spline gives the weight of the affine part.
    pub(crate) fn of_motion<T: Real, const D: usize>(
        grid: &Grid<D>,
        spline: Spline,
        particles: &Particles<T, D>,
    ) -> Self {
        let (mut totals, h) = (Self::default(), grid.spacing());
        let pad = |value: &dyn Fn(usize) -> f64| padded::<D>(std::array::from_fn(value));
        for p in 0..particles.len() {
            let (mass, position) =
                (particles.masses[p].wide(), particles.positions[p].map(T::wide));
            let [x, v] = [
                pad(&|a| position[a] - grid.size()[a] / 2.0),
                padded(particles.velocities[p].map(T::wide)),
            ];
            // APIC's D, and B = C D.
            let inertia = pad(&|a| h[a] * h[a] * spline.inertia(position[a] / h[a]));
            let c = [0, 1, 2].map(|a| {
                particles.affines[p].get(a).map_or([0.0; 3], |row| padded(row.map(T::wide)))
            });
            for a in 0..3 {
                let (i, j) = ((a + 1) % 3, (a + 2) % 3);
                totals.momentum[a] += mass * v[a];
                totals.angular_momentum[a] += mass
                    * (x[i] * v[j] - x[j] * v[i] + c[j][i] * inertia[i] - c[i][j] * inertia[j]);
                totals.kinetic_energy +=
                    mass / 2.0 * (v[a] * v[a] + dot(&c[a].map(|c| c * c), &inertia));
            }
        }
        totals
    }
}

impl<T: Real, const D: usize> Solid<T, D> {
    /// Momentum, angular momentum and energy.
    pub fn totals(&self) -> Totals {
        let (particles, grid, gravity) =
            (&self.particles, &self.transfer.grid, self.settings.gravity);
        let mut totals = Totals::of_motion(grid, self.transfer.settings.spline, particles);
        let lowest: f64 = (0..D).map(|a| gravity[a].max(0.0) * grid.size()[a]).sum();
        for p in 0..particles.len() {
            let model = &*self.models[usize::from(particles.materials[p])];
            let state =
                State { compaction: particles.compactions[p], history: particles.histories[p] };
            let new = plain::respond(model, &mut { particles.deformations[p] }, state).0;
            let state = State {
                compaction: new.state.compaction.wide(),
                history: new.state.history.wide(),
            };
            totals.elastic_energy +=
                particles.volumes[p].wide() * model.energy(new.stretches.map(T::wide), state);
            totals.potential_energy += particles.masses[p].wide()
                * (lowest - dot(&gravity, &particles.positions[p].map(T::wide)));
        }
        totals
    }
}
