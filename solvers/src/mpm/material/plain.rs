//! The reference material, in principal stretches from a singular value decomposition in f64. A 2D
//! matrix is treated as a 3D one in plane strain.

use nalgebra::{Matrix3, Vector3};

use super::Material;
use crate::Real;
use crate::mpm::matrix::Matrix;

pub(in crate::mpm) fn widen<T: Real, const D: usize>(
    matrix: &Matrix<T, D>,
    rest: f64,
) -> Matrix3<f64> {
    Matrix3::from_fn(|i, j| {
        if i < D && j < D {
            matrix[i][j].wide()
        } else if i == j {
            rest
        } else {
            0.0
        }
    })
}

pub(in crate::mpm) fn narrow<T: Real, const D: usize>(matrix: &Matrix3<f64>) -> Matrix<T, D> {
    std::array::from_fn(|i| std::array::from_fn(|j| T::of(matrix[(i, j)])))
}

/// One particle's F_E = U Σ Vᵀ, after any plastic flow.
#[derive(Debug, Clone)]
pub(in crate::mpm) struct Strain {
    axes: Matrix3<f64>,
    /// The singular values. The smallest is negative if the particle is inverted.
    stretches: Vector3<f64>,
    moduli: [f64; 2],
}

impl Strain {
    /// Return mapping: moves strain beyond the yield limits from `deformation` to `compaction`.
    pub fn after_flow<T: Real, const D: usize>(
        material: &Material,
        deformation: &mut Matrix<T, D>,
        compaction: &mut T,
    ) -> Self {
        let trial = widen(deformation, 1.0);
        let svd = trial
            .iter()
            .all(|x| x.is_finite())
            .then(|| trial.try_svd(true, true, f64::EPSILON, 200))
            .flatten();
        let Some((axes, mut stretches, mut right)) =
            svd.and_then(|svd| Some((svd.u?, svd.singular_values, svd.v_t?)))
        else {
            return Self {
                axes: Matrix3::identity(),
                stretches: Vector3::repeat(f64::NAN),
                moduli: [f64::NAN; 2],
            };
        };
        if trial.determinant() < 0.0 {
            let is_in_plane = |n: &usize| D == 3 || axes[(2, *n)].abs() < 0.9;
            let least = (0..3).rev().find(is_in_plane).unwrap_or(2);
            stretches[least] *= -1.0;
            right.row_mut(least).neg_mut();
        }
        if let Some([low, high]) = material.stretches() {
            let before = stretches.product();
            stretches.apply(|stretch| *stretch = stretch.clamp(low, high));
            *compaction = T::of(compaction.wide() * before / stretches.product());
            *deformation = narrow(&(axes * Matrix3::from_diagonal(&stretches) * right));
        }
        Self { axes, stretches, moduli: material.moduli(compaction.wide()) }
    }

    /// The energy density Ψ, for each unit of undeformed volume.
    pub fn energy(&self) -> f64 {
        let [mu, lambda] = self.moduli;
        mu * self.stretches.add_scalar(-1.0).norm_squared()
            + lambda / 2.0 * (self.stretches.product() - 1.0).powi(2)
    }

    /// The Kirchhoff stress P Fᵀ.
    pub fn stress(&self) -> Matrix3<f64> {
        let ([mu, lambda], j) = (self.moduli, self.stretches.product());
        let principal = self.stretches.map(|s| 2.0 * mu * (s - 1.0) * s + lambda * (j - 1.0) * j);
        self.axes * Matrix3::from_diagonal(&principal) * self.axes.transpose()
    }

    /// δP Fᵀ for δF = `gradient` × F: the Hessian of the energy.
    pub fn stiffness(&self, gradient: &Matrix3<f64>) -> Matrix3<f64> {
        let ([mu, lambda], s, j) = (self.moduli, self.stretches, self.stretches.product());
        let l = self.axes.transpose() * gradient * self.axes;
        let principal = Matrix3::from_fn(|a, b| {
            // δR Rᵀ, from differentiating the polar decomposition.
            let spin = (l[(a, b)] * s[b] - s[a] * l[(b, a)]) / (s[a] + s[b]).max(1e-6);
            let pressure = if a == b { lambda * j * (2.0 * j - 1.0) * l.trace() } else { 0.0 };
            2.0 * mu * (l[(a, b)] * s[b] - spin) * s[b] + pressure
                - lambda * (j - 1.0) * j * l[(b, a)]
        });
        self.axes * principal * self.axes.transpose()
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::Rotation3;

    use super::*;

    fn strain(material: Material, f: Matrix3<f64>) -> Strain {
        Strain::after_flow::<f64, 3>(&material, &mut narrow(&f), &mut 1.0)
    }

    #[test]
    fn a_rigid_rotation_gives_no_stress() {
        let turned = Rotation3::from_euler_angles(0.3, -1.1, 2.0).into_inner();
        assert!(strain(Material::SNOW, turned).stress().norm() < 1e-9);
    }

    #[test]
    fn stress_and_stiffness_are_the_derivatives_of_the_energy() {
        let f = Matrix3::new(1.1, 0.2, -0.1, 0.05, 0.8, 0.3, -0.2, 0.1, 1.2);
        let (l, step) = (Matrix3::new(0.3, -0.7, 0.2, 0.5, 0.1, -0.4, 0.9, 0.6, -0.8), 1e-6);
        let [before, at, after] =
            [-step, 0.0, step].map(|t| (f + t * l * f, strain(Material::ELASTIC, f + t * l * f)));
        let slope = (after.1.energy() - before.1.energy()) / (2.0 * step);
        assert!((slope / at.1.stress().dot(&l) - 1.0).abs() < 1e-7);
        let piola = |(f, strain): &(Matrix3<f64>, Strain)| {
            strain.stress() * f.transpose().try_inverse().unwrap()
        };
        let expected = (piola(&after) - piola(&before)) / (2.0 * step) * f.transpose();
        assert!((at.1.stiffness(&l) - expected).norm() < 1e-7 * expected.norm());
    }

    #[test]
    fn snow_yields_at_its_limits_keeps_its_volume_and_hardens() {
        let (mut f, mut compaction) = ([[0.9, 0.0], [0.0, 1.02]], 1.0);
        let strain = Strain::after_flow::<f64, 2>(&Material::SNOW, &mut f, &mut compaction);
        assert!((f[0][0] - 0.975).abs() + (f[1][1] - 1.0075).abs() < 1e-12);
        assert!((compaction * 0.975 * 1.0075 - 0.9 * 1.02).abs() < 1e-12);
        assert!(
            (strain.moduli[0] / (1.4e5 / 2.4) - (10.0 * (1.0 - compaction)).exp()).abs() < 1e-12
        );
    }
}
