//! The material on a vector of particles at once.
//!
//! Both the stress and the clamped F_E need only U and Σ of F_E = U Σ Vᵀ. Those come from Jacobi
//! rotations of F_E F_Eᵀ, which take no branches.

#![allow(clippy::needless_range_loop, reason = "closures would not inherit the instruction set")]

use fearless_simd::{Select, Simd, SimdBase, SimdFloat};

use super::{MOST_HARDENING, MOST_SOFTENING, Material};
use crate::Real;
use crate::mpm::matrix::{Matrix, identity};

/// F_E and J_P of several particles, one particle in each SIMD lane.
struct Lanes<V: Simd, T: Real, const D: usize> {
    simd: V,
    f: Matrix<T::Native<V>, D>,
    compaction: T::Native<V>,
}

/// U and Σ.
type Decomposition<N, const D: usize> = (Matrix<N, D>, [N; D]);

/// Applies plastic flow to some particles, and writes their Kirchhoff stresses.
#[inline(always)]
pub(in crate::mpm) fn update_stress<V: Simd, T: Real, const D: usize>(
    simd: V,
    material: &Material,
    deformations: &mut [Matrix<T, D>],
    compactions: &mut [T],
    stresses: &mut [Matrix<T, D>],
) {
    let (width, moduli) = (T::Native::<V>::LEN, material.moduli(1.0));
    let whole = deformations.len() / width * width;
    // The remainder is padded to a whole vector, so that one loop of a fixed width serves all.
    let (mut rest, mut rest_compactions, mut rest_stresses) =
        ([identity(); 16], [T::one(); 16], [identity(); 16]);
    let left = deformations.len() - whole;
    rest[..left].copy_from_slice(&deformations[whole..]);
    rest_compactions[..left].copy_from_slice(&compactions[whole..]);
    for first in (0..deformations.len()).step_by(width) {
        let (deformations, compactions, stresses) = match first < whole {
            true => (&mut deformations[first..], &mut compactions[first..], &mut stresses[first..]),
            false => (&mut rest[..], &mut rest_compactions[..], &mut rest_stresses[..]),
        };
        let compaction = T::Native::<V>::from_slice(simd, &compactions[..width]);
        let mut lanes =
            Lanes::<V, T, D> { simd, f: across(simd, &deformations[..width]), compaction };
        let stress = lanes.update_stress(material, moduli);
        lanes.compaction.store_slice(&mut compactions[..width]);
        along::<V, T, D>(&lanes.f, &mut deformations[..width]);
        along::<V, T, D>(&stress, &mut stresses[..width]);
    }
    deformations[whole..].copy_from_slice(&rest[..left]);
    compactions[whole..].copy_from_slice(&rest_compactions[..left]);
    stresses[whole..].copy_from_slice(&rest_stresses[..left]);
}

/// Transposes an array of matrices to a matrix of vectors, with one particle in each lane.
#[inline(always)]
fn across<V: Simd, T: Real, const D: usize>(
    simd: V,
    matrices: &[Matrix<T, D>],
) -> Matrix<T::Native<V>, D> {
    let (width, numbers) = (T::Native::<V>::LEN, matrices.as_flattened().as_flattened());
    let mut lanes = [[T::Native::<V>::splat(simd, T::zero()); D]; D];
    if D == 2 {
        let mut vectors = [lanes[0][0]; 4];
        for n in 0..4 {
            vectors[n] = T::Native::<V>::from_slice(simd, &numbers[n * width..][..width]);
        }
        let [a, b, c, d] = vectors;
        let [even, odd] = [[a.unzip_low(b), c.unzip_low(d)], [a.unzip_high(b), c.unzip_high(d)]];
        (lanes[0][0], lanes[1][0]) = (even[0].unzip_low(even[1]), even[0].unzip_high(even[1]));
        (lanes[0][1], lanes[1][1]) = (odd[0].unzip_low(odd[1]), odd[0].unzip_high(odd[1]));
        return lanes;
    }
    for n in 0..D * D {
        let mut entry = [T::zero(); 16];
        for lane in 0..width {
            entry[lane] = numbers[lane * D * D + n];
        }
        lanes[n / D][n % D] = T::Native::<V>::from_slice(simd, &entry[..width]);
    }
    lanes
}

/// The inverse of [`across`].
#[inline(always)]
fn along<V: Simd, T: Real, const D: usize>(
    lanes: &Matrix<T::Native<V>, D>,
    matrices: &mut [Matrix<T, D>],
) {
    let (width, numbers) = (T::Native::<V>::LEN, matrices.as_flattened_mut().as_flattened_mut());
    if D == 2 {
        let even = [lanes[0][0].zip_low(lanes[1][0]), lanes[0][0].zip_high(lanes[1][0])];
        let odd = [lanes[0][1].zip_low(lanes[1][1]), lanes[0][1].zip_high(lanes[1][1])];
        for half in 0..2 {
            even[half].zip_low(odd[half]).store_slice(&mut numbers[2 * half * width..][..width]);
            even[half]
                .zip_high(odd[half])
                .store_slice(&mut numbers[(2 * half + 1) * width..][..width]);
        }
        return;
    }
    for n in 0..D * D {
        let mut entry = [T::zero(); 16];
        lanes[n / D][n % D].store_slice(&mut entry[..width]);
        for lane in 0..width {
            numbers[lane * D * D + n] = entry[lane];
        }
    }
}

impl<V: Simd, T: Real, const D: usize> Lanes<V, T, D> {
    #[inline(always)]
    fn all(&self, value: f64) -> T::Native<V> {
        T::Native::<V>::splat(self.simd, T::of(value))
    }

    #[inline(always)]
    fn update_stress(
        &mut self,
        material: &Material,
        [mu, lambda]: [f64; 2],
    ) -> Matrix<T::Native<V>, D> {
        let ((axes, mut stretches), one) = (self.decompose(), self.all(1.0));
        let mut hardened = one;
        if let Some([low, high]) = material.stretches() {
            // Adding the change, rather than rebuilding F_E, leaves an elastic particle as it is.
            let mut changes = stretches;
            for a in 0..D {
                let clamped = stretches[a].max(self.all(low)).min(self.all(high));
                changes[a] = (clamped - stretches[a]) / stretches[a];
                self.compaction *= stretches[a] / clamped;
                stretches[a] = clamped;
            }
            let (change, trial) = (self.compose(&axes, changes), self.f);
            for n in 0..D * D {
                for k in 0..D {
                    self.f[n / D][n % D] =
                        change[n / D][k].mul_add(trial[k][n % D], self.f[n / D][n % D]);
                }
            }
            let exponent = self.all(material.hardening) * (one - self.compaction);
            hardened =
                self.exp(exponent.max(self.all(-MOST_SOFTENING)).min(self.all(MOST_HARDENING)));
        }
        let j = if D == 3 {
            stretches[0] * stretches[1] * stretches[D - 1]
        } else {
            stretches[0] * stretches[1]
        };
        let (pressure, mut principal) = (self.all(lambda) * (j - one) * j, stretches);
        for a in 0..D {
            principal[a] = hardened
                * (self.all(2.0 * mu) * (stretches[a] - one)).mul_add(stretches[a], pressure);
        }
        self.compose(&axes, principal)
    }

    /// U diag(values) Uᵀ.
    #[inline(always)]
    fn compose(
        &self,
        axes: &Matrix<T::Native<V>, D>,
        values: [T::Native<V>; D],
    ) -> Matrix<T::Native<V>, D> {
        let mut sum = [[self.all(0.0); D]; D];
        for i in 0..D {
            for j in 0..=i {
                for k in 0..D {
                    sum[i][j] = (axes[i][k] * values[k]).mul_add(axes[j][k], sum[i][j]);
                }
                sum[j][i] = sum[i][j];
            }
        }
        sum
    }

    #[inline(always)]
    fn decompose(&self) -> Decomposition<T::Native<V>, D> {
        let (zero, one, f) = (self.all(0.0), self.all(1.0), &self.f);
        let (mut b, mut axes) = (self.compose(f, [one; D]), [[zero; D]; D]);
        for a in 0..D {
            axes[a][a] = one;
        }
        // Convergence is quadratic, and in 2D one rotation is exact.
        for _ in 0..if D == 2 { 1 } else { 3 + size_of::<T>() / 4 } {
            self.rotate::<0, 1>(&mut b, &mut axes);
            if D == 3 {
                self.rotate::<1, 2>(&mut b, &mut axes);
                self.rotate::<0, 2>(&mut b, &mut axes);
            }
        }
        let mut determinant = f[0][0] * f[1][1] - f[0][1] * f[1][0];
        if D == 3 {
            let z = D - 1;
            determinant = determinant * f[z][z]
                + f[z][0] * (f[0][1] * f[1][z] - f[0][z] * f[1][1])
                + f[z][1] * (f[0][z] * f[1][0] - f[0][0] * f[1][z]);
        }
        // The determinant's sign goes to the first of the smallest stretches.
        let (least, mut stretches) = (b[0][0].min(b[1][1]).min(b[D - 1][D - 1]), [zero; D]);
        for a in 0..D {
            let (size, is_least) = (b[a][a].max(self.all(1e-12)).sqrt(), b[a][a].simd_le(least));
            stretches[a] = is_least.select(size.copysign(determinant), size);
            determinant = is_least.select(one, determinant);
        }
        (axes, stretches)
    }

    /// One Jacobi rotation, which zeroes `b[P][Q]`.
    #[inline(always)]
    fn rotate<const P: usize, const Q: usize>(
        &self,
        b: &mut Matrix<T::Native<V>, D>,
        axes: &mut Matrix<T::Native<V>, D>,
    ) {
        let (zero, one, tiny, [p, q]) =
            (self.all(0.0), self.all(1.0), self.all(T::epsilon().wide().powi(2)), [P % D, Q % D]);
        // Flush tiny entries to zero, or they would shrink to denormal numbers, which are slow.
        let (off, gap) = (b[p][q].abs().simd_lt(tiny).select(zero, b[p][q]), b[q][q] - b[p][p]);
        let twice = off + off;
        let tan = twice / (gap + (gap.mul_add(gap, twice * twice).sqrt() + tiny).copysign(gap));
        let cos = one / tan.mul_add(tan, one).sqrt();
        let sin = tan * cos;
        (b[p][p], b[q][q], b[p][q], b[q][p]) =
            (b[p][p] - tan * off, b[q][q] + tan * off, zero, zero);
        for k in 0..D {
            if k != p && k != q {
                (b[k][p], b[k][q]) = (cos * b[k][p] - sin * b[k][q], sin * b[k][p] + cos * b[k][q]);
                (b[p][k], b[q][k]) = (b[k][p], b[k][q]);
            }
            (axes[k][p], axes[k][q]) =
                (cos * axes[k][p] - sin * axes[k][q], sin * axes[k][p] + cos * axes[k][q]);
        }
    }

    /// exp(x) for |x| ≤ 16, as the 32nd power of a Taylor series.
    #[inline(always)]
    fn exp(&self, x: T::Native<V>) -> T::Native<V> {
        let (small, mut sum) = (x * self.all(1.0 / 32.0), self.all(1.0));
        for n in (1..=2 + 3 * size_of::<T>() / 2).rev() {
            sum = (small * self.all(1.0 / n as f64)).mul_add(sum, self.all(1.0));
        }
        for _ in 0..5 {
            sum = sum * sum;
        }
        sum
    }
}
