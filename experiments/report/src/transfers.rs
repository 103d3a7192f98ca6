//! What the reports say of transfers: their cost, and what each scheme conserves.

use eddylab_lab::experiment::transfers as experiment;
use eddylab_lab::record::{Moment, Motion, Pass, Records, Status};
use maud::html;
use serde_json::json;

use super::cost::lines;
use super::group::{Group, by_backend, group_by_key, groups, show};
use super::{Report, Section};
use crate::figures::{Axis, Body, Figure, Lines, Mark, Scale, Series};
use eddylab_formats::format;
use eddylab_formats::table::Table;

/// The nanoseconds per particle of the transfer to the grid (0), or of the round trip (1).
fn cost(direction: usize) -> impl Fn(&Pass) -> f64 + Copy {
    move |pass| 1e9 * pass.seconds_per_particle()[direction]
}

/// A table of each stencil's cost, with its speed-up over the first stencil of the same spline.
fn window(report: &mut Report, groups: &[Group<Pass>]) -> Table {
    let mut table = Table::new(&[
        "grid",
        "particles",
        "transfer",
        "to the grid (ns)",
        "round trip (ns)",
        "peak memory",
        "speed-up",
    ]);
    for (_, rivals) in group_by_key(groups, |group| group.case.backend.split(',').next()) {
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
    table.without_empty_columns()
}

/// Adds the sections of `reproduce`, if the records have them.
pub(super) fn add_to(report: &mut Report, records: Records) {
    let [counts, grids, window] = [experiment::COUNTS, experiment::GRIDS, experiment::WINDOW]
        .map(|name| groups(records.passes(name)));
    let Some(first) = grids.first() else { return };
    let table = self::window(report, &window);
    let text = html! {
        p {
            "Snow's transfer visits a window of 5 × 5 × 5 nodes, of which only the spline's support can have weight: 64 nodes \
             for the cubic, 27 for the quadratic and 8 for the linear. Speed-up is that of the pass to the grid, relative to the 5-wide window. Times are for each particle, \
             with its sorting. The particles fill the middle half of each side of the box."
        }
        (table)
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
    let by_count =
        by_backend(&counts, |group| group.mark(group.case.particles.unwrap_or(0) as f64, cost(0)));
    let by_grid = by_backend(&grids, |group| group.mark(group.case.side(), cost(0)));
    let figures = vec![
        lines(
            ["time-by-particles", "Time per particle against particle count", each],
            ("particles", Scale::Log),
            y,
            by_count,
        ),
        lines(
            ["time-by-particle-grid", "Time a particle against grid size", &same],
            ("cells along a side", Scale::Doubling),
            y,
            by_grid,
        ),
    ];
    report.set_title_if_empty("Particle transfers");
    report.text += &format!("\nThe cost of the 5-wide window, for each particle:\n\n{table}");
    report
        .sections
        .push(Section::new("Particle transfers: cost", text, figures).exporting("window", table));
    report.sections.push(conservation(&records.motions(experiment::MOTION)));
}

/// Momentum, angular momentum and energy over time, for the first scene and seed.
pub(super) fn conserved(motions: &[&Motion]) -> Vec<Figure> {
    let Some(first) = motions.first().map(|motion| &motion.case) else { return Vec::new() };
    let is_alike = |motion: &&&Motion| {
        (&motion.case.scene, &motion.case.grid, motion.case.seed)
            == (&first.scene, &first.grid, first.seed)
    };
    let figure = |name: &str, title: &str, y: Axis, value: fn(&Moment, &Moment) -> f64| {
        let series = |motion: &&Motion| {
            let mut marks: Vec<Mark> = motion
                .moments
                .iter()
                .map(|now| Mark::at(now.seconds, value(now, &motion.moments[0])))
                .collect();
            let lost = marks.last().filter(|_| motion.status != Status::Completed).map(|last| {
                Mark { flaw: Some("unstable".to_owned()), ..Mark::at(last.x, f64::NAN) }
            });
            marks.extend(lost);
            Series::new(motion.case.backend.clone(), marks)
        };
        let body = Body::Lines(Lines {
            x: Axis::new("time (s)", Scale::Linear),
            y,
            series: motions.iter().filter(is_alike).map(series).collect(),
        });
        Figure::new(format!("conservation-{name}"), title, "Against its value at the start.", body)
    };
    vec![
        figure(
            "momentum",
            "Momentum",
            Axis::new("relative change in momentum", Scale::Log).cut_off(1e-16),
            |now, first| {
                let length = |of: &dyn Fn(usize) -> f64| (0..3).map(of).fold(0.0, f64::hypot);
                length(&|a| now.momentum[a] - first.momentum[a]) / length(&|a| first.momentum[a])
            },
        ),
        figure(
            "angular-momentum",
            "Angular momentum",
            Axis::new("share of the angular momentum kept", Scale::Linear),
            |now, first| now.angular_momentum[2] / first.angular_momentum[2],
        ),
        figure(
            "energy",
            "Kinetic and elastic energy",
            Axis::new("share of the energy kept", Scale::Linear),
            |now, first| {
                (now.kinetic_energy + now.elastic_energy)
                    / (first.kinetic_energy + first.elastic_energy)
            },
        ),
    ]
}

fn conservation(motions: &[&Motion]) -> Section {
    let grid = motions.first().map(|motion| format::grid(&motion.case.grid)).unwrap_or_default();
    let text = html! { p {
        "An elastic disc spins and drifts with no outside force, at " (grid) " on the cubic spline in f64. FLIP is blended \
         at 0.95. Angular momentum and energy count the affine part that APIC and MLS carry, \
         and their curves may lie on top of each other."
    } };
    Section::new("Particle transfers: what each scheme keeps", text, conserved(motions))
}
