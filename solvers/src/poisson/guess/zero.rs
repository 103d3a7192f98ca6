//! The cold start.

use super::{Guess, GuessMethod};
use crate::entry::Entry;
use crate::poisson::Poisson;
use crate::poisson::gpu_form::GpuGuess;
use crate::{Cpu, Real};

/// x = 0.
pub(crate) struct Zero;

impl Zero {
    pub const ENTRY: Entry = Entry::new("zero", "Starts from zero; the default");
}

impl GuessMethod for Zero {
    fn begin<T: Real>(&self) -> Box<dyn Guess<T>> {
        Box::new(Self)
    }

    fn on_gpu(&self) -> Option<GpuGuess> {
        Some(GpuGuess::Zero)
    }
}

impl<T: Real> Guess<T> for Zero {
    fn predict(&mut self, problem: &mut Poisson<T>, cpu: &Cpu) {
        cpu.clear(problem.solution_mut());
    }

    fn remember(&mut self, _: &Poisson<T>) {}

    fn fork(&self) -> Box<dyn Guess<T>> {
        Box::new(Self)
    }
}
