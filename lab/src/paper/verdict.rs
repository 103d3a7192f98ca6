//! From an interval to a verdict.

use serde::{Deserialize, Serialize};

use crate::statistics::Estimate;

/// The rules in words, for the report. They were fixed before anything was measured.
pub const RULES: [&str; 9] = [
    "Closed-loop runs in f64, or in a browser f32, decide the verdicts. Iterations are counted on the tuned code, \
     whose iterates are the plain code's up to rounding. Times are judged on both.",
    "Each figure is a geometric mean over seeded variations of the scene, with a 95% Student \
     interval over the seeds. Ratios pair the runs of one seed.",
    "\"About\" means within 25% of the claimed effect. Beyond that in the paper's favour is \
     \"exceeded\", and against it is \"fails\".",
    "An interval that straddles a line is \"inconclusive\". So is a comparison in which a run \
     was unstable or missed its tolerance.",
    "The paper does not say whether its baselines start from zero or from the last pressure, so \
     both are judged.",
    "PCG is rougher if, after the time of 16 Gauss-Seidel sweeps from zero, a larger share of \
     its error lies in the upper half of the frequencies than the baseline's does.",
    "PCG's frame time varies if its 99th percentile is at least 1.25 times its median. A warm \
     start does not help it if it still needs at least 0.75 of the iterations.",
    "The solve is the bottleneck if it takes longer than any other stage. Real time counts the \
     simulation on this machine, without drawing.",
    "Blending is cheaper if ray marching takes at least as long to upload and draw the same \
     picture, from the same samples of the same smoke.",
];

/// What the measurements say of a claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The whole interval agrees with the claim.
    Holds,
    /// The whole interval is better than claimed.
    Exceeded,
    /// The whole interval is worse than claimed.
    Fails,
    /// The interval contains a threshold, or there is no interval.
    Inconclusive,
}

impl Verdict {
    /// As in `claims.json`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::Exceeded => "exceeded",
            Self::Fails => "fails",
            Self::Inconclusive => "inconclusive",
        }
    }
}

/// What "about" allows, as a share of the claimed effect.
pub(super) const MARGIN: f64 = 0.25;

#[derive(Debug, Clone, Copy)]
pub(super) enum Rule {
    /// Within 25% of this value, where higher is better.
    About(f64),
    /// Within 25% of this value, where lower is better.
    CostsAbout(f64),
    AtLeast(f64),
}

impl Rule {
    pub fn verdict(self, estimate: Estimate) -> Verdict {
        let zone = |value: f64| match self {
            Self::About(figure) if value < (1.0 - MARGIN) * figure => Verdict::Fails,
            Self::About(figure) if value > (1.0 + MARGIN) * figure => Verdict::Exceeded,
            Self::CostsAbout(figure) if value < (1.0 - MARGIN) * figure => Verdict::Exceeded,
            Self::CostsAbout(figure) if value > (1.0 + MARGIN) * figure => Verdict::Fails,
            Self::AtLeast(figure) if value < figure => Verdict::Fails,
            _ => Verdict::Holds,
        };
        match estimate.interval.map(|ends| ends.map(zone)) {
            Some([low, high]) if low == high => low,
            _ => Verdict::Inconclusive,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_needs_the_whole_interval_on_one_side_of_every_line() {
        let judge = |rule: Rule, interval| rule.verdict(Estimate { value: 0.0, interval });
        for (rule, ends, verdict) in [
            (Rule::About(4.0), [3.1, 4.9], Verdict::Holds),
            (Rule::About(4.0), [5.1, 9.0], Verdict::Exceeded),
            (Rule::About(4.0), [1.0, 2.9], Verdict::Fails),
            (Rule::About(4.0), [2.9, 3.1], Verdict::Inconclusive),
            (Rule::About(4.0), [2.0, 6.0], Verdict::Inconclusive),
            (Rule::CostsAbout(1.0), [1.3, 2.0], Verdict::Fails),
            (Rule::CostsAbout(1.0), [0.5, 0.7], Verdict::Exceeded),
            (Rule::AtLeast(3.0), [3.0, 90.0], Verdict::Holds),
            (Rule::AtLeast(3.0), [2.0, 2.1], Verdict::Fails),
        ] {
            assert_eq!(judge(rule, Some(ends)), verdict, "{rule:?} {ends:?}");
        }
        assert_eq!(judge(Rule::AtLeast(0.0), None), Verdict::Inconclusive);
    }
}
