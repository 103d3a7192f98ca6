//! A frame's budget, from the records of real-time loops and of their render passes.

use indexmap::IndexMap;

use crate::experiment::{BUDGET, BUDGET_RENDERING};
use crate::record::{Draw, Live, Measurement, Records, Stage, Status};
use crate::statistics::{median, quantile};

/// The frames a second that a scene may hold.
pub const RATES: [f64; 2] = [30.0, 60.0];
/// What a frame is made of.
pub const PARTS: [&str; 6] = ["advection", "other stages", "pressure", "pixels", "upload", "draw"];

/// One solver on one grid.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Frame<'a> {
    /// Its loop.
    pub live: &'a Live,
    /// The core was throttled.
    pub is_throttled: bool,
    /// The median and the 99th percentile of each of the [`PARTS`], in seconds. NaN for one that was
    /// not timed.
    pub parts: [[f64; 2]; 6],
    /// The same for the whole: those of the simulation plus those of the render pass.
    pub total: [f64; 2],
}

/// A solver, and the largest grid that fits at each of the [`RATES`].
pub type Largest = (String, [Option<Vec<usize>>; 2]);

fn spread(seconds: Vec<f64>) -> [f64; 2] {
    [median(seconds.clone()), quantile(seconds, 0.99)]
}

impl<'a> Frame<'a> {
    fn new(live: &'a Live, is_throttled: bool, draw: Option<&Draw>) -> Self {
        let part = |stage: &Stage| match stage {
            Stage::Advection => 0,
            Stage::Pixels => 3,
            _ => 1 + usize::from(Stage::SOLVE.contains(stage)),
        };
        let drawn = |times: fn(&Draw) -> &Vec<u64>| {
            spread(draw.into_iter().flat_map(times).map(|&time| time as f64 * 1e-9).collect())
        };
        let parts = std::array::from_fn(|n| match n {
            4 => drawn(|draw| &draw.upload),
            5 => drawn(|draw| &draw.draw),
            _ => spread(live.seconds(|stage| part(stage) == n)),
        });
        let (simulation, pass) = (
            spread(live.seconds(|_| true)),
            spread(draw.into_iter().flat_map(Draw::seconds).collect()),
        );
        Self { live, is_throttled, parts, total: [0, 1].map(|n| simulation[n] + pass[n].max(0.0)) }
    }

    /// The backend, times its iterations.
    pub fn solver(&self) -> String {
        let case = &self.live.case;
        case.cap.map_or(case.backend.clone(), |cap| format!("{} × {cap}", case.backend))
    }

    /// Whether its 99th percentile is within a frame at this rate.
    pub fn fits(&self, rate: f64) -> bool {
        self.live.status == Status::Completed && self.total[1] <= 1.0 / rate
    }
}

/// The frames of one kind of core, by solver.
pub fn frames(records: Records<'_>) -> IndexMap<String, Vec<Frame<'_>>> {
    let (draws, mut frames) = (records.draws(BUDGET_RENDERING), IndexMap::<_, Vec<_>>::new());
    for record in records.0.iter().filter(|record| record.experiment == BUDGET) {
        if let Measurement::Live(live) = &record.measurement {
            let is_throttled = record.conditions.as_ref().is_some_and(|own| own.throttled);
            let frame = Frame::new(
                live,
                is_throttled,
                draws.iter().copied().find(|draw| draw.case.grid == live.case.grid),
            );
            frames.entry(frame.solver()).or_default().push(frame);
        }
    }
    frames
}

/// The largest grids of each solver.
pub fn largest(records: Records) -> Vec<Largest> {
    let grid = |frames: &[Frame], rate| {
        let fitting = frames.iter().filter(|frame| frame.fits(rate)).map(|frame| &frame.live.case);
        fitting.max_by_key(|case| case.cells()).map(|case| case.grid.clone())
    };
    frames(records)
        .into_iter()
        .map(|(solver, own)| (solver, RATES.map(|rate| grid(&own, rate))))
        .collect()
}
