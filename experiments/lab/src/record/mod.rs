//! Records: what an experiment stores, as JSON Lines with one measurement a line.

mod case;
mod curve;
mod particles;
mod provenance;
mod run;

pub use case::{Case, Code, Precision, Protocol};
pub use curve::{Curve, Point};
use eddylab_solvers::Error;
pub use particles::{Moment, Motion, Pass};
pub use provenance::Provenance;
pub use run::{Frame, Run, Sample, Stage, Status};
use serde::{Deserialize, Serialize};

use crate::scene::Picture;

/// The version of the format that this release writes.
pub const SCHEMA: u32 = 1;

/// One line of a file of records.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// The version of the format.
    pub schema: u32,
    /// The experiment that it is part of.
    pub experiment: String,
    /// The build and the machine.
    pub provenance: Provenance,
    /// What the user brought to the scene.
    pub props: serde_json::Value,
    /// What was measured.
    #[serde(flatten)]
    pub measurement: Measurement,
}

/// The kinds of measurement. The kind is the name of the field that holds it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant holds a type of its name")]
pub enum Measurement {
    Run(Run),
    Curve(Curve),
    Pressure(Pressure),
    Still(Still),
    Pass(Pass),
    Motion(Motion),
}

/// The pressure after the case's cap of iterations, on the system of a [`Curve`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pressure {
    /// What ran. With no cap, the pressure is exact.
    pub case: Case,
    /// In C order, from the bottom row, with mean zero.
    pub values: Vec<f32>,
}

/// The smoke after some frames.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Still {
    /// What ran, and for how many frames.
    pub case: Case,
    /// The density.
    pub picture: Picture,
}

impl Record {
    /// Reads one line, of any version up to [`SCHEMA`].
    pub fn parse(line: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Version {
            schema: u32,
        }
        let malformed = |cause| Error::Failed { reason: format!("not a record: {cause}") };
        match serde_json::from_str::<Version>(line).map_err(malformed)?.schema {
            SCHEMA => serde_json::from_str(line).map_err(malformed),
            other => {
                let expected = format!("{SCHEMA}; a newer eddylab may read it");
                Err(Error::value("the record's schema", other, expected))
            }
        }
    }
}

/// Some records, to pick measurements from by experiment.
#[derive(Debug, Clone, Copy)]
pub struct Records<'a>(pub &'a [Record]);

macro_rules! picker {
    ($(#[$doc:meta])* $name:ident, $kind:ident) => {
        $(#[$doc])*
        pub fn $name(self, experiment: &str) -> Vec<&'a $kind> {
            let records = self.0.iter().filter(|record| record.experiment == experiment);
            let pick = |record: &'a Record| match &record.measurement {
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
}
