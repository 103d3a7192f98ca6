//! Small matrices as arrays of rows, for any dimension. These loops unroll and inline into the
//! vector kernels, which a general matrix library's do not.

use std::array::from_fn;

use crate::Real;

pub(super) type Matrix<T, const D: usize> = [[T; D]; D];

#[inline(always)]
pub(super) fn identity<T: Real, const D: usize>() -> Matrix<T, D> {
    from_fn(|i| from_fn(|j| if i == j { T::one() } else { T::zero() }))
}

#[inline(always)]
pub(super) fn dot<T: Real, const D: usize>(a: &[T; D], b: &[T; D]) -> T {
    (1..D).fold(a[0] * b[0], |sum, n| sum + a[n] * b[n])
}

/// (I + `scale` × a) b.
#[inline(always)]
pub(super) fn advance<T: Real, const D: usize>(
    scale: T,
    a: &Matrix<T, D>,
    b: &Matrix<T, D>,
) -> Matrix<T, D> {
    let mut sum = *b;
    for i in 0..D {
        for k in 0..D {
            for j in 0..D {
                sum[i][j] += scale * a[i][k] * b[k][j];
            }
        }
    }
    sum
}

#[inline(always)]
pub(super) fn determinant<T: Real, const D: usize>(f: &Matrix<T, D>) -> T {
    let (minor, z) = (|i: usize, j: usize| f[0][i] * f[1][j] - f[0][j] * f[1][i], D - 1);
    if D == 2 {
        minor(0, 1)
    } else {
        minor(0, 1) * f[z][z] + minor(1, z) * f[z][0] + minor(z, 0) * f[z][1]
    }
}

/// With a zero along z, in 2D.
#[inline(always)]
pub(super) fn padded<const D: usize>(vector: [f64; D]) -> [f64; 3] {
    from_fn(|a| vector.get(a).copied().unwrap_or(0.0))
}
