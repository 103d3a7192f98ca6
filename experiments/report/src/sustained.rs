//! Sustained runs at a fixed frame rate: frame time, missed deadlines, frequency and temperature.

use eddylab_lab::record::{Live, Measurement, Reading, Records};
use eddylab_lab::statistics::{median, quantile};
use maud::html;
use serde_json::json;

use super::group::group_by_key;
use super::words::slug;
use super::{Report, Section};
use crate::figures::{Axis, Figure, Lines, Mark, Scale, Series};
use eddylab_formats::format;
use eddylab_formats::table::Table;

/// A figure has about this many points, each for a stretch of frames.
const STRETCHES: usize = 150;

fn figures(live: &Live, rate: f64, suffix: &str) -> Vec<Figure> {
    let figure = |name: &str, title: &str, y: Axis, series| {
        let caption = format!(
            "{} at {}, paced at {rate} Hz.",
            live.case.backend,
            format::grid(&live.case.grid)
        );
        Figure::new(
            format!("sustained-{name}{suffix}"),
            title,
            caption,
            Lines { x: Axis::new("time (s)", Scale::Linear), y, series },
        )
    };
    let length = live.case.frames.div_ceil(STRETCHES).max(1);
    let stretches =
        group_by_key(live.ticks.iter().zip(live.seconds(|_| true)), |own| own.0 / length);
    let series = |(name, share): (&str, f64)| {
        let mark = |(n, own): &(usize, Vec<(&usize, f64)>)| {
            Mark::at((n * length) as f64 / rate, 1e3 * quantile(own.iter().map(|own| own.1), share))
        };
        Series::new(name, stretches.iter().map(mark).collect())
    };
    let time = Axis::new("time of a frame (ms)", Scale::Log).with_rule(1e3 / rate, "deadline");
    let mut figures = vec![figure(
        "time",
        "Frame time",
        time,
        [("median", 0.5), ("slowest", 1.0)].map(series).into(),
    )];
    type Sensor = fn(&Reading) -> Option<f64>;
    let sensors: [(&str, &str, Sensor); 2] = [
        ("frequency", "requested frequency (GHz)", |own| own.khz.map(|khz| khz as f64 / 1e6)),
        ("temperature", "temperature (°C)", |own| own.celsius.map(f64::from)),
    ];
    for (name, label, read) in sensors {
        let marks: Vec<Mark> = live
            .readings
            .iter()
            .filter_map(|(tick, own)| Some(Mark::at(*tick as f64 / rate, read(own)?)))
            .collect();
        if !marks.is_empty() {
            figures.push(figure(
                name,
                &format!("The {name}"),
                Axis::new(label, Scale::Linear),
                vec![Series::new(name, marks)],
            ));
        }
    }
    figures
}

pub(super) fn add_to(report: &mut Report, records: Records) {
    let paced = records.0.iter().filter_map(|record| match &record.measurement {
        Measurement::Live(live) => Some((live, live.rate?, record.conditions.as_ref())),
        _ => None,
    });
    let (paced, mut all, mut findings) = (Vec::from_iter(paced), Vec::new(), Vec::new());
    let mut table = Table::new(&[
        "scene",
        "grid",
        "backend",
        "rate",
        "for",
        "median",
        "99th percentile",
        "missed deadlines",
        "note",
    ]);
    for &(live, rate, conditions) in &paced {
        let (case, seconds, slowdown) = (
            &live.case,
            live.seconds(|_| true),
            conditions.filter(|own| own.throttled).map(|own| own.slowdown),
        );
        let [middle, slowest] = [median(seconds.clone()), quantile(seconds.clone(), 0.99)];
        let note =
            live.status.flaw().or(slowdown
                .map(|own| format!("the core ended {}× slower", format::number(own.into()))));
        let times = [case.frames as f64 / rate, middle, slowest].map(format::seconds);
        findings.push(format!(
 "`{}` at {} missed {} of {} deadlines at {rate} Hz, and 99% of its frames took at most {}{}.",
 case.backend, format::grid(&case.grid), live.missed.len(), seconds.len(), times[2], note.as_ref().map(|own| format!(": {own}")).unwrap_or_default()
));
        let last =
            [format!("{} of {}", live.missed.len(), seconds.len()), note.unwrap_or_default()];
        table.add(
            [
                case.scene.clone(),
                format::grid(&case.grid),
                case.backend.clone(),
                format!("{rate} Hz"),
            ]
            .into_iter()
            .chain(times)
            .chain(last),
        );
        report.list(
            "sustained",
            [json!({
                "scene": case.scene, "grid": case.grid, "backend": case.backend, "rate": rate, "frames": seconds.len(),
                "missed": live.missed.len(), "median_seconds": middle, "p99_seconds": slowest, "flaw": live.status.flaw(),
            })],
        );
        all.extend(figures(
            live,
            rate,
            &if paced.len() > 1 {
                format!("-{}", slug(&format!("{} {}", case.backend, format::grid(&case.grid))))
            } else {
                String::new()
            },
        ));
    }
    if !paced.is_empty() {
        let table = table.without_empty_columns();
        let text = html! {
            p { "Each frame begins at a tick of the display, with no rendering. One that ends after the next tick has missed its deadline, and waits for a later one." }
            (table)
        };
        report.set_title_if_empty("A sustained run");
        findings.truncate(8);
        report.announce(
            Section { text, ..Section::of_findings("Sustained", findings, all) }
                .exporting("sustained", table.clone()),
        );
        report.text += &format!("{table}\n");
    }
}
