//! The kinds of measurement.

use serde::{Deserialize, Serialize};

use super::{Case, Curve, Draw, Live, Motion, Pass, Run, Status};
use eddylab_simulation::scene::Picture;

/// The kinds of measurement. The kind is the name of the field that holds it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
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

    /// Why it gave no result, if it failed.
    pub fn failure_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Run(Run { status: Status::Failed(reason), .. })
            | Self::Curve(Curve { status: Status::Failed(reason), .. })
            | Self::Motion(Motion { status: Status::Failed(reason), .. })
            | Self::Live(Live { status: Status::Failed(reason), .. })
            | Self::Draw(Draw { status: Status::Failed(reason), .. })
            | Self::Lost(Lost { reason, .. }) => Some(reason),
            _ => None,
        }
    }

    /// Removes the picture of a [`Still`], or the values of a [`Pressure`].
    pub fn remove_picture(&mut self) {
        match self {
            Self::Still(still) => still.picture = None,
            Self::Pressure(pressure) => pressure.values.clear(),
            _ => {}
        }
    }
}

/// A case that gave no result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lost {
    /// What ran.
    pub case: Case,
    /// Why.
    pub reason: String,
}

/// The pressure after the case's cap of iterations, on the system of a [`Curve`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pressure {
    /// What ran. With no cap, the pressure is exact.
    pub case: Case,
    /// In C order, from the bottom row, with mean zero. Empty if it is stored separately.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<f32>,
}

/// The smoke after some frames.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Still {
    /// What ran, and for how many frames.
    pub case: Case,
    /// The density, unless it is stored separately.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub picture: Option<Picture>,
}
