//! The small normal equations that weigh earlier answers.

use crate::Real;

/// The most answers that a guess keeps.
pub(super) const DEEPEST: usize = 8;
pub(super) type Gram = [[f64; DEEPEST]; DEEPEST];

/// The `noise` for [`eliminate`] that drops a vector which differs from the others by rounding
/// alone, and would get a huge weight.
pub(super) fn rounding_noise<T: Real>() -> f64 {
    (1e3 * T::epsilon().wide()).powi(2).max(1e-12)
}

/// Solves G c = b in place, from the upper triangle of G. An unknown whose pivot has fallen to
/// `noise` times its diagonal entry is dropped.
pub(super) fn eliminate(mut gram: Gram, b: &mut [f64], noise: f64) {
    let (count, diagonal) = (b.len(), std::array::from_fn::<f64, DEEPEST, _>(|i| gram[i][i]));
    let mut kept = [false; DEEPEST];
    for k in 0..count {
        kept[k] = diagonal[k] > 0.0 && gram[k][k] > noise * diagonal[k];
        for i in (k + 1..count).filter(|_| kept[k]) {
            let factor = gram[k][i] / gram[k][k];
            (i..count).for_each(|j| gram[i][j] -= factor * gram[k][j]);
            b[i] -= factor * b[k];
        }
    }
    for k in (0..count).rev() {
        let later: f64 = (k + 1..count).map(|j| gram[k][j] * b[j]).sum();
        b[k] = if kept[k] { (b[k] - later) / gram[k][k] } else { 0.0 };
    }
}
