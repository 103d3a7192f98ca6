//! The frame budget: simulation, upload and draw times against the deadlines of 30 and 60 Hz.

use eddylab_lab::budget::{Frame, Largest, PARTS, RATES, RULE, drawing, frames, largest};
use eddylab_lab::experiment::BUDGET_RENDERING;
use eddylab_lab::record::{Records, Status};
use eddylab_lab::statistics::mean;
use maud::html;
use serde_json::{Value, json};

use super::group::group_by_key;
use super::{Report, Section, caveats};
use crate::figures::{Axis, Bars, Body, Figure, Lines, Mark, Scale, Series};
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
    let lines = Lines { x: Axis::new("cells along a side", Scale::Doubling), y: time(), series };
    let shown: Vec<&Frame> = frames.iter().filter(|frame| frame.total[0] < 0.1).collect();
    let bar = |frame: &&Frame| {
        (
            format!("{}, {}", frame.solver(), format::grid(&frame.live.case.grid)),
            frame.parts.map(|part| part[0].max(0.0)).into(),
        )
    };
    let axis = deadlines(Axis::new("time of a frame (ms)", Scale::Linear)).with_limits([0.0, 45.0]);
    let bars = Bars {
        parts: PARTS.into(),
        bars: shown.iter().map(bar).collect(),
        absolute: Some((axis, shown.iter().map(|frame| frame.total[1]).collect())),
    };
    let caption = "Medians, with a whisker to the 99th percentile.";
    let stages = (!shown.is_empty()).then(|| {
        Figure::new(
            "budget-by-stage",
            "Each frame's budget",
            format!("{caption} Frames of over 100 ms are left out."),
            Body::Bars(bars),
        )
    });
    stages
        .into_iter()
        .chain([Figure::new(
            "budget-by-grid",
            "Frame time against grid size",
            caption,
            Body::Lines(lines),
        )])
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
        p { (setting) " " (drawing) }
        (summary)
        p {
            "Times are in milliseconds, as median / 99th percentile. The core is timed with no rendering, and the render pass is then added \
             to it, as if the two did not overlap."
        }
        (table)
    };
    let mut figures = figures(&frames);
    let is_software = records
        .draws(BUDGET_RENDERING)
        .iter()
        .flat_map(|draw| &draw.graphics)
        .any(|own| own.software);
    figures.iter_mut().for_each(|figure| figure.warning = is_software.then_some(caveats::SOFTWARE));
    report.set_title_if_empty("The frame budget");
    report.text += &format!("{setting}\n{drawing}\n\n{summary}\n");
    report.list("budget", frames.iter().map(json));
    let grids = |(solver, [slow, fast]): Largest| json!({ "solver": solver, "at_30_hz": slow, "at_60_hz": fast });
    report.list("largest_grids", largest(records).into_iter().map(grids));
    report
        .sections
        .push(Section::new("The frame budget", text, figures).exporting("budget", table));
}
