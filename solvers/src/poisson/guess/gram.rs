//! The small normal equations that weigh earlier answers.

use fearless_simd::dispatch;

use crate::poisson::Poisson;
use crate::real::dot;
use crate::{Cpu, Real};

/// The most answers that a guess keeps.
pub const DEEPEST: usize = 8;
pub(super) type Gram = [[f64; DEEPEST]; DEEPEST];

/// Row `i` of the Gram matrix vᵢ · A vⱼ of some vectors, from its diagonal on.
pub(super) fn row<T: Real>(
    cpu: &Cpu,
    problem: &Poisson<T>,
    vectors: &[impl AsRef<[T]> + Sync],
    i: usize,
) -> [f64; DEEPEST] {
    problem.operator().sum_products(cpu, vectors[i].as_ref(), &|first, products| {
        std::array::from_fn(|j| match vectors.get(j).filter(|_| j >= i) {
            Some(other) => dispatch!(cpu.level, _ => dot(products, &other.as_ref()[first..first + products.len()])),
            None => 0.0,
        })
    })
}

/// The weights of the combination of some vectors that is nearest to the answer in energy.
pub(super) fn best_weights<T: Real>(
    cpu: &Cpu,
    problem: &Poisson<T>,
    vectors: &[impl AsRef<[T]>],
    gram: Gram,
) -> [T; DEEPEST] {
    let mut weights = std::array::from_fn(|n| {
        vectors.get(n).map_or(0.0, |own| cpu.dot(own.as_ref(), problem.rhs()))
    });
    eliminate(gram, &mut weights[..vectors.len()], rounding_noise::<T>());
    weights.map(T::of)
}

/// The `noise` for [`eliminate`] that drops a vector which differs from the others by rounding
/// alone, and would get a huge weight.
fn rounding_noise<T: Real>() -> f64 {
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
