//! Each claim, as a function of the records.

use serde::{Deserialize, Serialize};

use super::verdict::{MARGIN, Rule};
use super::{
    DAMPED_JACOBI, EARLY_SWEEPS, HEADLINE, METHOD, TOLERANCES, Verdict, experiment, rendering,
};
use crate::record::{Code, Curve, Record, Records, Run, Stage};
use crate::statistics::{Estimate, median, quantile};

/// The id of each claim, and what the paper says.
pub const CLAIMS: [(&str, &str); 8] = [
    ("speedup-4x", "Gauss-Seidel from the advected pressure is about 4× as fast as Jacobi"),
    ("saving-20-percent", "It needs about 20% fewer iterations than plain Gauss-Seidel"),
    ("jacobi-3x", "Jacobi needs at least 3× the iterations of Gauss-Seidel"),
    ("equal-sweep-cost", "A Gauss-Seidel sweep costs about as much as a Jacobi sweep"),
    ("pcg-rougher", "PCG is rough if stopped early, uneven in time, and gains little warm"),
    ("pressure-bottleneck", "The pressure solve is the largest part of a frame"),
    ("real-time", "64² runs at 30 frames a second"),
    (rendering::ID, "Blending 2D textures is cheaper than ray marching"),
];

/// One claim against one baseline: an entry of `claims.json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    /// One of the [`CLAIMS`].
    pub id: String,
    /// The quantity that was measured.
    pub measure: String,
    /// What it is compared with.
    pub baseline: String,
    /// The baseline is at a disadvantage: it starts from zero while the paper's method reuses the
    /// last pressure.
    pub weak_baseline: bool,
    /// The relative residual that the solves ran to.
    pub tolerance: f64,
    /// The code that was timed or counted.
    pub implementation: Code,
    /// The figure is made of times, and so depends on the machine.
    pub timed: bool,
    /// The time is a software renderer's, and says nothing of a GPU.
    #[serde(default)]
    pub software_rendered: bool,
    /// Other programs disturbed some of the timings behind it.
    #[serde(default)]
    pub disturbed: bool,
    /// The unit of `paper`, `measured` and `interval`: `×`, `%` or `fps`.
    pub unit: String,
    /// The paper's value, or the rule's threshold where the paper gives none.
    pub paper: f64,
    /// `None` if the runs give no figure.
    pub measured: Option<f64>,
    /// The 95% confidence interval of `measured`.
    pub interval: Option<[f64; 2]>,
    /// By the [`RULES`](super::RULES).
    pub verdict: Verdict,
    /// What went wrong, if something made the verdict inconclusive.
    pub note: Option<String>,
}

impl Claim {
    /// Whether the whole interval reaches the paper's figure, or for "about" comes within the rule's
    /// margin of it. That may be so where it is not certain whether the claim is also exceeded.
    pub fn is_reached(&self) -> bool {
        let is_near = self.interval.is_some_and(|[low, _]| low >= (1.0 - MARGIN) * self.paper);
        matches!(self.verdict, Verdict::Holds | Verdict::Exceeded)
            || MAIN_CLAIMS.contains(&&*self.id) && is_near
    }
}

/// The claims about the paper's warm start.
const MAIN_CLAIMS: [&str; 2] = ["speedup-4x", "saving-20-percent"];

/// One figure for each seed, or why there is none.
type Figures = Result<Vec<f64>, String>;

/// The runs at one tolerance.
struct RunsAtTolerance<'a> {
    runs: Vec<&'a Run>,
    curves: &'a [&'a Curve],
    tolerance: f64,
    claims: Vec<Claim>,
}

/// Every claim against every baseline, at each of the [`TOLERANCES`] that was run. The claim on
/// rendering needs no solve, and is listed at the headline tolerance alone.
pub fn judge(records: Records) -> Vec<Claim> {
    let curves = records.curves(experiment::EARLY);
    let at = |tolerance: f64| {
        let mut runs = records.runs(experiment::CLAIMS);
        runs.retain(|run| run.case.tolerance == Some(tolerance));
        let mut judged = RunsAtTolerance { runs, curves: &curves, tolerance, claims: Vec::new() };
        judged.judge_iterations();
        [Code::Plain, Code::Tuned].into_iter().for_each(|code| judged.judge_times(code));
        judged.claims
    };
    let runs = records.runs(experiment::CLAIMS);
    let was_run =
        |&own: &f64| own == HEADLINE || runs.iter().any(|run| run.case.tolerance == Some(own));
    let mut claims: Vec<Claim> = TOLERANCES.into_iter().filter(was_run).flat_map(at).collect();
    claims.push(rendering::judge(records));
    let disturbed = Vec::from_iter(records.0.iter().filter(|record| record.is_disturbed()));
    for claim in claims.iter_mut().filter(|claim| claim.timed) {
        claim.disturbed = disturbed.iter().any(|record| rests_on(claim, record));
    }
    claims.sort_by_key(|claim| CLAIMS.iter().position(|(id, _)| *id == claim.id).unwrap_or(0));
    claims
}

/// Whether a claim's timings depend on this record.
fn rests_on(claim: &Claim, record: &Record) -> bool {
    match (&*record.experiment, &*claim.id) {
        (name, rendering::ID) => name == experiment::RENDERING,
        (experiment::EARLY, id) => id == "pcg-rougher",
        (experiment::CLAIMS, _) => record.measurement.case().tolerance == Some(claim.tolerance),
        _ => false,
    }
}

/// What a claim's verdicts at the headline tolerance come to, in a few words.
pub fn summary(claims: &[Claim], id: &str) -> String {
    let is_disturbed =
        claims.iter().any(|own| own.id == id && own.tolerance == HEADLINE && own.disturbed);
    format!("{}{}", combined(claims, id), if is_disturbed { ", on disturbed timings" } else { "" })
}

fn combined(claims: &[Claim], id: &str) -> &'static str {
    let own = || claims.iter().filter(|claim| claim.id == id && claim.tolerance == HEADLINE);
    let fair = || own().filter(|claim| !claim.weak_baseline);
    let stands = |claim: &Claim| matches!(claim.verdict, Verdict::Holds | Verdict::Exceeded);
    let fails = |claim: &Claim| claim.verdict == Verdict::Fails;
    let only_on = |code: Code| {
        fair().all(|claim| {
            if claim.implementation == code { stands(claim) } else { claim.timed && fails(claim) }
        })
    };
    let in_software = own().any(|claim| claim.software_rendered);
    match (fair().any(stands), fair().any(fails)) {
        (true, _) if in_software => "holds when software-rendered",
        (_, true) if in_software => "fails when software-rendered",
        (true, false) if fair().all(|claim| claim.verdict == Verdict::Exceeded) => "exceeded",
        (true, false) if fair().all(stands) => "holds",
        (true, true) if only_on(Code::Plain) => "only on plain code",
        (true, true) if only_on(Code::Tuned) => "only on tuned code",
        (true, _) if fair().all(|claim| stands(claim) == (claim.baseline == DAMPED_JACOBI)) => {
            "holds with damping"
        }
        (true, _) => "holds in part",
        (false, _) if own().any(stands) && fair().all(fails) => "only against a weak baseline",
        (false, _) if own().any(stands) => "confirmed only against a weak baseline",
        (false, true) if fair().all(fails) => "fails",
        (false, true) => "fails in part",
        (false, false) => "inconclusive",
    }
}

impl RunsAtTolerance<'_> {
    fn judge_iterations(&mut self) {
        for baseline in ["gauss-seidel", "gauss-seidel+previous"] {
            let shares = self.ratios(METHOD, baseline, Run::iterations);
            let what = ["saving-20-percent", "iterations saved", baseline, "%"];
            self.add(what, None, Rule::About(20.0), shares);
        }
        for (baseline, against) in [
            ("jacobi", "gauss-seidel"),
            ("jacobi+previous", "gauss-seidel+previous"),
            (DAMPED_JACOBI, "gauss-seidel"),
        ] {
            let ratios = self.ratios(baseline, against, Run::iterations);
            let measure = format!("its iterations over those of {against}");
            self.add(["jacobi-3x", &measure, baseline, "×"], None, Rule::AtLeast(3.0), ratios);
        }
        let ratios = self.ratios("pcg+advected", "pcg", Run::iterations);
        let what = ["pcg-rougher", "iterations from the advected pressure over cold", "pcg", "×"];
        self.add(what, None, Rule::AtLeast(0.75), ratios);
    }

    fn judge_times(&mut self, code: Code) {
        let timed = Some(code);
        for baseline in ["jacobi", "jacobi+previous", DAMPED_JACOBI] {
            let ratios = self.ratios(baseline, METHOD, |run| run.seconds(code, Stage::SOLVE));
            let what = ["speedup-4x", "speed of the solve", baseline, "×"];
            self.add(what, timed, Rule::About(4.0), ratios);
        }
        let ratios = self.ratios("gauss-seidel", "jacobi", |run| run.seconds_per_iteration(code));
        let what = ["equal-sweep-cost", "time of a sweep", "jacobi", "×"];
        self.add(what, timed, Rule::CostsAbout(1.0), ratios);
        for baseline in ["jacobi", "gauss-seidel"] {
            let what = ["pcg-rougher", "high-frequency share of PCG's error", baseline, "×"];
            self.add(what, timed, Rule::AtLeast(1.0), self.roughness(baseline, code));
        }
        let whole = [Stage::SOLVE, Stage::FLOW].concat();
        for backend in ["pcg", "pcg+advected"] {
            let spreads = self.each(backend, |run| {
                let seconds = run.seconds_by_frame(code, &whole);
                quantile(seconds.clone(), 0.99) / median(seconds)
            });
            let what = ["pcg-rougher", "99th-percentile frame time over the median", backend, "×"];
            self.add(what, timed, Rule::AtLeast(1.25), spreads);
        }
        let ratios = self.each(METHOD, |run| {
            let others = Stage::FLOW.iter().map(|&stage| run.seconds(code, &[stage]));
            run.seconds(code, Stage::SOLVE) / others.fold(f64::NAN, f64::max)
        });
        let what = ["pressure-bottleneck", "time of the solve", "the next largest stage", "×"];
        self.add(what, timed, Rule::AtLeast(1.0), ratios);
        let rates = self.each(METHOD, |run| 1.0 / run.seconds(code, &whole));
        let what = ["real-time", "frames simulated a second", "the clock", "fps"];
        self.add(what, timed, Rule::AtLeast(30.0), rates);
    }

    /// A figure of each of a backend's runs, by seed.
    fn each(&self, backend: &str, figure: impl Fn(&Run) -> f64) -> Figures {
        let mut runs: Vec<_> = self.runs.iter().filter(|run| run.case.backend == backend).collect();
        runs.sort_by_key(|run| run.case.seed);
        let of = |run: &&Run| {
            run.flaw().map_or(Ok(figure(run)), |flaw| Err(format!("{backend}: {flaw}")))
        };
        runs.into_iter().map(of).collect()
    }

    fn ratios(&self, top: &str, bottom: &str, figure: impl Fn(&Run) -> f64) -> Figures {
        let (tops, bottoms) = (self.each(top, &figure)?, self.each(bottom, &figure)?);
        if tops.len() != bottoms.len() {
            return Err(format!("{top} and {bottom} ran on different seeds"));
        }
        Ok(tops.iter().zip(bottoms).map(|(top, bottom)| top / bottom).collect())
    }

    fn roughness(&self, baseline: &str, code: Code) -> Figures {
        let is_clock =
            |curve: &&&Curve| curve.implementation == code && curve.case.backend == "gauss-seidel";
        let ratio = |sweeps: &&Curve| {
            let time = sweeps.points.iter().find(|point| point.iterations == EARLY_SWEEPS)?;
            let share = |backend: &str| {
                let is_wanted = |curve: &&&Curve| {
                    (&*curve.case.backend, curve.case.seed, curve.implementation)
                        == (backend, sweeps.case.seed, code)
                };
                self.curves.iter().find(is_wanted)?.within(time.seconds())?.high_frequency_share
            };
            Some(f64::from(share("pcg")?) / f64::from(share(baseline)?))
        };
        let ratios: Option<Vec<f64>> = self.curves.iter().filter(is_clock).map(ratio).collect();
        ratios.ok_or_else(|| "no error was left to measure".to_owned())
    }

    fn add(
        &mut self,
        [id, measure, baseline, unit]: [&str; 4],
        timed: Option<Code>,
        rule: Rule,
        figures: Figures,
    ) {
        let estimate = figures.and_then(|figures| {
            let estimate = Estimate::geometric(figures).ok_or("the runs give no figure")?;
            Ok(if unit == "%" { estimate.map(|share| 100.0 * (1.0 - share)) } else { estimate })
        });
        let (Rule::About(paper) | Rule::CostsAbout(paper) | Rule::AtLeast(paper)) = rule;
        let (note, estimate) = (estimate.clone().err(), estimate.ok());
        let is_warm = MAIN_CLAIMS.contains(&id);
        self.claims.push(Claim {
            id: id.to_owned(),
            measure: measure.to_owned(),
            baseline: baseline.to_owned(),
            weak_baseline: is_warm && !baseline.contains('+'),
            tolerance: self.tolerance,
            implementation: timed.unwrap_or(Code::Tuned),
            timed: timed.is_some(),
            software_rendered: false,
            disturbed: false,
            unit: unit.to_owned(),
            paper,
            measured: estimate.map(|estimate| estimate.value),
            interval: estimate.and_then(|estimate| estimate.interval),
            verdict: estimate.map_or(Verdict::Inconclusive, |estimate| rule.verdict(estimate)),
            note,
        });
    }
}
