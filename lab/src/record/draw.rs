//! Measurements of the render pass.

use serde::{Deserialize, Serialize};

use super::{Case, Status};

/// The upload and the draw of one frame of smoke. Its case's backend is the technique.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Draw {
    /// What ran. The grid's depth is the number of layers.
    pub case: Case,
    /// It fails where there is no OpenGL ES, and says why.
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
#[non_exhaustive]
pub struct Graphics {
    /// As it names itself.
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
