//! The regression check of `compare`: a verdict on each case of runs A (before) and B (after). A
//! case that cannot be checked does not pass.

use super::digest::{Digest, Measure};
use super::group::{Group, ValueWithInterval};

pub(super) const MEASURES: [&str; 4] = ["time", "iterations", "divergence", "memory"];
/// A divergence below this is rounding, and its ratio says nothing.
const ROUNDING: f64 = 1e-9;

/// The measures that may not get worse, and the relative increase that is tolerated.
pub struct Gate {
    pub measures: Vec<String>,
    pub threshold: f64,
    /// Cases that cannot be compared are skipped with a warning, and do not fail the check.
    pub allows_subset: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    /// The case completed in A, but in B it ends early or misses its tolerance on more frames.
    Broken,
    Regression,
    /// The case ended early in both runs.
    Failed,
    /// A measure that was asked for has no value.
    Unchecked,
    Mended,
    Unsure,
    Better,
    Same,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        ["BROKEN", "REGRESSION", "FAILED", "UNCHECKED", "mended", "unsure", "better", "same"]
            [self as usize]
    }
}

/// The ratio B/A for each of the [`MEASURES`].
pub(super) fn ratios([a, b]: [&Group<Digest>; 2]) -> [ValueWithInterval; 4] {
    MEASURES.map(|name| {
        let measure = Measure::named(name).expect("it is a measure");
        let floor = if measure == Measure::Divergence { ROUNDING } else { 0.0 };
        a.paired_ratio(b, |own| if own.get(measure) < floor { floor } else { own.get(measure) })
    })
}

impl Gate {
    pub(super) fn judge(&self, pair: [&Group<Digest>; 2]) -> Verdict {
        let ratios = ratios(pair);
        // One seed gives no interval, so the noise of its timed repetitions is used instead.
        let noise: f64 =
            pair.iter().map(|own| own.estimate(|own| own.get(Measure::Noise)).0.max(0.0)).sum();
        let ends = |n: usize| {
            let spread = if MEASURES[n] == "time" { noise } else { 0.0 };
            ratios[n].1.unwrap_or([-spread, spread].map(|side| ratios[n].0 * (1.0 + side)))
        };
        let missed = pair.map(|own| {
            own.runs.iter().map(|run| run.missed).sum::<usize>() as f64 / own.runs.len() as f64
        });
        // If B misses its tolerance, check divergence too: it could be faster by solving less.
        let is_asked = |&n: &usize| {
            self.measures.iter().any(|own| own == MEASURES[n])
                || MEASURES[n] == "divergence" && missed[1] > 0.0
        };
        let asked = || (0..MEASURES.len()).filter(is_asked);
        // Transfers and render passes have neither iterations nor divergence.
        let is_absent = |n: usize| ratios[n].0.is_nan();
        let is_unchecked = asked().all(is_absent)
            || asked().any(|n| is_absent(n) && ["time", "memory"].contains(&MEASURES[n]));
        let (most, beyond) =
            (1.0 + self.threshold, |is: &dyn Fn([f64; 2]) -> bool| asked().map(ends).any(is));
        match pair.map(Group::is_complete) {
            [true, false] => Verdict::Broken,
            [false, true] => Verdict::Mended,
            [false, false] => Verdict::Failed,
            _ if missed[1] > missed[0] => Verdict::Broken,
            _ if missed[0] > 0.0 && missed[1] == 0.0 => Verdict::Mended,
            _ if beyond(&|[low, _]| low > most) => Verdict::Regression,
            _ if is_unchecked => Verdict::Unchecked,
            _ if beyond(&|[_, high]| high > most) => Verdict::Unsure,
            _ if missed[1] == 0.0 && beyond(&|[_, high]| high < 1.0 / most) => Verdict::Better,
            _ => Verdict::Same,
        }
    }
}
