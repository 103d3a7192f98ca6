//! What the direct methods share: turning an exact solve into a [`Kernel`].

use super::{Poisson, Solver};
use crate::{Error, Halt, Kernel, Pace, Progress, Real};

/// One iteration is the whole solve `(b, x)`, which ignores the guess.
pub(super) struct Direct<T> {
    solve: Box<Solve<T>>,
    solved: bool,
}
type Solve<T> = dyn FnMut(&[T], &mut [T]) + Send;

impl<T: Real> Direct<T> {
    pub fn solver(solve: impl FnMut(&[T], &mut [T]) + Send + 'static) -> Solver<T> {
        Box::new(Self { solve: Box::new(solve), solved: false })
    }
}

impl<T: Real> Kernel for Direct<T> {
    type Problem = Poisson<T>;

    fn start(&mut self, _: &mut Poisson<T>) -> Result<(), Error> {
        self.solved = false;
        Ok(())
    }

    fn step(&mut self, problem: &mut Poisson<T>, count: usize) -> Progress {
        if count == 0 {
            return Progress::took(0);
        }
        let steps = usize::from(!std::mem::replace(&mut self.solved, true));
        let (_, b, x) = problem.parts_mut();
        (0..steps).for_each(|_| (self.solve)(b, x));
        Progress::halted(steps, Halt::Exact)
    }

    fn pace(&self) -> Pace {
        Pace::SelfChecked
    }
}
