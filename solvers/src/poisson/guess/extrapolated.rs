//! Linear extrapolation in time.

use super::history::FromHistory;
use super::{Guess, GuessMethod};
use crate::Real;
use crate::entry::Entry;

/// x = 2 pₙ − pₙ₋₁. It amplifies what an early stop left unsolved, and can make a simulation
/// unstable.
pub(crate) struct Extrapolated;

impl Extrapolated {
    pub const ENTRY: Entry =
        Entry::new("extrapolated", "Continues the line through the last two pressures");
}

impl GuessMethod for Extrapolated {
    fn begin<T: Real>(&self) -> Box<dyn Guess<T>> {
        FromHistory::boxed(2, |pressures: &[Vec<T>], problem, _| {
            let (last, before) = (&pressures[0], pressures.get(1).unwrap_or(&pressures[0]));
            for ((x, &last), &before) in problem.solution_mut().iter_mut().zip(last).zip(before) {
                *x = last + (last - before);
            }
        })
    }
}
