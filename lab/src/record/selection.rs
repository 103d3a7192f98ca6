//! The measurements of one kind in one experiment.

use super::{Curve, Draw, Live, Lost, Measurement, Motion, Pass, Pressure, Record, Run, Still};

/// Some records, to pick measurements from by experiment.
#[derive(Debug, Clone, Copy)]
pub struct Records<'a>(pub &'a [&'a Record]);

macro_rules! picker {
    ($(#[$doc:meta])* $name:ident, $kind:ident) => {
        $(#[$doc])*
        pub fn $name(self, experiment: &str) -> Vec<&'a $kind> {
            let records = self.0.iter().filter(|record| record.experiment == experiment);
            let pick = |&record: &&'a Record| match &record.measurement {
                Measurement::$kind(measurement) => Some(measurement),
                _ => None,
            };
            records.filter_map(pick).collect()
        }
    };
}

impl<'a> Records<'a> {
    picker! {
        /// The runs of an experiment.
        runs, Run
    }
    picker! {
        /// The curves of an experiment.
        curves, Curve
    }
    picker! {
        /// The pressures of an experiment.
        pressures, Pressure
    }
    picker! {
        /// The stills of an experiment.
        stills, Still
    }
    picker! {
        /// The timed transfers of an experiment.
        passes, Pass
    }
    picker! {
        /// The moving solids of an experiment.
        motions, Motion
    }
    picker! {
        /// The real-time loops of an experiment.
        lives, Live
    }
    picker! {
        /// The render passes of an experiment.
        draws, Draw
    }
    picker! {
        /// The cases of an experiment that gave no result.
        losses, Lost
    }
}
