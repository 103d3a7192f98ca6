//! What the reports say of transfers in `reproduce`: their cost, and what each scheme conserves.

use eddylab_lab::experiment::transfers as experiment;
use eddylab_lab::record::{Motion, Pass, Records, Status};
use maud::html;
use serde_json::json;

use super::group::{Group, group_by_key, groups, show};
use super::motions::{ANGULAR_MOMENTUM, ENERGY, Kept, MOMENTUM, over_time};
use super::plots;
use super::words::{brief, listed, span};
use super::{Report, Section};
use crate::figures::{Axis, Figure, Scale};
use eddylab_formats::format;
use eddylab_formats::table::Table;

/// The nanoseconds per particle of the transfer to the grid (0), or of the round trip (1).
fn cost(direction: usize) -> impl Fn(&Pass) -> f64 + Copy {
    move |pass| 1e9 * pass.seconds_per_particle()[direction]
}

/// A table of each stencil's cost, with its speed-up over the first stencil of the same spline,
/// and a sentence on the last spline.
fn window(report: &mut Report, groups: &[Group<Pass>]) -> (Table, Vec<String>) {
    let mut findings = Vec::new();
    let mut table = Table::new(&[
        "grid",
        "particles",
        "transfer",
        "to the grid (ns)",
        "round trip (ns)",
        "peak memory",
        "speed-up",
    ]);
    for (spline, rivals) in group_by_key(groups, |group| group.case.backend.split(',').next()) {
        let gains = rivals[1..].iter().map(|own| {
            format!(
                "the stencil `{}` is {} as fast",
                own.case.backend.rsplit('=').next().unwrap_or_default(),
                show(own.paired_ratio(rivals[0], cost(0)), "×")
            )
        });
        let (slowest, name) =
            (format::number(rivals[0].estimate(cost(0)).0), spline.unwrap_or_default());
        findings = vec![format!(
            "The 5-wide window of `{name}` takes {slowest} ns a particle to the grid: {}.",
            listed(gains)
        )];
        for (n, group) in rivals.iter().enumerate() {
            let (case, speedup, costs) = (
                group.case,
                group.paired_ratio(rivals[0], cost(0)),
                [0, 1].map(|way| group.estimate(cost(way)).0),
            );
            let memory =
                group.estimate(|pass| pass.peak_bytes.map_or(f64::NAN, |bytes| bytes as f64)).0;
            let words = [
                format::grid(&case.grid),
                case.particles.unwrap_or(0).to_string(),
                case.backend.clone(),
            ];
            let last =
                [format::bytes(memory), if n == 0 { String::new() } else { show(speedup, "×") }];
            table.add(words.into_iter().chain(costs.map(format::number)).chain(last));
            let row = json!({
                "transfer": case.backend, "grid": case.grid, "particles": case.particles, "precision": case.precision, "threads": case.threads,
                "baseline": rivals[0].case.backend, "speedup": speedup.0, "speedup_interval": speedup.1, "to_grid_ns": costs[0],
                "round_trip_ns": costs[1], "momentum_error": group.runs.iter().map(|pass| pass.error).fold(0.0, f32::max),
            });
            report.list("transfers", [row]);
        }
    }
    (table.without_empty_columns(), findings)
}

/// Adds the sections of `reproduce`, if the records have them.
pub(super) fn add_to(report: &mut Report, records: Records) {
    let [counts, grids, window] = [experiment::COUNTS, experiment::GRIDS, experiment::WINDOW]
        .map(|name| groups(records.passes(name)));
    let Some(first) = grids.first() else { return };
    let (table, findings) = self::window(report, &window);
    let text = html! {
        p {
            "Snow's transfer visits a window of 5 × 5 × 5 nodes, of which only the spline's support can have weight: 64 nodes \
             for the cubic, 27 for the quadratic and 8 for the linear. Speed-up is that of the pass to the grid, relative to the 5-wide window. Times are for each particle, \
             with its sorting. The particles fill the middle half of each side of the box."
        }
    };
    let same = format!(
        "The same {} particles, on the cubic spline in f32. The plain stencils keep a dense grid. \
 The tuned one pays for every block of 8³ cells that holds a particle.",
        first.case.particles.unwrap_or(0)
    );
    let (y, each) = (
        "time to the grid (ns a particle)",
        "Eight particles to a cell, on the cubic spline in f32, on one thread.",
    );
    let y = || Axis::new(y, Scale::Log);
    let by_count = ["time-by-particles", "Time per particle against particle count", each];
    let by_grid = ["time-by-particle-grid", "Time per particle against grid size", &same];
    let figures = vec![
        plots::along(by_count, &counts, "particles", y(), cost(0)),
        plots::along(by_grid, &grids, "grid", y(), cost(0)).folded(),
    ];
    report.set_title_if_empty("Particle transfers");
    let section = Section::of_findings("Particle transfers: cost", findings, figures);
    report.announce(section.with_details(text).with_table("window", table));
    report.announce(conservation(&records.motions(experiment::MOTION)));
}

fn conservation(motions: &[&Motion]) -> Section {
    let grid = motions.first().map(|motion| format::grid(&motion.case.grid)).unwrap_or_default();
    let text = html! { p {
        "An elastic disc spins and drifts with no outside force, at " (grid) " on the cubic spline in f64. FLIP is blended \
         at 0.95. Angular momentum and energy count the affine part that APIC and MLS carry, \
         and their curves may lie on top of each other."
    } };
    let ends = |kept: Kept| {
        let whole = motions.iter().filter(|own| own.status == Status::Completed);
        whole.filter_map(move |own| {
            Some((&own.case.backend, kept(own.moments.last()?, own.moments.first()?)))
        })
    };
    let shares = |kept| {
        listed(ends(kept).map(|(name, share)| format!("{}% with `{name}`", brief(100.0 * share))))
    };
    let change = span(ends(MOMENTUM).map(|own| own.1), format::number);
    let findings = vec![
        format!(
            "A spinning disc ends with this share of its angular momentum: {}.",
            shares(ANGULAR_MOMENTUM)
        ),
        format!(
            "Of its energy, it keeps {}. Its momentum changes by {change} of itself.",
            shares(ENERGY)
        ),
    ];
    // The sentence says all that there is to see of momentum.
    let mut figures = over_time(motions).into_iter();
    let figures = figures.next().into_iter().chain(figures.next().map(Figure::folded)).collect();
    let findings = if ends(ENERGY).next().is_some() { findings } else { Vec::new() };
    Section::of_findings("Particle transfers: what each scheme keeps", findings, figures)
        .with_details(text)
}
