//! Cases that are measured together, and how they are timed.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::record::{Case, Code};

/// How cases are timed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Timing {
    /// The implementations to time. If it is empty, nothing is timed.
    pub implementations: Vec<Code>,
    /// The frames to time, spread evenly over the run. Large grids get fewer, to save memory.
    pub frames: usize,
    /// The fewest repetitions, after a warm-up.
    pub rounds: usize,
    /// More rounds follow until every case's [`noise`](crate::statistics::noise) is this low.
    pub tightness: f64,
    /// No extra round starts after this many seconds. It also ends an unpaced real-time loop,
    /// unless it is zero.
    pub seconds: f64,
    /// The most cells × iterations to time in one frame. The rest is scaled up from those.
    pub work: Option<usize>,
    /// The most seconds that a case waits after its untimed pass, to be timed together with others
    /// and then recorded. It bounds what an interruption loses.
    pub checkpoint: f64,
    /// A case that takes longer than this many seconds fails.
    pub timeout: Option<f64>,
    /// The frames a second at which a real-time loop is paced.
    pub rate: Option<f64>,
    /// For a coarse clock: work is repeated until it has taken this many seconds.
    pub shortest: f64,
    /// The cases have been shrunk to a smoke test.
    pub trial: bool,
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            implementations: vec![Code::Tuned],
            frames: 6,
            rounds: 5,
            tightness: 0.02,
            seconds: 0.0,
            work: Some(4_000_000),
            checkpoint: 30.0,
            timeout: None,
            rate: None,
            shortest: 0.0,
            trial: false,
        }
    }
}

/// What to measure of each case in a [`Batch`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Run,
    Curve,
    Pressure,
    Still,
    Pass,
    Motion,
    Live,
    Draw,
    Study,
}

impl Kind {
    /// Each with its name.
    pub const ALL: [(&str, Self); 9] = [
        ("run", Self::Run),
        ("curve", Self::Curve),
        ("pressure", Self::Pressure),
        ("still", Self::Still),
        ("pass", Self::Pass),
        ("motion", Self::Motion),
        ("live", Self::Live),
        ("draw", Self::Draw),
        ("study", Self::Study),
    ];

    /// As in experiment files and records.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }
}

/// Cases that are measured together. They share the scene, grid, seed, lead-in, precision,
/// particles and time step.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    /// The name under which its records are filed.
    pub experiment: String,
    /// What to measure.
    pub kind: Kind,
    /// How to time it.
    pub timing: Timing,
    /// The cases, each with its index in the plan. Never empty.
    pub(crate) cases: Vec<(usize, Case)>,
}

impl Batch {
    /// Sorts cases into batches, in the order in which they come.
    pub fn of(
        experiment: &str,
        kind: Kind,
        timing: &Timing,
        cases: impl IntoIterator<Item = Case>,
    ) -> Vec<Self> {
        let mut sets: IndexMap<_, Vec<(usize, Case)>> = IndexMap::new();
        for (place, c) in cases.into_iter().enumerate() {
            // Cases that each run their own flow share a batch even if their schemes differ.
            let has_own_flow = matches!(kind, Kind::Run | Kind::Live | Kind::Still);
            let scheme = |name: &Option<String>| {
                name.clone().map(|name| if has_own_flow { String::new() } else { name })
            };
            // Every other field separates batches, so a new axis is never pooled by mistake.
            let (advection, transfer, any) =
                (scheme(&c.advection), scheme(&c.transfer), Case::default());
            let Case {
                backend,
                protocol,
                threads,
                frames,
                tolerance,
                atol,
                max_divergence,
                cap,
                screen,
                ..
            } = any;
            let key = format!(
                "{:?}",
                Case {
                    backend,
                    protocol,
                    threads,
                    frames,
                    tolerance,
                    atol,
                    max_divergence,
                    cap,
                    screen,
                    advection,
                    transfer,
                    ..c.clone()
                }
            );
            sets.entry(key).or_default().push((place, c));
        }
        let batch =
            |cases| Self { experiment: experiment.to_owned(), kind, timing: timing.clone(), cases };
        sets.into_values().map(batch).collect()
    }

    /// Its cases.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = &Case> + Clone {
        self.cases.iter().map(|entry| &entry.1)
    }

    /// The indices of its cases in the plan.
    pub fn places(&self) -> impl Iterator<Item = usize> {
        self.cases.iter().map(|entry| entry.0)
    }

    /// The first case, from which to read the settings that all share.
    pub fn first(&self) -> &Case {
        &self.cases[0].1
    }

    /// Whether it times CPU work, and so is measured once on each kind of core.
    pub fn is_cpu_timed(&self) -> bool {
        match self.kind {
            Kind::Run => !self.timing.implementations.is_empty(),
            kind => matches!(kind, Kind::Curve | Kind::Pass | Kind::Live | Kind::Study),
        }
    }

    /// How many records each case gives, on a machine with `cores` kinds of core.
    pub fn records_each(&self, cores: usize) -> usize {
        let codes =
            if self.kind == Kind::Curve { self.timing.implementations.len().max(1) } else { 1 };
        codes * if self.is_cpu_timed() { cores } else { 1 }
    }
}
