//! Initial guesses: what a solve starts from, given the answers to the systems before it.

mod advected;
mod extrapolated;
mod gram;
mod history;
mod least_squares;
mod previous;
mod projected;
mod zero;

pub(crate) use advected::Advected;
pub(crate) use extrapolated::Extrapolated;
pub use gram::DEEPEST;
pub(crate) use least_squares::LeastSquares;
pub(crate) use previous::Previous;
pub(crate) use projected::Projected;
pub(crate) use zero::Zero;

use super::Poisson;
use super::gpu_form::GpuGuess;
use crate::{Cpu, Real};

/// A kind of guess, with its options chosen.
pub trait GuessMethod: Send + Sync + 'static {
    /// A guess with no history yet.
    fn begin<T: Real>(&self) -> Box<dyn Guess<T>>;

    /// The same guess for a GPU's kernels, if there are any for it.
    #[doc(hidden)]
    fn on_gpu(&self) -> Option<GpuGuess> {
        None
    }
}

/// A guess, with what it remembers of one sequence of systems.
pub trait Guess<T: Real>: Send + Sync {
    /// Overwrites the problem's x. What it writes outside the fluid is ignored.
    fn predict(&mut self, problem: &mut Poisson<T>, cpu: &Cpu);

    /// Records the x that a frame ended with.
    fn remember(&mut self, problem: &Poisson<T>);

    /// A copy with the same history, so that a frame can be timed more than once.
    fn fork(&self) -> Box<dyn Guess<T>>;

    /// For a guess that runs elsewhere and times itself: the seconds of its last prediction.
    fn take_own_seconds(&mut self) -> Option<f64> {
        None
    }
}
