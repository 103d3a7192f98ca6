//! A backend over the frames of a scene.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Case, Code, Stage};
use crate::statistics::{least_seconds, mean, noise};

/// A case, frame by frame.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// What ran.
    pub case: Case,
    /// How it ended.
    pub status: Status,
    /// The method that did the work, if the backend delegated to another.
    pub delegate: Option<String>,
    /// The measured frames, up to any that failed. They ran on the tuned code.
    pub frames: Vec<Frame>,
    /// Timed repetitions of some of those frames.
    pub samples: Vec<Sample>,
    /// The most bytes that the backend held at once, with its set-up and its guess's history, on
    /// each implementation that was timed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub peak_bytes: Vec<(Code, u64)>,
}

/// How a measurement ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// It ran to its end.
    Completed,
    /// The simulation blew up in this frame.
    Unstable(usize),
    /// The backend did not apply, broke down, was missing, panicked or ran out of time.
    Failed(String),
}

impl Status {
    /// Why it did not run to its end, if it did not.
    pub fn flaw(&self) -> Option<String> {
        match self {
            Self::Completed => None,
            Self::Unstable(frame) => Some(format!("unstable at frame {frame}")),
            Self::Failed(reason) => Some(format!("failed: {reason}")),
        }
    }
}

/// The iterations and the remaining errors of one frame's solve.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    /// Iterations taken.
    pub iterations: usize,
    /// Why it stopped, as `solve` reports it.
    pub stop: String,
    /// ‖b − A x‖₂ / ‖b‖₂, recomputed in f64.
    pub relative_residual: f32,
    /// The root mean square of the divergence after the projection, in 1 / s.
    pub divergence: f32,
    /// The root mean square of the velocity's difference from the exactly solved run, in box
    /// units a second.
    pub distance: f32,
    /// In a trace: the share of the norm of b that was dropped to give it a solution.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dropped_share: Option<f32>,
}

/// One frame, timed several times from the same state, with no residual checks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// Which code ran.
    pub implementation: Code,
    /// The index in [`Run::frames`].
    pub frame: usize,
    /// The iterations timed: the frame's, but at least one, and within the limit on work.
    pub iterations: usize,
    /// Each repetition of each stage.
    pub nanoseconds: BTreeMap<Stage, Vec<u64>>,
}

impl Sample {
    /// The [`noise`] of the rounds in which some frames were solved.
    pub(crate) fn noise<'a>(samples: impl Iterator<Item = &'a Self>) -> f64 {
        let mut rounds = Vec::new();
        for times in
            samples.flat_map(|own| Stage::SOLVE.iter().flat_map(|s| own.nanoseconds.get(s)))
        {
            rounds.resize(rounds.len().max(times.len()), 0.0);
            rounds.iter_mut().zip(times).for_each(|(round, &time)| *round += time as f64);
        }
        noise(rounds)
    }

    /// The time of a stage.
    fn seconds(&self, stage: Stage) -> f64 {
        let repetitions = self.nanoseconds.get(&stage);
        repetitions.map_or(0.0, |times| least_seconds(times))
    }
}

impl Run {
    pub(crate) fn new(case: &Case, status: Status) -> Self {
        let (frames, samples, peak_bytes) = Default::default();
        Self { case: case.clone(), status, delegate: None, frames, samples, peak_bytes }
    }

    /// The frames that stopped short of the case's tolerance.
    pub fn missed(&self) -> usize {
        let missed = self.frames.iter().filter(|frame| frame.stop != "converged");
        self.case.tolerance.map_or(0, |_| missed.count())
    }

    /// Why its figures do not describe the whole case, if they do not.
    pub fn flaw(&self) -> Option<String> {
        self.status.flaw().or_else(|| {
            let first = self.frames.iter().find(|frame| frame.stop != "converged")?;
            let (missed, all) = (self.missed(), self.frames.len());
            (missed > 0).then(|| format!("{} in {missed} of {all} frames", first.stop))
        })
    }

    /// The mean of something over the frames.
    pub fn mean(&self, of: impl Fn(&Frame) -> f64) -> f64 {
        mean(self.frames.iter().map(of))
    }

    /// The mean iterations a frame.
    pub fn iterations(&self) -> f64 {
        self.mean(|frame| frame.iterations as f64)
    }

    fn samples_of(&self, code: Code) -> impl Iterator<Item = &Sample> {
        self.samples.iter().filter(move |sample| sample.implementation == code)
    }

    /// The time of one iteration. NaN if this code was not timed.
    pub fn seconds_per_iteration(&self, code: Code) -> f64 {
        let seconds = self.samples_of(code).map(|sample| sample.seconds(Stage::Iterations));
        let iterations = self.samples_of(code).map(|sample| sample.iterations.max(1) as f64);
        seconds.sum::<f64>() / iterations.sum::<f64>()
    }

    /// The time of some stages in each frame. A frame that was not timed takes the mean of those
    /// that were, with its own number of iterations. NaN if this code was not timed.
    pub fn seconds_by_frame(&self, code: Code, stages: &[Stage]) -> Vec<f64> {
        let mut seconds = vec![0.0; self.frames.len()];
        for &stage in stages {
            let units = |iterations: usize| if stage == Stage::Iterations { iterations } else { 1 };
            let usual = match stage {
                Stage::Iterations => self.seconds_per_iteration(code),
                _ => mean(self.samples_of(code).map(|sample| sample.seconds(stage))),
            };
            for (number, (frame, seconds)) in self.frames.iter().zip(&mut seconds).enumerate() {
                let own = self.samples_of(code).find(|sample| sample.frame == number);
                let each = own.map(|own| own.seconds(stage) / units(own.iterations.max(1)) as f64);
                *seconds += each.unwrap_or(usual) * units(frame.iterations) as f64;
            }
        }
        seconds
    }

    /// How unsteady the repetitions of its solves were: see [`noise`].
    pub fn noise(&self, code: Code) -> f64 {
        Sample::noise(self.samples_of(code))
    }

    /// The mean time of some stages a frame.
    pub fn seconds(&self, code: Code, stages: &[Stage]) -> f64 {
        mean(self.seconds_by_frame(code, stages))
    }
}
