//! Scripted touches.

use eddylab_solvers::flow::Touch;
use eddylab_solvers::grid::Shape;
use serde::{Deserialize, Serialize};

use super::box_units;

/// In one step, a moving finger is sampled at no more than this many positions.
const MOST_PLACES: f64 = 256.0;
/// A step and a frame that overlap by less than this fraction of both do so only by rounding.
const SLIVER: f64 = 1e-6;

/// One finger, which may move in a straight line. Positions are shares of the box's width,
/// height and depth, from its lower left corner.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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
    /// Whether it drags the fluid along. The paper's touches do not.
    pub stirs: bool,
}

impl Stroke {
    /// A finger that rests for one frame and adds white smoke.
    pub fn tap(frame: usize, at: [f64; 3]) -> Self {
        Self { frame, frames: 1, from: at, to: at, radius: 0.05, source: [6.0; 3], stirs: false }
    }

    /// Its touches during a step that lasts from one time to another, counted in its own frames of
    /// `tick` seconds. Each frame gives the share of its source that falls within the step, so the
    /// total does not depend on the length of the steps.
    pub(crate) fn touches(
        &self,
        during: [f64; 2],
        shape: Shape,
        tick: f64,
    ) -> impl Iterator<Item = Touch> {
        let [start, end] =
            during.map(|time| (time - self.frame as f64).clamp(0.0, self.frames as f64));
        let (from, to) = (box_units(self.from, shape), box_units(self.to, shape));
        let step = [0, 1, 2].map(|a| (to[a] - from[a]) / (self.frames - 1).max(1) as f64);
        let (first, frames) = (start.floor(), end.ceil() - start.floor());
        let together =
            if from == to { frames.max(1.0) } else { (frames / MOST_PLACES).ceil().max(1.0) };
        let touch = move |n: usize| {
            let frame = first + n as f64 * together;
            let overlap = end.min(frame + together) - start.max(frame);
            let share = Some(overlap / (during[1] - during[0]))
                .filter(|_| overlap > SLIVER * (during[1] - during[0]).min(1.0))?;
            let centre = [0, 1, 2].map(|a| from[a] + frame * step[a]);
            let mut touch = Touch::new(centre, self.radius, self.source.map(|rate| rate * share));
            touch.stir = self.stirs.then(|| step.map(|step| step / tick));
            Some(touch)
        };
        (0..(frames / together).ceil() as usize).filter_map(touch)
    }
}
