//! Scripted touches.

use eddylab_solvers::flow::Touch;
use eddylab_solvers::grid::Shape;
use serde::{Deserialize, Serialize};

use super::box_units;

/// One finger, which may move in a straight line. Positions are shares of the box's width,
/// height and depth, from its lower left corner.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stroke {
    /// The frame in which it lands, counted from 0.
    pub frame: usize,
    /// For how many frames it stays down.
    pub frames: usize,
    /// Where it lands.
    pub from: [f64; 3],
    /// Where it lifts.
    pub to: [f64; 3],
    /// As a share of the box's longest side.
    pub radius: f64,
    /// The red, green and blue density that it adds a second.
    pub source: [f64; 3],
    /// It drags the fluid along. The paper's touches do not.
    pub stirs: bool,
}

impl Stroke {
    /// A finger that rests for one frame and adds white smoke.
    pub fn tap(frame: usize, at: [f64; 3]) -> Self {
        Self { frame, frames: 1, from: at, to: at, radius: 0.05, source: [6.0; 3], stirs: false }
    }

    /// Its touch after so many of its frames, each of `time_step` seconds, if it is down then.
    pub(crate) fn touch(&self, frames: f64, shape: Shape, time_step: f64) -> Option<Touch> {
        let elapsed = Some(frames - self.frame as f64)
            .filter(|own| (0.0..self.frames as f64).contains(own))?;
        let (from, to) = (box_units(self.from, shape), box_units(self.to, shape));
        let step = [0, 1, 2].map(|a| (to[a] - from[a]) / (self.frames - 1).max(1) as f64);
        let centre = [0, 1, 2].map(|a| from[a] + elapsed * step[a]);
        let mut touch = Touch::new(centre, self.radius, self.source);
        touch.stir = self.stirs.then(|| step.map(|step| step / time_step));
        Some(touch)
    }
}
