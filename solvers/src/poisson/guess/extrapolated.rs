//! Linear extrapolation in time.

use super::history::FromHistory;
use super::{Guess, GuessMethod};
use crate::Real;
use crate::entry::Entry;
use crate::poisson::gpu_form::{GpuGuess, combination};

/// x = 2 pₙ − pₙ₋₁. It amplifies what an early stop left unsolved, and can make a simulation
/// unstable.
pub(crate) struct Extrapolated;

impl Extrapolated {
    pub const ENTRY: Entry =
        Entry::new("extrapolated", "Continues the line through the last two pressures");
}

impl GuessMethod for Extrapolated {
    fn begin<T: Real>(&self) -> Box<dyn Guess<T>> {
        FromHistory::boxed(2, |pressures: &[Vec<T>], problem, cpu| {
            let (last, before) = (&pressures[0], pressures.get(1).unwrap_or(&pressures[0]));
            cpu.for_runs(problem.solution_mut(), |first, x| {
                for ((x, &last), &before) in x.iter_mut().zip(&last[first..]).zip(&before[first..])
                {
                    *x = last + (last - before);
                }
            });
        })
    }

    fn on_gpu(&self) -> Option<GpuGuess> {
        Some(GpuGuess::Fixed(vec![combination(&[1.0]), combination(&[1.0, -1.0])]))
    }
}
