//! Records: what an experiment stores, as JSON Lines with one measurement a line.

mod case;
mod curve;
mod device;
mod draw;
mod live;
mod outline;
mod particles;
mod provenance;
mod run;

pub use case::{Case, Code, Precision, Protocol};
pub use curve::{Curve, Point};
pub use device::{Conditions, Core, Reading};
pub use draw::{Draw, Graphics};
use eddylab_solvers::Error;
pub use live::Live;
pub use outline::{Look, Outline, Plot};
pub use particles::{Moment, Motion, Pass};
pub use provenance::Provenance;
pub use run::{Frame, Run, Sample, Stage, Status};
use serde::{Deserialize, Serialize};

use crate::scene::Picture;

/// The version of the format that this release writes.
pub const SCHEMA: u32 = 1;

/// One line of a file of records.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Record {
    /// The version of the format.
    pub schema: u32,
    /// The experiment that it is part of.
    pub experiment: String,
    /// The place of its case in the plan. Cases run in a random order, and reports restore this one.
    pub place: usize,
    /// The build and the machine.
    pub provenance: Provenance,
    /// The kind of core that it was timed on, if the cores were measured apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub core: Option<Core>,
    /// The state of that core.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conditions: Option<Conditions>,
    /// What the user brought to the scene.
    pub props: serde_json::Value,
    /// What to draw, if the experiment is the user's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outline: Option<Outline>,
    /// What was measured.
    #[serde(flatten)]
    pub measurement: Measurement,
}

/// A [`Record`] as it is read. Flattening would copy every value, at three times the cost.
#[derive(Deserialize)]
struct Stored {
    schema: u32,
    experiment: String,
    #[serde(default)]
    place: usize,
    provenance: Provenance,
    core: Option<Core>,
    conditions: Option<Conditions>,
    props: serde_json::Value,
    outline: Option<Outline>,
    run: Option<Run>,
    curve: Option<Curve>,
    pressure: Option<Pressure>,
    still: Option<Still>,
    pass: Option<Pass>,
    motion: Option<Motion>,
    live: Option<Live>,
    draw: Option<Draw>,
    lost: Option<Lost>,
}

/// The kinds of measurement. The kind is the name of the field that holds it.
#[derive(Debug, Clone, PartialEq, Serialize)]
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
    Live(Live),
    Draw(Draw),
    /// A case that panicked or hung, where its own kind has no place to say so.
    Lost(Lost),
}

impl Measurement {
    /// What ran.
    pub fn case(&self) -> &Case {
        match self {
            Self::Run(Run { case, .. })
            | Self::Curve(Curve { case, .. })
            | Self::Pressure(Pressure { case, .. })
            | Self::Still(Still { case, .. })
            | Self::Pass(Pass { case, .. })
            | Self::Motion(Motion { case, .. })
            | Self::Live(Live { case, .. })
            | Self::Draw(Draw { case, .. })
            | Self::Lost(Lost { case, .. }) => case,
        }
    }
}

/// A case that gave no result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Lost {
    /// What ran.
    pub case: Case,
    /// Why.
    pub reason: String,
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
        let malformed = |cause: String| Error::Failed { reason: format!("not a record: {cause}") };
        let stored = match serde_json::from_str::<Stored>(line) {
            Ok(stored) if stored.schema == SCHEMA => stored,
            other => {
                return Err(match serde_json::from_str::<Version>(line) {
                    Ok(Version { schema }) if schema != SCHEMA => {
                        let expected = format!("{SCHEMA}; a newer eddylab may read it");
                        Error::value("the record's schema", schema, expected)
                    }
                    _ => malformed(other.err().map(|cause| cause.to_string()).unwrap_or_default()),
                });
            }
        };
        let measurement = (stored.run.map(Measurement::Run))
            .or(stored.curve.map(Measurement::Curve))
            .or(stored.pressure.map(Measurement::Pressure))
            .or(stored.still.map(Measurement::Still))
            .or(stored.pass.map(Measurement::Pass))
            .or(stored.motion.map(Measurement::Motion))
            .or(stored.live.map(Measurement::Live))
            .or(stored.draw.map(Measurement::Draw))
            .or(stored.lost.map(Measurement::Lost))
            .ok_or_else(|| malformed("it holds no measurement that this eddylab knows".into()))?;
        let Stored {
            schema, experiment, place, provenance, core, conditions, props, outline, ..
        } = stored;
        Ok(Self {
            schema,
            experiment,
            place,
            provenance,
            core,
            conditions,
            props,
            outline,
            measurement,
        })
    }

    /// One line, with its end.
    pub fn line(&self) -> String {
        serde_json::to_string(self).expect("a record is plain data") + "\n"
    }
}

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
