//! A frame's time and remaining error, plotted against the cap, the guess, the grid and the frame.

use eddylab_lab::paper::{HEADLINE, METHOD, experiment};
use eddylab_lab::record::{Code, Protocol, Records, Run, Stage};
use maud::html;

use super::Section;
use super::group::{
    Group, by_backend, distance, divergence, group_by_key, groups, show, solve_time,
};
use crate::figures::{Axis, Bars, Body, Figure, Lines, Mark, Scale, Series};
use eddylab_formats::format;
use eddylab_formats::table::Table;

pub(super) const DIVERGENCE: &str = "divergence left (1/s)";
pub(super) const SOLVE_TIME: &str = "solve time a frame (ms)";
pub(super) const ITERATIONS: &str = "iterations a frame";

pub(super) fn lines(
    [name, title, caption]: [&str; 3],
    x: (&str, Scale),
    y: &str,
    series: Vec<Series>,
) -> Figure {
    let body = Body::Lines(Lines { x: Axis::new(x.0, x.1), y: Axis::new(y, Scale::Log), series });
    Figure::new(name, title, caption, body)
}

pub(super) fn by_cap<'a>(
    words: [&str; 3],
    groups: impl IntoIterator<Item = &'a Group<'a>>,
    y: &str,
    figure: impl Fn(&Run) -> f64,
) -> Figure {
    let series = by_backend(groups, |group| {
        group.mark(group.case.cap.map_or(f64::NAN, |cap| cap as f64), &figure)
    });
    lines(words, ("iteration cap", Scale::Doubling), y, series)
}

fn by_grid<'a>(
    words: [&str; 3],
    groups: impl IntoIterator<Item = &'a Group<'a>>,
    y: &str,
    figure: impl Fn(&Run) -> f64,
) -> Figure {
    lines(
        words,
        ("cells along a side", Scale::Doubling),
        y,
        by_backend(groups, |group| group.mark(group.case.side(), &figure)),
    )
}

/// Plots a value against the frame number. A frame that took no iterations leaves a gap.
pub(super) fn by_frame<'a>(
    words: [&str; 3],
    runs: impl IntoIterator<Item = &'a Run>,
    y: &str,
    figures: impl Fn(&Run) -> Vec<f64>,
) -> Figure {
    let series = |run: &Run| {
        let mark = |(number, (frame, y)): (usize, (&eddylab_lab::record::Frame, f64))| {
            let is_short = run.case.tolerance.is_some() && frame.stop != "converged";
            Mark { flaw: is_short.then(|| frame.stop.clone()), ..Mark::at(number as f64, y) }
        };
        let mut marks: Vec<Mark> =
            (run.case.lead_in..).zip(run.frames.iter().zip(figures(run))).map(mark).collect();
        if run.frames.len() < run.case.frames {
            marks.push(Mark {
                flaw: run.flaw(),
                ..Mark::at((run.case.lead_in + run.frames.len()) as f64, f64::NAN)
            });
        }
        Series::new(run.case.backend.clone(), marks)
    };
    lines(words, ("frame", Scale::Linear), y, runs.into_iter().map(series).collect())
}

pub(super) fn iterations_by_frame(run: &Run) -> Vec<f64> {
    run.frames.iter().map(|frame| frame.iterations as f64).collect()
}

pub(super) fn caps(records: Records) -> Section {
    let groups = groups(records.runs(experiment::CAPS));
    let caption = format!(
        "The root mean square over the box, averaged over {} frames in closed loop. \
         Anything below 10⁻⁶ is drawn there.",
        groups.first().map_or(0, |group| group.case.frames)
    );
    let mut figures = vec![
        by_cap(
            ["divergence-by-cap", "Error against the iteration cap: divergence", &caption],
            &groups,
            DIVERGENCE,
            divergence,
        ),
        by_cap(
            [
                "distance-by-cap",
                "Error against the iteration cap: distance from the exactly solved run",
                &caption,
            ],
            &groups,
            "velocity error (boxes/s)",
            distance,
        ),
    ];
    for figure in &mut figures {
        if let Body::Lines(lines) = &mut figure.body {
            lines.y = lines.y.clone().cut_off(1e-6);
        }
    }
    let text = html! { p {
        "A real-time loop takes a fixed number of iterations, and what they leave unsolved comes back in the next frame. \
         A run is unstable once its pressure is ten times the largest of the exactly solved run, \
         or its divergence is twice the total that the exact run has removed."
    } };
    Section::new("With a fixed number of iterations", text, figures)
}

pub(super) fn guesses(records: Records) -> Section {
    let (groups, mut table) = (
        groups(records.runs(experiment::PROTOCOLS)),
        Table::new(&["Backend", "Replay", "Closed loop"]),
    );
    for (backend, groups) in group_by_key(&groups, |group| group.case.backend.clone()) {
        let under = |protocol| match groups.iter().find(|group| group.case.protocol == protocol) {
            Some(group) => {
                group.flaw().unwrap_or_else(|| show(group.estimate(Run::iterations), ""))
            }
            None => format::NONE.to_owned(),
        };
        table.add([backend, under(Protocol::Replay), under(Protocol::ClosedLoop)]);
    }
    let text = html! {
        p {
            "Iterations a frame to " (HEADLINE) ". In replay every backend solves the systems of one exactly solved run, \
             so its guess is built from exact pressures, and looks better than it would in practice. In closed loop it drives its own simulation."
        }
        (table)
    };
    Section::new("Guesses, in replay and in closed loop", text, Vec::new())
        .exporting("guesses", table)
}

pub(super) fn frames(records: Records) -> Section {
    let (runs, grids) = (records.runs(experiment::FRAMES), groups(records.runs(experiment::GRIDS)));
    let caption =
        format!("To a relative residual of {HEADLINE}, in closed loop, on the tuned code.");
    let capped = format!(
        "{caption} A run that hit its cap on work would have cost more than its marker shows."
    );
    let whole = |run: &Run| {
        let seconds = run.seconds_by_frame(Code::Tuned, &[Stage::SOLVE, Stage::FLOW].concat());
        seconds.iter().map(|seconds| 1e3 * seconds).collect()
    };
    let figures = vec![
        by_grid(
            ["time-by-grid", "Time against grid size", &capped],
            &grids,
            SOLVE_TIME,
            solve_time(Code::Tuned),
        ),
        by_grid(
            ["iterations-by-grid", "Iterations against grid size", &capped],
            &grids,
            ITERATIONS,
            Run::iterations,
        ),
        by_frame(
            ["iterations-by-frame", "Iterations frame by frame", &caption],
            runs.iter().copied(),
            "iterations",
            iterations_by_frame,
        ),
        by_frame(
            ["time-by-frame", "Time frame by frame", &caption],
            runs.iter().copied(),
            "time of the whole frame (ms)",
            whole,
        ),
        stages(records),
    ];
    Section::new("What a frame costs", html! {}, figures)
}

fn stages(records: Records) -> Figure {
    let parts: [(&str, &[Stage]); 6] = [
        ("advection", &[Stage::Advection]),
        ("forces", &[Stage::Forces, Stage::Obstacles]),
        ("divergence", &[Stage::Divergence]),
        ("gradient", &[Stage::Gradient]),
        ("pressure guess", &[Stage::Guess]),
        ("pressure solve", &[Stage::SetUp, Stage::Load, Stage::Iterations]),
    ];
    let mut groups = groups(records.runs(experiment::CLAIMS));
    groups.retain(|group| {
        group.case.tolerance == Some(HEADLINE)
            && ["jacobi", "gauss-seidel", METHOD, "pcg"].contains(&&*group.case.backend)
    });
    let bar = |group: &Group, code: Code| {
        let seconds = parts.iter().map(|part| group.estimate(|run| run.seconds(code, part.1)).0);
        (format!("{}, {}", group.case.backend, code.name()), seconds.collect())
    };
    let bars = [Code::Plain, Code::Tuned]
        .into_iter()
        .flat_map(|code| groups.iter().map(move |group| bar(group, code)));
    let caption = format!(
        "To a relative residual of {HEADLINE}, with the time of the whole frame beside each bar."
    );
    let bars =
        Bars { parts: parts.map(|part| part.0).into(), bars: bars.collect(), absolute: None };
    Figure::new("time-by-stage", "Time by stage", caption, Body::Bars(bars))
}
