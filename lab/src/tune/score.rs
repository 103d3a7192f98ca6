//! The time and the remaining divergence of one configuration, and the cap that fills a budget.

use serde::{Deserialize, Serialize};

use crate::record::{Live, Precision, Records, ReportSpec, Stage, Status};
use crate::statistics::{mean, median, quantile};

/// A cap is chosen to use this share of the budget, so that unseen frames fit too.
const HEADROOM: f64 = 0.93;
const MOST_ITERATIONS: usize = 100_000;

/// What a search is for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Goal {
    /// The least divergence, in solves of which 99% take at most this many seconds, with their guess
    /// and any set-up.
    Budget(f64),
    /// The least median time, with a mean divergence of at most this, in 1 / s.
    Divergence(f64),
}

impl Goal {
    /// The one that a run's records state, if any.
    pub fn of(outline: &ReportSpec) -> Option<Self> {
        outline.budget.map(Self::Budget).or(outline.divergence.map(Self::Divergence))
    }

    /// That of a search, from its records.
    pub fn of_run(records: Records) -> Option<Self> {
        records.0.iter().find_map(|record| Self::of(record.outline.as_ref()?))
    }

    pub fn is_met_by(self, score: &Score) -> bool {
        match self {
            Self::Budget(seconds) => score.divergence.is_finite() && score.p99 <= seconds,
            Self::Divergence(most) => score.divergence <= most,
        }
    }

    /// The best of those that meet it.
    pub fn winner<'a>(self, scores: impl Iterator<Item = &'a Score> + Clone) -> Option<&'a Score> {
        let meeting = scores.filter(move |own| self.is_met_by(own));
        match self {
            Self::Budget(_) => Score::best(meeting),
            Self::Divergence(_) => meeting.min_by(|a, b| a.median.total_cmp(&b.median)),
        }
    }
}

/// How one configuration did, over one or more runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// The method with its guess.
    pub backend: String,
    /// As the user named it.
    pub device: String,
    pub precision: Precision,
    /// Whether the backend is the paper's method, in its form for that device.
    pub is_papers: bool,
    /// Iterations a frame.
    pub cap: usize,
    /// The median time of a solve.
    pub median: f64,
    /// Its 99th percentile.
    pub p99: f64,
    /// The mean divergence left, in 1 / s. Infinite if a run broke off.
    pub divergence: f64,
    /// The frames measured.
    pub frames: usize,
    /// The median time of a solve apart from its iterations, and the most iterations taken.
    overhead: f64,
    iterations: usize,
}

impl Score {
    /// Scores one or more runs of one configuration.
    pub fn of(lives: &[&Live]) -> Self {
        let seconds = |is_counted: fn(&Stage) -> bool| {
            lives.iter().flat_map(move |live| live.seconds(is_counted))
        };
        let solves = || seconds(|stage| Stage::SOLVE.contains(stage));
        let is_whole = lives.iter().all(|live| live.status == Status::Completed);
        let left = lives.iter().flat_map(|live| &live.divergence).map(|&own| f64::from(own));
        Self {
            backend: lives[0].case.backend.clone(),
            device: lives[0].case.device().to_owned(),
            precision: lives[0].case.precision,
            is_papers: lives[0].case.backend == super::papers_method(&lives[0].case),
            cap: lives[0].case.cap.unwrap_or(1),
            median: median(solves()),
            p99: quantile(solves(), 0.99),
            divergence: if is_whole { mean(left) } else { f64::INFINITY },
            frames: solves().count(),
            overhead: median(seconds(|stage| matches!(stage, Stage::SetUp | Stage::Guess))),
            iterations: lives
                .iter()
                .flat_map(|live| &live.iterations)
                .fold(1, |most, &own| own.max(most)),
        }
    }

    /// Iterations that a coarse clock did not see may have taken one of its steps.
    pub(super) fn no_faster_than(self, step: f64) -> Self {
        let median = if step > 0.0 { self.median.max(self.overhead + step) } else { self.median };
        Self { median, p99: self.p99.max(median), ..self }
    }

    /// Each configuration of an experiment, in the order in which they first come.
    pub fn all(records: Records, experiment: &str) -> Vec<Self> {
        let mut sets: indexmap::IndexMap<_, Vec<&Live>> = Default::default();
        for live in records.lives(experiment) {
            sets.entry((&live.case.backend, live.case.setting())).or_default().push(live);
        }
        sets.values().map(|lives| Self::of(lives)).collect()
    }

    /// The most accurate. Converged solves differ only by rounding, so the fastest of those within
    /// 10% of it is preferred.
    pub fn best<'a>(scores: impl Iterator<Item = &'a Self> + Clone) -> Option<&'a Self> {
        let least = scores.clone().map(|own| own.divergence).reduce(f64::min)?;
        scores
            .filter(|own| own.divergence <= 1.1 * least)
            .min_by(|a, b| a.median.total_cmp(&b.median))
    }

    /// Whether more iterations could help: it neither broke off nor stopped before its cap.
    pub(super) fn may_improve(&self) -> bool {
        self.divergence.is_finite() && self.iterations >= self.cap && self.cap < MOST_ITERATIONS
    }

    /// The cap at which a solve that now takes `seconds` would fill the budget. A method that
    /// stopped before its cap has converged, and gets no more.
    pub(super) fn cap_for(&self, seconds: f64, budget: f64) -> usize {
        let each = (seconds - self.overhead).max(1e-9) / self.iterations as f64;
        let most = if self.iterations < self.cap { self.iterations } else { MOST_ITERATIONS };
        (((HEADROOM * budget - self.overhead) / each) as usize).clamp(1, most)
    }
}
