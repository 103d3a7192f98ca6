//! Where timed work runs.

use crate::record::{Conditions, Core, Load, Reading};

/// What timed work may ask of its core: a reading of the sensors.
pub type Sensors<'a> = dyn Fn() -> Reading + 'a;

/// The kinds of core that timed work is done on, each in turn.
pub trait Venue {
    /// How many kinds there are.
    fn cores(&self) -> usize;

    /// Runs `work` on up to `threads` cores of one kind. It may run it again if the first attempt
    /// was disturbed, unless it `is_sustained`, when heat is what is being measured.
    fn visit(
        &self,
        core: usize,
        threads: usize,
        is_sustained: bool,
        work: &mut dyn FnMut(&Sensors),
    ) -> Visit;
}

/// Where some work ran, and in what state.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
#[allow(missing_docs, reason = "these are the record's fields")]
pub struct Visit {
    pub core: Option<Core>,
    pub conditions: Option<Conditions>,
    pub load: Option<Load>,
}

/// Wherever the system puts it.
pub(super) struct Anywhere;

impl Venue for Anywhere {
    fn cores(&self) -> usize {
        1
    }

    fn visit(&self, _: usize, _: usize, _: bool, work: &mut dyn FnMut(&Sensors)) -> Visit {
        work(&Reading::default);
        Visit::default()
    }
}
