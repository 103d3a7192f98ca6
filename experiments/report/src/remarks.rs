//! What the caveats of a report are made from.

use eddylab_lab::record::{Adapter, Measurement, Origin, Record};
use indexmap::IndexSet;

/// The facts about one machine's records that call for a caveat.
#[derive(Default)]
pub(super) struct Remarks {
    pub origins: IndexSet<Origin>,
    pub adapters: IndexSet<Adapter>,
    pub timed: usize,
    pub disturbed: usize,
    pub shows_picture: bool,
    pub lacks_picture: bool,
}

impl Remarks {
    pub fn add(&mut self, record: &Record) {
        self.origins.extend(record.origins.iter().cloned());
        self.adapters.extend(record.adapter.clone());
        self.timed += usize::from(record.load.is_some());
        self.disturbed += usize::from(record.is_disturbed());
        let is_empty = match &record.measurement {
            Measurement::Still(still) => still.picture.is_none(),
            Measurement::Pressure(pressure) => pressure.values.is_empty(),
            _ => false,
        };
        self.shows_picture |= record.shows_users_picture() && !is_empty;
        self.lacks_picture |= is_empty;
    }
}
