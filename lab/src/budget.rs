//! A frame's budget, from the records of real-time loops and of their render passes.

use indexmap::IndexMap;

use crate::experiment::{BUDGET, BUDGET_RENDERING};
use crate::record::{Draw, Live, Measurement, Record, Records, Stage, Status};
use crate::statistics::{mean, median, quantile};

/// The target frame rates, in frames per second.
pub const RATES: [f64; 2] = [30.0, 60.0];
/// What a frame is made of.
pub const PARTS: [&str; 6] = ["advection", "other stages", "pressure", "pixels", "upload", "draw"];

/// The frame times of one solver on one grid.
#[derive(Debug, Clone)]
pub struct Frame<'a> {
    /// The real-time loop that was timed.
    pub live: &'a Live,
    /// Its render pass.
    pub draw: Option<&'a Draw>,
    /// The core was throttled.
    pub is_throttled: bool,
    /// Other programs disturbed the loop or the pass.
    pub is_disturbed: bool,
    /// The median and the 99th percentile of each of the [`PARTS`], in seconds. NaN for one that
    /// was not timed.
    pub parts: [[f64; 2]; 6],
    /// The median and the 99th percentile of a whole frame, each as simulation plus render pass.
    /// NaN if there was a renderer, and it gave no time for this grid.
    pub total: [f64; 2],
}

/// A solver, and the largest grid that fits at each of the [`RATES`].
pub type Largest = (String, [Option<Vec<usize>>; 2]);

/// The rule by which a grid fits, as text to show beside a budget.
pub const RULE: &str = "A grid fits if its 99th-percentile frame time, and that of every smaller \
    grid, is within the budget. With under 100 frames or draws, that percentile is about the maximum, \
    and may be an underestimate.";

fn spread(seconds: Vec<f64>) -> [f64; 2] {
    [median(seconds.clone()), quantile(seconds, 0.99)]
}

/// Like [`spread`], for a clock that ticks every `step` seconds. The median of a few ticks is too
/// coarse, so the mean replaces it, as its rounding errors cancel. If every reading is zero, the
/// total counts as one tick.
fn coarse_spread(seconds: Vec<f64>, step: f64) -> [f64; 2] {
    let (usual, least) = (mean(seconds.iter().copied()), step / seconds.len() as f64);
    match spread(seconds) {
        [middle, slowest] if middle < 5.0 * step => [usual.max(least), slowest.max(step)],
        fine => fine,
    }
}

impl<'a> Frame<'a> {
    /// Drawing counts if any of the `draws` had a renderer.
    fn new(record: &Record, live: &'a Live, draws: &[(&Record, &'a Draw)]) -> Self {
        let part = |stage: &Stage| match stage {
            Stage::Advection => 0,
            Stage::Pixels => 3,
            _ => 1 + usize::from(Stage::SOLVE.contains(stage)),
        };
        let own = draws.iter().find(|own| own.1.case.grid == live.case.grid);
        let (draw, step) = (own.map(|own| own.1), record.provenance.clock_step.unwrap_or(0));
        let drawn = |times: fn(&Draw) -> &Vec<u64>| {
            spread(draw.into_iter().flat_map(times).map(|&time| time as f64 * 1e-9).collect())
        };
        let simulated = |seconds| coarse_spread(seconds, step as f64 * 1e-9);
        let parts = std::array::from_fn(|n| match n {
            4 => drawn(|draw| &draw.upload),
            5 => drawn(|draw| &draw.draw),
            _ if !live.nanoseconds.keys().any(|stage| part(stage) == n) => [f64::NAN; 2],
            _ => simulated(live.seconds(|stage| part(stage) == n)),
        });
        let pass = match draws.iter().any(|own| own.1.graphics.is_some()) {
            true => spread(draw.into_iter().flat_map(Draw::seconds).collect()),
            false => [0.0; 2],
        };
        let simulation = simulated(live.seconds(|_| true));
        Self {
            live,
            draw,
            is_throttled: record.conditions.as_ref().is_some_and(|own| own.throttled),
            is_disturbed: record.is_disturbed() || own.is_some_and(|own| own.0.is_disturbed()),
            parts,
            total: [0, 1].map(|n| simulation[n] + pass[n]),
        }
    }

    /// Caveats to show beside its times.
    pub fn notes(&self) -> Vec<String> {
        let few =
            |count: usize, things| (1..100).contains(&count).then(|| format!("{count} {things}"));
        let notes = [
            self.live.status.flaw().or(few(self.live.iterations.len(), "frames")),
            few(self.draw.map_or(0, |draw| draw.draw.len()), "draws"),
            (self.total[0].is_nan() && self.live.status == Status::Completed)
                .then(|| "drawing was not measured".to_owned()),
            self.is_throttled.then(|| "throttled".to_owned()),
            self.is_disturbed.then(|| "disturbed".to_owned()),
        ];
        notes.into_iter().flatten().collect()
    }

    /// A label of the backend and its iteration cap, such as `jacobi × 20`.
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
    let of = |experiment| records.0.iter().filter(move |record| record.experiment == experiment);
    let draws = of(BUDGET_RENDERING).filter_map(|&record| match &record.measurement {
        Measurement::Draw(draw) => Some((record, draw)),
        _ => None,
    });
    let (draws, mut frames) = (Vec::from_iter(draws), IndexMap::<_, Vec<_>>::new());
    for record in of(BUDGET) {
        if let Measurement::Live(live) = &record.measurement {
            let frame = Frame::new(record, live, &draws);
            frames.entry(frame.solver()).or_default().push(frame);
        }
    }
    frames
}

/// The largest grids of each solver, by the [`RULE`].
pub fn largest(records: Records) -> Vec<Largest> {
    let grid = |frames: &[Frame], rate| {
        let cells = |frame: &Frame| frame.live.case.cells();
        let first_miss = frames.iter().filter(|frame| !frame.fits(rate)).map(cells).min();
        let fitting = frames.iter().filter(|own| first_miss.is_none_or(|miss| cells(own) < miss));
        fitting.max_by_key(|frame| cells(frame)).map(|frame| frame.live.case.grid.clone())
    };
    frames(records)
        .into_iter()
        .map(|(solver, own)| (solver, RATES.map(|rate| grid(&own, rate))))
        .collect()
}

/// A sentence or two on whether the budget includes drawing, and on which renderer.
pub fn drawing(records: Records) -> String {
    let draws = records.draws(BUDGET_RENDERING);
    let failure = draws.iter().find_map(|draw| match &draw.status {
        Status::Failed(reason) => Some(reason),
        _ => None,
    });
    let drawn = draws.iter().find_map(|draw| Some((draw.case.screen?, draw.graphics.as_ref()?)));
    match (drawn, failure) {
        (Some(([width, height], graphics)), failure) => {
            let missing = failure.map(|reason| {
                format!(
                    " Some were not measured, and their grids do not count as fitting: {reason}."
                )
            });
            let missing = missing.unwrap_or_default();
            format!("Upload and draw fill {width}x{height} pixels, on {graphics}.{missing}")
        }
        (None, Some(reason)) => format!("Upload and draw are not counted: {reason}."),
        (None, None) => "Drawing is not counted.".to_owned(),
    }
}
