//! The reference for principal stretches: a singular value decomposition in f64. A 2D matrix is
//! treated as a 3D one in plane strain.

use std::array::from_fn;

use nalgebra::Matrix3;

use super::{BatchedModel, Response, State};
use crate::Real;
use crate::mpm::matrix::Matrix;

/// F = U Σ Vᵀ, where the smallest of Σ is negative if F is inverted. It is NaN if F is not finite.
fn decompose<const D: usize>(f: &Matrix<f64, D>) -> (Matrix<f64, D>, [f64; D], Matrix<f64, D>) {
    // In 2D the third singular value is zero, and so comes last.
    let padded = Matrix3::from_fn(|i, j| if i < D && j < D { f[i][j] } else { 0.0 });
    let svd =
        padded.iter().all(|x| x.is_finite()).then(|| padded.try_svd(true, true, f64::EPSILON, 200));
    let Some((left, sizes, right)) =
        svd.flatten().and_then(|own| Some((own.u?, own.singular_values, own.v_t?)))
    else {
        return ([[f64::NAN; D]; D], [f64::NAN; D], [[f64::NAN; D]; D]);
    };
    let sign =
        |n: usize| if n == D - 1 && crate::mpm::matrix::determinant(f) < 0.0 { -1.0 } else { 1.0 };
    (
        from_fn(|i| from_fn(|j| left[(i, j)])),
        from_fn(|n| sign(n) * sizes[n]),
        from_fn(|i| from_fn(|j| sign(i) * right[(i, j)])),
    )
}

/// Applies plastic flow to one particle's F_E. Also returns its Kirchhoff stress.
pub(in crate::mpm) fn respond<T: Real, const D: usize>(
    model: &dyn BatchedModel<T, D>,
    deformation: &mut Matrix<T, D>,
    state: State<T>,
) -> (Response<T, D>, Matrix<T, D>) {
    let (left, stretches, right) = decompose(&deformation.map(|row| row.map(T::wide)));
    let response = model.respond(stretches.map(T::of), state);
    let compose = |values: [T; D], right: &dyn Fn(usize, usize) -> f64| -> Matrix<T, D> {
        from_fn(|i| {
            from_fn(|j| T::of((0..D).map(|k| left[i][k] * values[k].wide() * right(k, j)).sum()))
        })
    };
    if response.stretches != stretches.map(T::of) {
        *deformation = compose(response.stretches, &|k, j| right[k][j]);
    }
    (response, compose(response.stresses, &|k, j| left[j][k]))
}
