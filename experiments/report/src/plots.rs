//! Plots of runs that several reports draw.

use eddylab_lab::record::{Frame, Run};

use super::group::{Group, Seeded, by_backend};
use super::words::seeds;
use crate::figures::{Axis, Figure, Lines, Mark, Scale, Series};

pub(super) const DIVERGENCE: &str = "divergence left (1/s)";
pub(super) const SOLVE_TIME: &str = "solve time a frame (ms)";
pub(super) const ITERATIONS: &str = "iterations a frame";

/// A figure with a logarithmic y axis.
pub(super) fn lines(
    [name, title, caption]: [&str; 3],
    x: (&str, Scale),
    y: &str,
    series: Vec<Series>,
) -> Figure {
    Figure::new(
        name,
        title,
        caption,
        Lines { x: Axis::new(x.0, x.1), y: Axis::new(y, Scale::Log), series },
    )
}

/// A line for each backend, along the axis of experiments that is called `x`.
pub(super) fn along<'a, R: Seeded + 'a>(
    words: [&str; 3],
    groups: impl IntoIterator<Item = &'a Group<'a, R>, IntoIter: Clone>,
    x: &str,
    y: Axis,
    figure: impl Fn(&R) -> f64,
) -> Figure {
    let x =
        eddylab_lab::experiment::axis(x).and_then(|own| own.plot.as_ref()).expect("it has numbers");
    let groups = groups.into_iter();
    let series = by_backend(groups.clone(), |group| {
        group.mark((x.value)(group.case).unwrap_or(f64::NAN), &figure)
    });
    let x = Axis::new(x.label, if x.is_doubling { Scale::Doubling } else { Scale::Log });
    Figure::new(words[0], words[1], words[2], Lines { x, y, series })
        .with_seeds(seeds(groups.map(|own| own.runs.len())))
}

/// Plots a value against the frame number. A frame that took no iterations leaves a gap.
pub(super) fn by_frame<'a>(
    words: [&str; 3],
    runs: impl IntoIterator<Item = &'a Run>,
    y: &str,
    figures: impl Fn(&Run) -> Vec<f64>,
) -> Figure {
    let series = |run: &Run| {
        let mark = |(number, (frame, y)): (usize, (&Frame, f64))| {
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
