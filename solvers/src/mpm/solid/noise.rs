//! How far the particles' velocities are from a smooth field.

use std::array::from_fn;

use nalgebra::{Matrix4, Vector4};

use super::Solid;
use crate::Real;

/// The side of the boxes in which velocities are fitted, in cells. One cell has too few particles.
const SIDE: f64 = 2.0;

impl<T: Real, const D: usize> Solid<T, D> {
    /// The root mean square, by mass, of what the best affine fit to the velocities leaves over in
    /// each box of 2 cells a side, in metres a second. It uses no transfer, and is zero for any
    /// rigid motion or even strain.
    pub fn noise(&self) -> f64 {
        let (particles, spacing) = (&self.particles, self.transfer.grid.spacing());
        let place = |p: usize| -> [f64; D] {
            from_fn(|a| particles.positions[p][a].wide() / (SIDE * spacing[a]))
        };
        let mut sorted =
            Vec::from_iter((0..particles.len()).map(|p| (place(p).map(|x| x as u32), p)));
        sorted.sort_unstable();
        let (mut squares, mut mass) = (0.0, 0.0);
        for members in sorted.chunk_by(|a, b| a.0 == b.0) {
            let rows = || {
                members.iter().map(|&(_, p)| {
                    let basis = Vector4::from_fn(|a, _| {
                        place(p).get(a).map_or(f64::from(a == 3), |x| x.fract() - 0.5)
                    });
                    let velocity = Vector4::from_fn(|a, _| {
                        particles.velocities[p].get(a).map_or(0.0, |v| v.wide())
                    });
                    (particles.masses[p].wide(), basis, velocity)
                })
            };
            let normal: Matrix4<f64> = rows().map(|(m, x, _)| m * x * x.transpose()).sum();
            let moments: Matrix4<f64> = rows().map(|(m, x, v)| m * x * v.transpose()).sum();
            // The shift settles directions in which the particles have no spread.
            let shifted = normal + Matrix4::identity() * 1e-12 * normal[(3, 3)];
            let Some(fit) = shifted.cholesky().map(|own| own.solve(&moments)) else {
                return f64::NAN;
            };
            squares += rows().map(|(m, x, v)| m * (v - fit.tr_mul(&x)).norm_squared()).sum::<f64>();
            mass += normal[(3, 3)];
        }
        (squares / mass).sqrt()
    }
}
