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

impl Draw {
    /// The seconds of each repetition, upload and draw together.
    pub fn seconds(&self) -> impl Iterator<Item = f64> {
        self.upload
            .iter()
            .zip(&self.draw)
            .map(|(&upload, &draw)| (upload as f64 + draw as f64) * 1e-9)
    }
}
