//! Measurements of the render pass.

use eddylab_solvers::Error;
use serde::{Deserialize, Serialize};

use super::{Case, Status};

/// A way to draw layers of smoke.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Technique {
    /// The paper's technique: a texture for each layer, blended from the back to the front.
    Slices,
    /// The technique that the paper rejects: a shader that steps along each pixel's ray.
    RayMarch,
}

impl Technique {
    /// Each with its name.
    pub const ALL: [(&str, Self); 2] = [("slices", Self::Slices), ("ray-march", Self::RayMarch)];

    /// As in experiment files and records.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }

    pub(crate) fn named(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.iter().find(|own| own.0 == name).map(|own| own.1);
        found.ok_or_else(|| Error::unknown("technique", name, Self::ALL.map(|own| own.0)))
    }
}

/// The upload and the draw of one frame of smoke. Its case's backend is the technique.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Draw {
    /// What ran. The grid's depth is the number of layers.
    pub case: Case,
    /// How it ended. Without OpenGL ES it fails, and gives the reason.
    pub status: Status,
    /// What drew it.
    pub graphics: Option<Graphics>,
    /// Each repetition of the upload, in nanoseconds.
    pub upload: Vec<u64>,
    /// Each repetition of the draw.
    pub draw: Vec<u64>,
}

/// An implementation of OpenGL ES or WebGL.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Graphics {
    /// The renderer's name, as the driver reports it.
    pub renderer: String,
    /// It draws on the CPU, so its timings say nothing of a GPU.
    pub software: bool,
    /// Times come from timer queries. Otherwise they are those of many frames and a readback.
    pub timer_queries: bool,
}

impl std::fmt::Display for Graphics {
    /// What drew, and how it was timed.
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let clock = if self.timer_queries { "timer queries" } else { "many frames and a readback" };
        let software =
            if self.software { ". It is software-rendered, and says nothing of a GPU" } else { "" };
        write!(out, "{}, timed by {clock}{software}", self.renderer)
    }
}

/// What times a render pass.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GpuClock {
    /// Timer queries where they can be trusted, and otherwise readbacks.
    #[default]
    Auto,
    /// Timer queries, on any driver that has them.
    Queries,
    /// Many frames that end with a readback.
    Readback,
}

impl GpuClock {
    /// Each with its name.
    pub const ALL: [(&str, Self); 3] =
        [("auto", Self::Auto), ("queries", Self::Queries), ("readback", Self::Readback)];
}

impl Draw {
    /// The seconds of each repetition, upload and draw together.
    pub fn seconds(&self) -> impl Iterator<Item = f64> {
        self.upload
            .iter()
            .zip(&self.draw)
            .map(|(&upload, &draw)| (upload as f64 + draw as f64) * 1e-9)
    }
}
