//! What a solid should conserve.

use super::Solid;
use crate::Real;
use crate::mpm::matrix::dot;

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
}

impl<T: Real, const D: usize> Solid<T, D> {
    /// Momentum, angular momentum and energy.
    pub fn totals(&self) -> Totals {
        let (particles, grid, mut totals) =
            (&self.particles, &self.transfer.grid, Totals::default());
        let pad =
            |value: &dyn Fn(usize) -> f64| [0, 1, 2].map(|a| if a < D { value(a) } else { 0.0 });
        for (p, strain) in self.strains().enumerate() {
            let (mass, position) =
                (particles.masses[p].wide(), particles.positions[p].map(T::wide));
            let [x, v] = [
                pad(&|a| position[a] - grid.size()[a] / 2.0),
                pad(&|a| particles.velocities[p][a].wide()),
            ];
            // APIC's D, and B = C D.
            let inertia = pad(&|a| {
                let (h, spline) = (grid.spacing()[a], self.transfer.settings.spline);
                h * h
                    * spline
                        .inertia()
                        .unwrap_or((position[a] / h).fract() * (1.0 - (position[a] / h).fract()))
            });
            let c = [0, 1, 2]
                .map(|a| pad(&|b| particles.affines[p].get(a).map_or(0.0, |row| row[b].wide())));
            for a in 0..3 {
                let (i, j) = ((a + 1) % 3, (a + 2) % 3);
                totals.momentum[a] += mass * v[a];
                totals.angular_momentum[a] += mass
                    * (x[i] * v[j] - x[j] * v[i] + c[j][i] * inertia[i] - c[i][j] * inertia[j]);
                totals.kinetic_energy +=
                    mass / 2.0 * (v[a] * v[a] + dot(&c[a].map(|c| c * c), &inertia));
            }
            totals.elastic_energy += particles.volumes[p].wide() * strain.energy();
        }
        totals
    }
}
