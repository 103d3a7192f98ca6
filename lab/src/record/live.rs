//! A real-time loop.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Case, Reading, Stage, Status};

/// Frames one after another, as an app runs them, each timed once. Unlike a [`Run`](super::Run), it
/// includes delays from the operating system, so its 99th percentile is realistic.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Live {
    /// What ran. There may be fewer frames than it asks for, if time ran out.
    pub case: Case,
    /// How it ended.
    pub status: Status,
    /// The time of each stage in each frame.
    pub nanoseconds: BTreeMap<Stage, Vec<u64>>,
    /// The iterations of each frame, or the substeps of a solid.
    pub iterations: Vec<usize>,
    /// The root mean square of the divergence that each frame of smoke left, in 1 / s.
    pub divergence: Vec<f32>,
    /// The frames a second that it was paced at, if it was.
    pub rate: Option<f64>,
    /// For each paced frame, the display refresh (tick) at which it began.
    pub ticks: Vec<usize>,
    /// The paced frames that ended after the next tick.
    pub missed: Vec<usize>,
    /// The sensors once a second, with the tick.
    pub readings: Vec<(usize, Reading)>,
}

impl Live {
    /// The most frames that a loop keeps.
    pub const MAX_FRAMES: usize = 500_000;

    pub(crate) fn new(case: &Case, status: Status) -> Self {
        let (nanoseconds, iterations, divergence, ticks, missed, readings) = Default::default();
        let case = case.clone();
        Self {
            case,
            status,
            nanoseconds,
            iterations,
            divergence,
            rate: None,
            ticks,
            missed,
            readings,
        }
    }

    /// The seconds of some stages in each frame.
    pub fn seconds(&self, is_counted: impl Fn(&Stage) -> bool) -> Vec<f64> {
        let mut seconds = vec![0.0; self.iterations.len()];
        for (_, times) in self.nanoseconds.iter().filter(|(stage, _)| is_counted(stage)) {
            seconds.iter_mut().zip(times).for_each(|(sum, &time)| *sum += time as f64 * 1e-9);
        }
        seconds
    }
}
