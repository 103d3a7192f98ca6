//! Records: what an experiment stores, as JSON Lines with one measurement a line.

mod case;
mod curve;
mod device;
mod draw;
mod live;
mod measurement;
mod origin;
mod outline;
mod particles;
mod plan_id;
mod provenance;
mod run;
mod selection;

pub use case::{Case, Code, Precision, Protocol};
pub use curve::{Curve, Point};
pub use device::{Conditions, Core, Load, Reading};
pub use draw::{Draw, GpuClock, Graphics, Technique};
pub use eddylab_simulation::executor::{Adapter, Stage};
use eddylab_solvers::Error;
pub use live::Live;
pub use measurement::{Lost, Measurement, Pressure, Still};
pub use origin::{Origin, OriginKind};
pub use outline::{Plot, PlotStyle, ReportSpec};
pub use particles::{Moment, Motion, Pass, StableStep, Study};
pub use plan_id::{PlanId, Shard};
pub use provenance::Provenance;
pub use run::{Frame, Run, Sample, Status};
pub use selection::Records;
use serde::{Deserialize, Serialize};

/// The version of the format that this release writes.
pub(crate) const SCHEMA: u32 = 1;

/// One line of a file of records.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Record {
    /// The version of the format.
    pub schema: u32,
    /// The experiment that it is part of.
    pub experiment: String,
    /// The index of its case in the plan. Cases run in a random order, and reports sort by this.
    pub place: usize,
    /// The plan that it belongs to, unless a probe or a page wrote the record by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<PlanId>,
    /// The record is from a trial: a smoke test of the experiment, at a small size.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub trial: bool,
    /// The user's own method and guess, if its backend has any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub origins: Vec<Origin>,
    /// The build and the machine.
    pub provenance: Provenance,
    /// The GPU of its case, if that has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adapter: Option<Adapter>,
    /// Only the pressure solver ran on that GPU, and its times include the copies there and back.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub pressure_only: bool,
    /// The kind of core that it was timed on, if the cores were measured apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub core: Option<Core>,
    /// The state of that core.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conditions: Option<Conditions>,
    /// Whether other programs disturbed the timing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load: Option<Load>,
    /// The user's scene options, from `SceneLibrary::describe`.
    pub props: serde_json::Value,
    /// What to draw, if the experiment is the user's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outline: Option<ReportSpec>,
    /// The file beside the records that holds its picture, if that is made from the user's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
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
    plan: Option<PlanId>,
    #[serde(default)]
    trial: bool,
    #[serde(default)]
    origins: Vec<Origin>,
    provenance: Provenance,
    adapter: Option<Adapter>,
    #[serde(default)]
    pressure_only: bool,
    core: Option<Core>,
    conditions: Option<Conditions>,
    load: Option<Load>,
    file: Option<String>,
    props: serde_json::Value,
    outline: Option<ReportSpec>,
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

impl Record {
    /// Reads one line, of this version or an earlier one.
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
        Ok(Self {
            schema: stored.schema,
            experiment: stored.experiment,
            place: stored.place,
            plan: stored.plan,
            trial: stored.trial,
            origins: stored.origins,
            provenance: stored.provenance,
            adapter: stored.adapter,
            pressure_only: stored.pressure_only,
            core: stored.core,
            conditions: stored.conditions,
            load: stored.load,
            props: stored.props,
            outline: stored.outline,
            file: stored.file,
            measurement,
        })
    }

    /// Whether other programs disturbed every attempt to time it.
    pub fn is_disturbed(&self) -> bool {
        self.load.is_some_and(|load| load.disturbed)
    }

    /// Whether its GPU is a software adapter.
    pub fn is_software(&self) -> bool {
        self.adapter.as_ref().is_some_and(|own| own.software)
    }

    /// Whether it is of a recorded sequence of systems.
    pub fn is_of_trace(&self) -> bool {
        !self.props["trace"].is_null()
    }

    /// Whether it is of one system of the user's own.
    pub fn is_of_system(&self) -> bool {
        !self.props["system"].is_null()
    }

    /// Whether it holds a field that would reveal the user's picture or mask.
    pub fn shows_users_picture(&self) -> bool {
        matches!(self.measurement, Measurement::Still(_) | Measurement::Pressure(_))
            && ["picture", "mask"].iter().any(|key| !self.props[key].is_null())
    }

    /// The record as one line of JSON, with its newline.
    pub fn line(&self) -> String {
        serde_json::to_string(self).expect("a record is plain data") + "\n"
    }
}
