//! Principal stretches and axes, on a vector of particles at once.
//!
//! Both the stress and the new F_E need only U and Σ of F_E = U Σ Vᵀ. Those come from Jacobi
//! rotations of F_E F_Eᵀ, which take no branches.

#![allow(clippy::needless_range_loop, reason = "closures would not inherit the instruction set")]

use std::marker::PhantomData;

use fearless_simd::{Select, Simd, SimdBase, SimdFloat, dispatch};

use super::{GROUP, Principal};
use crate::mpm::matrix::{Matrix, identity};
use crate::{Cpu, Real};

/// Arithmetic with one particle in each SIMD lane.
struct Lanes<V: Simd, T: Real, const D: usize>(V, PhantomData<T>);

/// U and Σ.
type Decomposition<N, const D: usize> = (Matrix<N, D>, [N; D]);

/// F_E, U and Σ of a group of particles, before their plastic flow.
pub(in crate::mpm) struct Axes<T, const D: usize> {
    deformations: Matrix<[T; GROUP], D>,
    axes: Matrix<[T; GROUP], D>,
    stretches: [[T; GROUP]; D],
}

impl<T: Real, const D: usize> Axes<T, D> {
    pub fn new() -> Self {
        let zeros = [[T::zero(); GROUP]; D];
        Self { deformations: [zeros; D], axes: [zeros; D], stretches: zeros }
    }

    /// Finds the stretches of up to a group of particles.
    pub fn decompose(
        &mut self,
        cpu: &Cpu,
        deformations: &[Matrix<T, D>],
        group: &mut Principal<T, D>,
    ) {
        let Ok(whole) = deformations.try_into() else {
            return self.decompose(cpu, &filled(deformations, identity()), group);
        };
        dispatch!(cpu.level, simd => self.decompose_with(simd, whole));
        group.stretches = self.stretches;
    }

    /// Writes each F_E with the group's new stretches, and V τ with its columns times `scale`.
    pub fn compose(
        &self,
        cpu: &Cpu,
        group: &Principal<T, D>,
        (volumes, scale): (&[T], [T; D]),
        deformations: &mut [Matrix<T, D>],
        stresses: &mut [Matrix<T, D>],
    ) {
        if let (Ok(volumes), Ok(deformations), Ok(stresses)) =
            (volumes.try_into(), deformations.try_into(), stresses.try_into())
        {
            return dispatch!(cpu.level, simd => self.compose_with(simd, group, (volumes, scale), [deformations, stresses]));
        }
        let [mut new, mut loads] = [[identity(); GROUP]; 2];
        self.compose(cpu, group, (&filled(volumes, T::zero()), scale), &mut new, &mut loads);
        deformations.copy_from_slice(&new[..volumes.len()]);
        stresses.copy_from_slice(&loads[..volumes.len()]);
    }

    #[inline(always)]
    fn decompose_with<V: Simd>(&mut self, simd: V, deformations: &[Matrix<T, D>; GROUP]) {
        let width = T::Native::<V>::LEN;
        for first in (0..GROUP / width).map(|n| n * width) {
            let f = across(simd, &deformations[first..][..width]);
            let (axes, stretches) = Lanes::<V, T, D>(simd, PhantomData).decompose(&f);
            for a in 0..D {
                stretches[a].store_slice(&mut self.stretches[a][first..][..width]);
                for b in 0..D {
                    f[a][b].store_slice(&mut self.deformations[a][b][first..][..width]);
                    axes[a][b].store_slice(&mut self.axes[a][b][first..][..width]);
                }
            }
        }
    }

    #[inline(always)]
    fn compose_with<V: Simd>(
        &self,
        simd: V,
        group: &Principal<T, D>,
        (volumes, scale): (&[T; GROUP], [T; D]),
        [deformations, stresses]: [&mut [Matrix<T, D>; GROUP]; 2],
    ) {
        let (width, lanes) = (T::Native::<V>::LEN, Lanes::<V, T, D>(simd, PhantomData));
        for first in (0..GROUP / width).map(|n| n * width) {
            let zeros = [lanes.all(0.0); D];
            let ([mut trial, mut axes], [mut changes, mut principal]) =
                ([[zeros; D]; 2], [zeros; 2]);
            for a in 0..D {
                let before = lanes.load(&self.stretches[a], first);
                // Adding the change, rather than rebuilding F_E, leaves an elastic particle as it is.
                changes[a] = (lanes.load(&group.stretches[a], first) - before) / before;
                principal[a] = lanes.load(&group.stresses[a], first) * lanes.load(volumes, first);
                for b in 0..D {
                    trial[a][b] = lanes.load(&self.deformations[a][b], first);
                    axes[a][b] = lanes.load(&self.axes[a][b], first);
                }
            }
            let (change, mut stress, mut f) =
                (lanes.compose(&axes, changes), lanes.compose(&axes, principal), trial);
            for a in 0..D {
                for b in 0..D {
                    stress[a][b] *= T::Native::<V>::splat(simd, scale[b]);
                    for k in 0..D {
                        f[a][b] = change[a][k].mul_add(trial[k][b], f[a][b]);
                    }
                }
            }
            along::<V, T, D>(&f, &mut deformations[first..][..width]);
            along::<V, T, D>(&stress, &mut stresses[first..][..width]);
        }
    }
}

/// The last particles, padded to a whole group so that one loop of a fixed length serves all.
fn filled<V: Copy>(values: &[V], rest: V) -> [V; GROUP] {
    std::array::from_fn(|n| values.get(n).copied().unwrap_or(rest))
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
        T::Native::<V>::splat(self.0, T::of(value))
    }

    #[inline(always)]
    fn load(&self, values: &[T; GROUP], first: usize) -> T::Native<V> {
        T::Native::<V>::from_slice(self.0, &values[first..][..T::Native::<V>::LEN])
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
    fn decompose(&self, f: &Matrix<T::Native<V>, D>) -> Decomposition<T::Native<V>, D> {
        let (zero, one) = (self.all(0.0), self.all(1.0));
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
}
