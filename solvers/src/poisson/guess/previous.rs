//! The usual warm start.

use super::history::FromHistory;
use super::{Guess, GuessMethod};
use crate::Real;
use crate::entry::Entry;

/// x = pₙ.
pub(crate) struct Previous;

impl Previous {
    pub const ENTRY: Entry = Entry::new("previous", "Starts from the last frame's pressure");
}

impl GuessMethod for Previous {
    fn begin<T: Real>(&self) -> Box<dyn Guess<T>> {
        FromHistory::boxed(1, |pressures, problem, _| {
            problem.solution_mut().copy_from_slice(&pressures[0])
        })
    }
}
