//! The form in which methods see an operator: symmetric, positive semi-definite, and with entries
//! of a size that f32 can square.

use sprs::CsMat;

use super::Operator;
use crate::Real;
use crate::real::power_of_two;

/// Entries from 1 / `MAX_UNSCALED` to `MAX_UNSCALED` need no rescaling.
const MAX_UNSCALED: f64 = (1 << 24) as f64;

/// The operator `gain` × diag(`factors`) × A, without the rows and columns of the fixed unknowns.
#[derive(Debug)]
pub(super) struct Standard {
    pub operator: Operator,
    /// A power of two, so that it changes no digit.
    pub gain: f64,
    /// Empty where all are 1.
    pub factors: Vec<f64>,
    /// The unknowns that their own rows determine.
    pub fixed: Vec<usize>,
}

/// The power of two to divide values of this size by, or 1 if they need no rescaling.
pub(super) fn unit_for(size: f64) -> f64 {
    if (1.0 / MAX_UNSCALED..=MAX_UNSCALED).contains(&size) { 1.0 } else { power_of_two(size) }
}

impl Standard {
    /// Gives each fixed unknown the value that satisfies its row of the user's `matrix`.
    pub fn satisfy_fixed<T: Real>(&self, matrix: &CsMat<f64>, b: &[T], x: &mut [T]) {
        for &i in &self.fixed {
            let (mut rest, mut diagonal) = (b[i].wide(), 0.0);
            for (j, &a) in matrix.outer_view(i).iter().flat_map(|row| row.iter()) {
                if j == i { diagonal = a } else { rest -= a * x[j].wide() }
            }
            x[i] = T::of(rest / diagonal);
        }
    }
}
