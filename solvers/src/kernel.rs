//! The trait that every measured kernel implements.

use crate::Error;

/// Something that a [`Kernel`] works on.
pub trait Problem {
    /// The error of the current answer, measured without the help of any kernel.
    fn error(&self) -> f64;
}

/// Something that the laboratory can prepare, advance by units of work, and check.
///
/// The caller owns the loop, the clock and the stopping rule. A kernel owns its scratch space and
/// allocates nothing in [`step`](Self::step).
pub trait Kernel: Send {
    /// What the kernel works on.
    type Problem: Problem;

    /// Takes in the problem's data and its current answer.
    fn start(&mut self, problem: &mut Self::Problem) -> Result<(), Error>;

    /// Does `count` units of work, or fewer if it says so in the result. Taking several in one
    /// call lets a kernel fuse them.
    fn step(&mut self, problem: &mut Self::Problem, count: usize) -> Progress;

    /// Writes the answer back from the kernel's own layout. Stepping may go on afterwards.
    fn finish(&mut self, _problem: &mut Self::Problem) {}

    /// How a caller that wants a given accuracy should drive this kernel.
    fn pace(&self) -> Pace {
        Pace::Stepwise
    }

    /// For a kernel that runs elsewhere and times itself: the seconds that it has worked since
    /// the last call. They replace the caller's own measurement, which includes the transport.
    fn take_own_seconds(&mut self) -> Option<f64> {
        None
    }

    /// For a kernel that hands its work to another method: that method's name.
    fn delegate(&self) -> Option<&str> {
        None
    }
}

/// How much a kernel knows of its own error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pace {
    /// No error estimate: it takes every step that it is asked for, and is checked after each.
    Stepwise,
    /// Like `Stepwise`, but its convergence never speeds up, so checks may skip some steps.
    Unchecked,
    /// It keeps an estimate, and halts when that meets the problem's target.
    SelfChecked,
    /// Like `SelfChecked`, but a pause loses progress: ask for all steps at once.
    Uninterrupted,
}

/// What one call of [`Kernel::step`] did.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// Units of work done.
    pub steps: usize,
    /// Why further steps would do nothing until the next [`Kernel::start`].
    pub halt: Option<Halt>,
}

impl Progress {
    /// `steps` were taken, and more can follow.
    pub fn took(steps: usize) -> Self {
        Self { steps, halt: None }
    }

    /// `steps` were taken, and the kernel can go no further.
    pub fn halted(steps: usize, halt: Halt) -> Self {
        Self { steps, halt: Some(halt) }
    }
}

/// Why a kernel can go no further.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Halt {
    /// By its own estimate it has met the target, or the limit of its precision. A restart from its
    /// answer may improve on that.
    Done,
    /// It has given its final answer, as a direct solver does after one step.
    Exact,
    /// It cannot continue, for this reason.
    Breakdown(Error),
}
