//! The frame budget: simulation, upload and draw times against the deadlines of 30 and 60 Hz.

use eddylab_lab::budget::{Frame, Largest, PARTS, RATES, RULE, drawing, frames, largest};
use eddylab_lab::experiment::{BUDGET, BUDGET_RENDERING};
use eddylab_lab::record::{Records, Status};
use eddylab_lab::statistics::{mean, median, noise};
use maud::html;
use serde_json::{Value, json};

use super::group::group_by_key;
use super::words::{brief, listed, times};
use super::{Report, Section, caveats};
use crate::figures::{Axis, Bar, Bars, Body, Figure, Lines, Mark, Scale, Series};
use eddylab_formats::format;
use eddylab_formats::table::Table;

fn deadlines(axis: Axis) -> Axis {
    RATES.into_iter().fold(axis, |axis, rate| axis.with_rule(1e3 / rate, &format!("{rate} Hz")))
}

pub(super) const LARGEST: [&str; 3] = ["solver × iterations", "largest grid at 30 Hz", "at 60 Hz"];

pub(super) fn largest_row((solver, grids): Largest) -> [String; 3] {
    let [slow, fast] = grids.map(|grid| grid.map_or("none".to_owned(), |grid| format::grid(&grid)));
    [solver, slow, fast]
}

fn table(frames: &[Frame]) -> Table {
    let mut table = Table::new(
        &[&["solver", "grid"][..], &PARTS, &["frame", "holds", "divergence", "note"]].concat(),
    );
    let both = |pair: [f64; 2]| {
        if pair[0].is_nan() {
            String::new()
        } else {
            pair.map(|own| format::number(1e3 * own)).join(" / ")
        }
    };
    for frame in frames {
        let (live, holds) = (
            frame.live,
            RATES
                .into_iter()
                .rfind(|&rate| frame.fits(rate))
                .map_or("no".to_owned(), |rate| format!("{rate} Hz")),
        );
        let left = format::number(mean(live.divergence.iter().map(|&own| f64::from(own))));
        let last = [both(frame.total), holds, left, frame.notes().join("; ")];
        table.add(
            [frame.solver(), format::grid(&live.case.grid)]
                .into_iter()
                .chain(frame.parts.map(both))
                .chain(last),
        );
    }
    table.without_empty_columns()
}

fn figures(frames: &[Frame]) -> Vec<Figure> {
    let time = || deadlines(Axis::new("time of a frame (ms)", Scale::Log));
    let series = |(solver, own): (String, Vec<&Frame>)| {
        let mark = |frame: &&Frame| Mark {
            interval: Some(frame.total.map(|own| 1e3 * own)),
            flaw: frame.live.status.flaw(),
            ..Mark::at(
                frame.live.case.side(),
                if frame.live.status == Status::Completed {
                    1e3 * frame.total[0]
                } else {
                    f64::NAN
                },
            )
        };
        Series::sorted(&own[0].live.case.backend, own.iter().map(mark).collect()).labelled(solver)
    };
    let series = group_by_key(frames, |frame| frame.solver()).into_iter().map(series).collect();
    let lines = Lines {
        x: Axis::new(
            if frames[0].live.case.is_matrix() { "unknowns" } else { "cells along a side" },
            Scale::Doubling,
        ),
        y: time(),
        series,
    };
    let shown: Vec<&Frame> = frames.iter().filter(|frame| frame.total[0] < 0.1).collect();
    let bar = |frame: &&Frame| Bar {
        label: format!("{}, {}", frame.solver(), format::grid(&frame.live.case.grid)),
        seconds: frame.parts.map(|part| part[0].max(0.0)).into(),
        whisker: Some(frame.total),
    };
    let axis = deadlines(Axis::new("time of a frame (ms)", Scale::Linear)).with_limits([0.0, 45.0]);
    let bars = Bars {
        parts: PARTS.into(),
        bars: shown.iter().map(bar).collect(),
        absolute: Some((axis, 1e3)),
    };
    let stages = (!shown.is_empty()).then(|| {
        Figure::new(
            "budget-by-stage",
            "Each frame's budget",
            "Medians. Frames of over 100 ms are left out.",
            Body::Bars(bars),
        )
    });
    let figures =
        [Figure::new("budget-by-grid", "Frame time against grid size", "Medians.", lines)]
            .into_iter()
            .chain(stages);
    figures.map(|own| own.with_band("Whiskers reach the 99th percentile.")).collect()
}

/// Two solvers on the largest grid that both ran, the faster first.
fn comparison(frames: &[Frame]) -> Option<String> {
    let whole = frames.iter().filter(|own| own.live.status == Status::Completed);
    let grids =
        group_by_key(whole, |own| &own.live.case.grid).into_iter().filter(|own| own.1.len() > 1);
    let fits = |rivals: &[&Frame]| rivals.iter().any(|own| own.fits(RATES[0]));
    let (grid, mut rivals) = grids.max_by_key(|own| (fits(&own.1), own.1[0].live.case.cells()))?;
    let seconds = |own: &Frame| own.live.seconds(|_| true);
    rivals.sort_by(|a, b| median(seconds(a)).total_cmp(&median(seconds(b))));
    let ratio = |of: &dyn Fn(&Frame) -> f64| of(rivals[1]) / of(rivals[0]);
    let (time, left) = (
        ratio(&|own| median(seconds(own))),
        ratio(&|own| mean(own.live.divergence.iter().map(|&own| f64::from(own)))),
    );
    let spread = noise(seconds(rivals[0])) + noise(seconds(rivals[1]));
    let sureness = match time.ln() > spread {
        _ if spread.is_nan() => "Too few frames ran to say how sure that is".to_owned(),
        is_sure => format!(
            "The frames' noise of {}% {} a tie",
            brief(100.0 * spread),
            if is_sure { "rules out" } else { "allows" }
        ),
    };
    Some(format!(
        "At {}, `{}` simulates a frame fastest: `{}` takes {} the time, and leaves {} the divergence. {sureness}.",
        format::grid(grid),
        rivals[0].solver(),
        rivals[1].solver(),
        times(time),
        times(left)
    ))
}

/// The largest grid of each solver at each rate, and which solver is faster.
fn findings(records: Records, frames: &[Frame], is_software: bool) -> Vec<String> {
    let each = largest(records).into_iter().map(|(solver, grids)| {
        let held = grids.iter().zip(RATES).filter_map(|(grid, rate)| {
            Some(format!("{rate} Hz up to {}", format::grid(grid.as_ref()?)))
        });
        let held = Some(listed(held)).filter(|own| !own.is_empty());
        format!("`{solver}` holds {}", held.unwrap_or(format!("{} Hz on no grid", RATES[0])))
    });
    let remark = if is_software { ", with software-rendered drawing" } else { "" };
    let replay = records
        .0
        .iter()
        .filter(|own| own.experiment == BUDGET)
        .find_map(|own| caveats::of_replay(own));
    [format!("{}{remark}.", Vec::from_iter(each).join("; "))]
        .into_iter()
        .chain(comparison(frames))
        .chain(replay.map(|own| format!("Only the pressure solve is timed. {own}")))
        .collect()
}

fn json(frame: &Frame) -> Value {
    let (case, both) = (
        &frame.live.case,
        |[median, slowest]: [f64; 2]| json!({ "median_seconds": median, "p99_seconds": slowest }),
    );
    let stages: serde_json::Map<_, _> = PARTS
        .iter()
        .zip(frame.parts)
        .map(|(name, part)| (name.replace(' ', "_"), both(part)))
        .collect();
    json!({
        "scene": case.scene, "grid": case.grid, "backend": case.backend, "cap": case.cap, "frames": frame.live.iterations.len(),
        "stages": stages, "frame": both(frame.total), "holds_30_hz": frame.fits(30.0), "holds_60_hz": frame.fits(60.0),
        "throttled": frame.is_throttled, "disturbed": frame.is_disturbed, "notes": frame.notes(), "flaw": frame.live.status.flaw(),
    })
}

pub(super) fn add_to(report: &mut Report, records: Records) {
    let frames = Vec::from_iter(frames(records).into_values().flatten());
    let Some(first) = frames.first() else { return };
    let (mut summary, table, drawing) = (Table::new(&LARGEST), table(&frames), drawing(records));
    largest(records).into_iter().for_each(|own| summary.add(largest_row(own)));
    let setting = format!(
        "“{}” in {}, on one thread, frame after frame. A frame has 33.3 ms at 30 Hz, and 16.7 ms at 60 Hz. {RULE}",
        first.live.case.scene,
        first.live.case.precision.name()
    );
    let text = html! {
        p {
            "Times are in milliseconds, as median / 99th percentile. The core is timed with no rendering, and the render pass is then added \
             to it, as if the two did not overlap."
        }
    };
    let mut figures = figures(&frames);
    let is_software = records
        .draws(BUDGET_RENDERING)
        .iter()
        .flat_map(|draw| &draw.graphics)
        .any(|own| own.software);
    figures.iter_mut().for_each(|figure| figure.warning = is_software.then_some(caveats::SOFTWARE));
    report.set_title_if_empty("The frame budget");

    report.list("budget", frames.iter().map(json));
    let grids = |(solver, [slow, fast]): Largest| json!({ "solver": solver, "at_30_hz": slow, "at_60_hz": fast });
    report.list("largest_grids", largest(records).into_iter().map(grids));
    let mut section =
        Section::of_findings("The frame budget", findings(records, &frames, is_software), figures);
    section.text = html! { (summary) p { (setting) " " (drawing) } };
    report.announce(section.with_details(text).with_table("budget", table));
    report.text += &format!("{summary}\n{setting}\n{drawing}\n\n");
}
