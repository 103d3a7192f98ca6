//! When a solve should stop, and why it did.

use crate::Error;

/// When to stop iterating.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct StopRule {
    /// Stop once ‖b − A x‖₂ ≤ tolerance × ‖b‖₂.
    pub tolerance: f64,
    /// Stop after this many iterations.
    pub max_iterations: usize,
}

impl StopRule {
    /// Iterate to a relative residual, for as long as that takes.
    pub fn tolerance(tolerance: f64) -> Self {
        Self { tolerance, max_iterations: usize::MAX }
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
    /// The watcher ended it.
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
    /// Of the x that is left in the problem.
    pub relative_residual: f64,
    /// Why.
    pub stop: Stop,
}
