//! The figures of the claims.

use eddylab_formats::format;
use eddylab_lab::paper::{DAMPED_JACOBI, HEADLINE, METHOD, experiment};
use eddylab_lab::record::{Code, Records, Run, Stage};

use super::{Evidence, GAUSS_SEIDEL, JACOBI, SAVING, SPEEDUP};
use crate::figures::{Axis, Bar, Bars, Body, Figure, Lines, Mark, Scale, Series};
use crate::group::{Group, groups, solve_time};
use crate::plots::{self, ITERATIONS, SOLVE_TIME};
use crate::words::seeds;

/// A claim's tuned figures against the tolerance, for baselines that each have a label.
fn by_tolerance(evidence: &Evidence, id: &str, baselines: &[(&str, &str)], y: Axis) -> Lines {
    let series = |&(baseline, label): &(&str, &str)| {
        let marks = evidence.entries(id, baseline, Code::Tuned).map(|own| Mark {
            interval: own.interval,
            flaw: own.note.clone(),
            ..Mark::at(own.tolerance, own.measured.unwrap_or(f64::NAN))
        });
        Series::sorted(baseline, marks.collect()).labelled(label)
    };
    Lines {
        x: Axis::new("tolerance", Scale::Log),
        y,
        series: baselines.iter().map(series).collect(),
    }
}

impl Evidence<'_> {
    /// A figure of the runs that decide the verdicts.
    fn figure(&self, [name, title, caption]: [&str; 3], body: impl Into<Body>) -> Figure {
        let figure = Figure::new(name, title, format!("{caption} {}", self.setting()), body);
        figure.with_seeds(seeds(self.groups.iter().map(|own| own.runs.len())))
    }

    fn setting(&self) -> String {
        let case = self.groups[0].case;
        format!("{} frames at {}, in closed loop.", case.frames, format::grid(&case.grid))
    }

    fn of_backends<'a>(
        &'a self,
        backends: &'a [&str],
    ) -> impl Iterator<Item = &'a Group<'a>> + Clone {
        backends
            .iter()
            .flat_map(|name| self.groups.iter().filter(move |own| own.case.backend == *name))
    }
}

pub(super) fn claims(evidence: &Evidence) -> Figure {
    let labelled = |[cold, warm]: [&'static str; 2]| {
        [(cold, "baseline from zero"), (warm, "from the last pressure")]
    };
    let speed = Axis::new("speed-up over Jacobi", Scale::Log).with_rule(4.0, "the paper's 4×");
    let saving =
        Axis::new("iterations saved (%)", Scale::Linear).with_rule(20.0, "the paper's 20%");
    let plots = vec![
        by_tolerance(evidence, SPEEDUP, &labelled(JACOBI), speed),
        by_tolerance(evidence, SAVING, &labelled(GAUSS_SEIDEL), saving),
    ];
    let caption = "Gauss-Seidel from the advected pressure: its speed-up over Jacobi on tuned code, and the iterations that it saves over Gauss-Seidel.";
    evidence.figure(["claims", "The two main claims", caption], Body::Lines(plots))
}

pub(super) fn time_by_tolerance(evidence: &Evidence) -> Figure {
    let words = [
        "time-by-tolerance",
        "The time of a solve",
        &format!("On tuned code. {}", evidence.setting()),
    ];
    let backends = [&JACOBI[..], &GAUSS_SEIDEL, &[METHOD]].concat();
    plots::along(
        words,
        evidence.of_backends(&backends),
        "tolerance",
        Axis::new(SOLVE_TIME, Scale::Log),
        solve_time(Code::Tuned),
    )
}

pub(super) fn iterations_by_tolerance(evidence: &Evidence) -> Figure {
    let words = ["iterations-by-tolerance", "The iterations of Gauss-Seidel", &evidence.setting()];
    let backends = [&GAUSS_SEIDEL[..], &[METHOD]].concat();
    plots::along(
        words,
        evidence.of_backends(&backends),
        "tolerance",
        Axis::new(ITERATIONS, Scale::Log),
        Run::iterations,
    )
}

pub(super) fn jacobi_ratio(evidence: &Evidence) -> Figure {
    let baselines = [
        (JACOBI[0], "both from zero"),
        (JACOBI[1], "both from the last pressure"),
        (DAMPED_JACOBI, "from zero, Jacobi damped"),
    ];
    let y = Axis::new("ratio of iterations", Scale::Log).with_rule(3.0, "the paper's 3×");
    let words = ["jacobi-over-gauss-seidel", "Jacobi's iterations over Gauss-Seidel's", ""];
    evidence.figure(words, by_tolerance(evidence, "jacobi-3x", &baselines, y))
}

/// A bar for each backend on each code.
fn bars(
    evidence: &Evidence,
    backends: &[&str],
    bar: impl Fn(&Group, Code, String) -> Bar,
) -> Vec<Bar> {
    let groups =
        || evidence.of_backends(backends).filter(|own| own.case.tolerance == Some(HEADLINE));
    let each = [Code::Plain, Code::Tuned]
        .into_iter()
        .flat_map(|code| groups().map(move |own| (own, code)));
    each.map(|(own, code)| bar(own, code, format!("{}, {}", own.case.backend, code.name())))
        .collect()
}

pub(super) fn sweep_times(evidence: &Evidence) -> Figure {
    let bars = bars(evidence, &[JACOBI[0], GAUSS_SEIDEL[0]], |group, code, label| {
        let (seconds, whisker) = group.estimate(|run| run.seconds_per_iteration(code));
        Bar { label, seconds: vec![seconds], whisker }
    });
    let absolute = Some((Axis::new("time of a sweep (µs)", Scale::Linear), 1e6));
    evidence.figure(
        ["time-of-a-sweep", "The time of a sweep", ""],
        Body::Bars(Bars { parts: vec!["sweep"], bars, absolute }),
    )
}

pub(super) fn time_by_stage(evidence: &Evidence) -> Figure {
    let parts: [(&str, &[Stage]); 6] = [
        ("advection", &[Stage::Advection]),
        ("forces", &[Stage::Forces, Stage::Obstacles]),
        ("divergence", &[Stage::Divergence]),
        ("gradient", &[Stage::Gradient]),
        ("guess", &[Stage::Guess]),
        ("solve", &[Stage::SetUp, Stage::Load, Stage::Iterations]),
    ];
    let bars = bars(evidence, &[GAUSS_SEIDEL[0], GAUSS_SEIDEL[1], METHOD], |group, code, label| {
        let seconds = parts.map(|part| group.estimate(|run| run.seconds(code, part.1)).0);
        Bar { label, seconds: seconds.into(), whisker: None }
    });
    let caption = format!(
        "To a relative residual of {HEADLINE}, with the time of the whole frame above each bar."
    );
    let body = Body::Bars(Bars { parts: parts.map(|part| part.0).into(), bars, absolute: None });
    evidence.figure(["time-by-stage", "Time by stage", &caption], body)
}

const WHOLE_FRAME: &str = "time of the whole frame (ms)";

fn whole_frame() -> Vec<Stage> {
    [Stage::SOLVE, Stage::FLOW].concat()
}

fn caption() -> String {
    format!("To a relative residual of {HEADLINE}, in closed loop, on tuned code.")
}

pub(super) fn time_by_frame(records: Records) -> Option<Figure> {
    let runs = Some(records.runs(experiment::FRAMES)).filter(|runs| !runs.is_empty())?;
    let times = |run: &Run| {
        run.seconds_by_frame(Code::Tuned, &whole_frame()).iter().map(|own| 1e3 * own).collect()
    };
    Some(
        plots::by_frame(
            ["time-by-frame", "Time frame by frame", &caption()],
            runs,
            WHOLE_FRAME,
            times,
        )
        .folded(),
    )
}

pub(super) fn by_grid(records: Records) -> Vec<Figure> {
    let groups = groups(records.runs(experiment::GRIDS));
    if groups.is_empty() {
        return Vec::new();
    }
    let caption =
        caption() + " A run that stopped short would have cost more than its marker shows.";
    let time = Axis::new(WHOLE_FRAME, Scale::Log).with_rule(1e3 / 30.0, "30 frames a second");
    let words = ["frame-time-by-grid", "The time of a frame against grid size", &caption];
    let counts = ["iterations-by-grid", "Iterations against grid size", &caption];
    vec![
        plots::along(words, &groups, "grid", time, |run: &Run| {
            1e3 * run.seconds(Code::Tuned, &whole_frame())
        }),
        plots::along(counts, &groups, "grid", Axis::new(ITERATIONS, Scale::Log), Run::iterations)
            .folded(),
    ]
}
