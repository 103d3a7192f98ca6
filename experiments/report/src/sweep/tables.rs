//! The rows of a sweep as a readable table, as CSV and as JSON.

use eddylab_lab::plan::Kind;
use eddylab_lab::record::OriginKind;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use super::{Bound, Row, Rows, axes};
use crate::digest::EXPORTED_MEASURES;
use crate::digest::Measure::{self, *};
use crate::figures::datum;
use crate::group::{ValueWithInterval, show};
use eddylab_formats::format;
use eddylab_formats::table::{Table, csv_line};

fn figures<'a>(row: &'a Row) -> impl Iterator<Item = (&'static str, ValueWithInterval)> + 'a {
    let figure =
        |(name, kind, measure, factor): (&'static str, Option<Kind>, Measure, f64)| match kind {
            Some(kind) if kind != row.first().kind => (name, (f64::NAN, None)),
            _ => (name, row.group.estimate(|own| factor * own.get(measure))),
        };
    EXPORTED_MEASURES
        .into_iter()
        .map(figure)
        .chain([("speedup", row.speedup), ("iteration_ratio", row.iteration_ratio)])
}

/// Whether the time is an outside solver's own. Real-time loops always use the wall clock.
fn is_self_reported(row: &Row) -> bool {
    let is_outside = row.first().origins.iter().any(|own| own.kind == OriginKind::Outside);
    is_outside && row.first().kind == Kind::Run && row.get(Time).0.is_finite()
}

fn note(rows: &Rows, row: &Row) -> String {
    let flags = [
        (rows.is_trace[row.first().props], "replay only"),
        (row.is_within_noise, "within noise"),
        (row.has(|own| own.is_throttled), "throttled"),
        (row.has(|own| own.is_disturbed), "disturbed"),
        (row.has(|own| own.origins.iter().any(|own| own.kind == OriginKind::Python)), "Python"),
        (is_self_reported(row), "self-reported time"),
        (matches!(row.bound, Some(Bound::Lower)), "the speed-up is a lower bound"),
        (matches!(row.bound, Some(Bound::Upper)), "the speed-up is an upper bound"),
        (
            row.first().is_software,
            if row.first().adapter.is_some() { "software adapter" } else { "software-rendered" },
        ),
        (row.first().is_pressure_only, "pressure only, with its copies"),
    ];
    let delegate = row.first().delegate.as_ref().map(|method| format!("ran {method}"));
    let doubt =
        row.group.runs.iter().flat_map(|own| &own.origins).find_map(|own| own.doubt.clone());
    let frames = row.fewer_frames().map(|frames| format!("time ran out after {frames} frames"));
    let flags = flags.into_iter().filter(|own| own.0).map(|own| own.1.to_owned());
    delegate
        .into_iter()
        .chain(row.group.flaw())
        .chain(flags)
        .chain(doubt)
        .chain(frames)
        .collect::<Vec<_>>()
        .join("; ")
}

pub(super) fn readable(rows: &Rows) -> Table {
    let (names, time) = (
        axes(),
        match rows.rows[0].first().kind {
            Kind::Run => "solve",
            Kind::Pass => "to the grid",
            Kind::Live => "frame",
            _ => "upload and draw",
        },
    );
    let rest = [
        "backend",
        "iterations",
        "divergence",
        time,
        "of which set-up",
        "of which guess",
        "whole step",
        "99th percentile",
        "round trip",
        "memory",
        "speed-up",
        "fewer iterations",
        "note",
    ];
    let mut table = Table::new(&Vec::from_iter(rows.varying.iter().map(|&n| names[n]).chain(rest)));
    type Format = fn(f64) -> String;
    let columns: [(Measure, Format); 9] = [
        (Iterations, format::number),
        (Divergence, format::number),
        (Time, format::seconds),
        (SetUp, format::seconds),
        (Guess, format::seconds),
        (Frame, format::seconds),
        (P99, format::seconds),
        (RoundTrip, format::seconds),
        (Memory, format::bytes),
    ];
    let has_gpu = rows.rows.iter().any(|row| row.first().adapter.is_some());
    let is_guess = |row: &Row| {
        let guess =
            eddylab_solvers::registry::split_backend(&row.group.case.backend).1.unwrap_or_default();
        row.first().origins.iter().any(|own| own.is_part_of(guess))
    };
    let has_own_guess = rows.rows.iter().any(is_guess);
    for (n, row) in rows.rows.iter().enumerate() {
        // Outside the solve, a step costs the same unless its scheme or its device differs.
        let case = row.group.case;
        let has_schemes = case.advection.is_some() || case.transfer.is_some() || has_gpu;
        let is_shown = |measure| match measure {
            Frame => has_schemes,
            SetUp => rows.is_system[row.first().props],
            Guess => has_own_guess,
            _ => true,
        };
        let figures = columns.map(|(measure, write)| {
            write(if is_shown(measure) { row.get(measure).0 } else { f64::NAN })
        });
        let ratios = [row.speedup, row.iteration_ratio].map(|ratio| match row.bound {
            _ if row.baseline == n || ratio.0.is_nan() => String::new(),
            Some(Bound::Lower) => format!("≥ {}", show(ratio, "×")),
            Some(Bound::Upper) => format!("≤ {}", show(ratio, "×")),
            None => show(ratio, "×"),
        });
        let settings = rows.varying.iter().map(|&n| row.settings[n].clone()).chain([row
            .group
            .case
            .backend
            .clone()]);
        table.add(settings.chain(figures).chain(ratios).chain([note(rows, row)]));
    }
    table.without_empty_columns()
}

/// Appends every row to the summary CSV, after a header if that is still empty.
pub(super) fn summarise(rows: &Rows, experiment: &str, csv: &mut Vec<u8>) {
    if csv.is_empty() {
        let names = figures(&rows.rows[0])
            .flat_map(|(name, _)| [name.to_owned(), format!("{name}_low"), format!("{name}_high")]);
        let first = ["experiment"].into_iter().chain(axes()).chain(["seeds"]).map(str::to_owned);
        csv_line(csv, first.chain(names).chain(["note".to_owned()]));
    }
    for row in &rows.rows {
        let numbers = figures(row).flat_map(|(_, (value, interval))| {
            let [low, high] = interval.unwrap_or([f64::NAN; 2]);
            [value, low, high].map(datum)
        });
        let first = [experiment.to_owned()]
            .into_iter()
            .chain(row.settings.iter().cloned())
            .chain([row.group.runs.len().to_string()]);
        csv_line(csv, first.chain(numbers).chain([note(rows, row)]));
    }
}

pub(super) fn json(rows: &Rows, row: &Row, experiment: &str) -> Box<RawValue> {
    let (first, mut json) = (row.first(), json!(row.group.case));
    json.as_object_mut().map(|json| json.remove("seed"));
    (json["experiment"], json["machine"]) = (json!(experiment), json!(row.settings[0]));
    (json["seeds"], json["implementation"]) = (json!(row.group.runs.len()), json!(first.code));
    (json["baseline"], json["flaw"]) =
        (json!(rows.rows[row.baseline].group.case.backend), json!(row.group.flaw()));
    (json["replay_only"], json["within_noise"]) =
        (json!(rows.is_trace[first.props]), json!(row.is_within_noise));
    (json["speedup_bound"], json["disturbed"]) =
        (json!(row.bound), json!(row.has(|own| own.is_disturbed)));
    (json["origins"], json["self_reported"]) = (json!(first.origins), json!(is_self_reported(row)));
    if let Some(adapter) = &first.adapter {
        (json["adapter"], json["pressure_only"]) = (json!(adapter), json!(first.is_pressure_only));
    }
    if let Some(frames) = row.fewer_frames() {
        json["frames"] = json!(frames);
    }
    if first.kind == Kind::Pass {
        json["transfer"] = json!(first.case.backend);
    }
    for (name, (value, interval)) in figures(row).filter(|own| own.1.0.is_finite()) {
        (json[name], json[format!("{name}_interval")]) = (json!(value), json!(interval));
    }
    to_raw_value(&json).expect("it is plain data")
}
