//! When a solve should stop, and why it did.

use super::problem::{Poisson, Residuals};
use crate::{Error, Real, half};

/// When to stop iterating.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct StopRule {
    /// Stop once ‖b − A x‖₂ ≤ tolerance × ‖b‖₂, and the
    /// [scaled residual](super::Poisson::scaled_residual) is as small.
    pub tolerance: f64,
    /// Stop after this many iterations.
    pub max_iterations: usize,
    /// Let [`solve`](super::solve) go on however much of b was dropped. x is then the
    /// least-squares answer.
    pub least_squares: bool,
}

impl StopRule {
    /// A rule with no cap on the iterations.
    pub fn tolerance(tolerance: f64) -> Self {
        Self { tolerance, max_iterations: usize::MAX, least_squares: false }
    }

    /// The same rule with a cap on the iterations.
    pub fn capped(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }
}

/// Why a solve ended.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Stop {
    /// The tolerance is met.
    Converged,
    /// The iterations are used up.
    IterationCap,
    /// The `watch` callback ended the solve.
    TimeBudget,
    /// The residual no longer falls, as at the limit of the precision. x is the best one checked.
    Stagnated,
    /// The method diverged or could not continue. x is the best one checked.
    Breakdown(Error),
}

impl Stop {
    /// The name in JSON output and records.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Converged => "converged",
            Self::IterationCap => "iteration-cap",
            Self::TimeBudget => "time-budget",
            Self::Stagnated => "stagnated",
            Self::Breakdown(_) => "breakdown",
        }
    }
}

/// How a solve ended.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// Iterations taken.
    pub iterations: usize,
    /// The relative residual of the x that is left in the problem.
    pub relative_residual: f64,
    /// That x's [scaled residual](super::Poisson::scaled_residual).
    pub scaled_residual: f64,
    /// Why the solve ended.
    pub stop: Stop,
    /// If [`solve`](super::solve) stagnated at the residual that rounding x to its precision
    /// leaves: about how large that is.
    pub rounding_floor: Option<f64>,
    /// [`solve`](super::solve) started from zero, because the guess was worse.
    pub is_guess_discarded: bool,
}

impl Outcome {
    pub(super) fn new(iterations: usize, residuals: Residuals, stop: Stop) -> Self {
        let Residuals { relative: relative_residual, scaled: scaled_residual } = residuals;
        Self {
            iterations,
            relative_residual,
            scaled_residual,
            stop,
            rounding_floor: None,
            is_guess_discarded: false,
        }
    }

    /// Why a solve in precision `T` missed its `tolerance`, in words for a user.
    pub fn shortfall<T: Real>(&self, tolerance: f64) -> Option<String> {
        self.shortfall_in((T::NAME, T::epsilon().wide()), tolerance)
    }

    /// [`shortfall`](Self::shortfall) for the precision in which a problem stores x.
    #[doc(hidden)]
    pub fn shortfall_of<T: Real>(&self, problem: &Poisson<T>, tolerance: f64) -> Option<String> {
        match problem.half_scale() {
            Some(_) => self.shortfall_in(("f16", half::EPSILON), tolerance),
            None => self.shortfall::<T>(tolerance),
        }
    }

    fn shortfall_in(&self, (name, epsilon): (&str, f64), tolerance: f64) -> Option<String> {
        let why = match (&self.stop, self.rounding_floor) {
            (Stop::Converged, _) => return None,
            (Stop::Breakdown(cause), _) => cause.to_string(),
            (Stop::IterationCap, _) => "the iterations are used up".to_owned(),
            (Stop::TimeBudget, _) => "the time budget is used up".to_owned(),
            (Stop::Stagnated, None) => "it stagnated, and the best x is kept".to_owned(),
            (Stop::Stagnated, Some(floor)) => {
                let in_f64 = floor * f64::EPSILON / epsilon;
                let advice = format!(". In f64 the floor is about {in_f64:.0e}");
                format!(
                    "it stagnated at the floor that rounding x to {name} sets, about {floor:.0e}, and \
                     the best x is kept{}",
                    if in_f64 < floor { &advice } else { "" }
                )
            }
        };
        let (kind, residual) = match self.scaled_residual > self.relative_residual {
            true => ("scaled", self.scaled_residual),
            false => ("relative", self.relative_residual),
        };
        Some(format!("the {kind} residual is {residual:.2e}, not {tolerance:e}: {why}"))
    }
}
