//! A user's b, made fit to solve.

use eddylab_solvers::grid::Cell;
use eddylab_solvers::poisson::Operator;

/// A right-hand side that has a solution, divided by `scale` so that no precision overflows on it.
pub(super) struct Rhs {
    pub values: Vec<f64>,
    /// A power of two, so that dividing by it is exact.
    pub scale: f64,
    /// The norm of the means that were removed, as a share of the norm before.
    pub removed: f64,
}

impl Rhs {
    pub fn new(operator: &Operator, mut values: Vec<f64>) -> Self {
        let is_fluid =
            |n: usize| operator.domain().is_none_or(|domain| domain.cell(n) == Cell::Fluid);
        values
            .iter_mut()
            .enumerate()
            .filter(|(n, _)| !is_fluid(*n))
            .for_each(|(_, value)| *value = 0.0);
        let largest = values.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
        let scale =
            if largest > 0.0 { largest.log2().floor().clamp(-1022.0, 1023.0).exp2() } else { 1.0 };
        values.iter_mut().for_each(|value| *value /= scale);
        let norm = values.iter().map(|value| value * value).sum::<f64>().sqrt();
        let removed = operator.project(&mut values) / norm;
        Self { values, scale, removed }
    }
}
