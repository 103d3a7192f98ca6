//! What the reports say of transfers: their cost, and what each scheme conserves.

use eddylab_lab::record::{Moment, Motion, Pass, Records, Status};
use eddylab_lab::solids::experiment;
use eddylab_lab::statistics::Estimate;
use maud::html;
use serde_json::{Value, json};

use super::cost::lines;
use super::group::gather;
use super::{Report, Section, TRANSFER_SWEEP};
use crate::figures::{Axis, Body, Figure, Lines, Mark, Scale, Series, datum};
use crate::format;
use crate::table::Table;

/// The passes of one case over its seeds.
struct Group<'a>(Vec<&'a Pass>);

const DIRECTIONS: [&str; 2] = ["to_grid", "round_trip"];

fn groups(passes: Vec<&Pass>) -> Vec<Group<'_>> {
    let key = |pass: &&Pass| {
        (
            pass.case.backend.clone(),
            pass.case.grid.clone(),
            pass.case.particles,
            pass.case.precision,
            pass.case.threads,
        )
    };
    gather(passes, key).into_iter().map(|(_, passes)| Group(passes)).collect()
}

impl Group<'_> {
    /// Nanoseconds a particle, in one of the [`DIRECTIONS`].
    fn cost(&self, direction: usize) -> Option<Estimate> {
        Estimate::geometric(self.0.iter().map(|pass| 1e9 * pass.seconds_per_particle()[direction]))
    }

    /// How many times as fast as `other` it goes to the grid, seed by seed.
    fn speedup(&self, other: &Self) -> Option<Estimate> {
        Estimate::geometric(
            self.0.iter().zip(&other.0).map(|(own, other)| {
                other.seconds_per_particle()[0] / own.seconds_per_particle()[0]
            }),
        )
    }
}

/// One row for each group, against the first of those that share its `setting`.
struct Summary {
    table: Table,
    csv: Table,
    json: Vec<Value>,
}

fn summarise<K: PartialEq>(groups: &[Group], setting: impl Fn(&Pass) -> K) -> Summary {
    let names = ["grid", "particles", "precision", "threads", "transfer"];
    let table =
        Table::new(&[&names[..], &["to the grid (ns)", "round trip (ns)", "speed-up"]].concat());
    let csv = Table::new(
        &[
            &names[..],
            &[
                "to_grid_ns",
                "round_trip_ns",
                "speedup",
                "speedup_low",
                "speedup_high",
                "momentum_error",
            ],
        ]
        .concat(),
    );
    let mut summary = Summary { table, csv, json: Vec::new() };
    for (_, rivals) in gather(groups, |group| setting(group.0[0])) {
        for (n, group) in rivals.iter().enumerate() {
            let (case, speedup) = (&group.0[0].case, group.speedup(rivals[0]));
            let costs =
                [0, 1].map(|direction| group.cost(direction).map_or(f64::NAN, |cost| cost.value));
            let error = group.0.iter().map(|pass| f64::from(pass.error)).fold(0.0, f64::max);
            let (value, interval) = (
                speedup.map(|speedup| speedup.value),
                speedup.and_then(|speedup| speedup.interval),
            );

            let words = [
                format::grid(&case.grid),
                case.particles.unwrap_or(0).to_string(),
                case.precision.name().to_owned(),
                case.threads.to_string(),
                case.backend.clone(),
            ];
            let shown =
                if n == 0 { String::new() } else { format::estimate(value, interval, "×") };
            summary
                .table
                .add(words.clone().into_iter().chain(costs.map(format::number)).chain([shown]));
            let [low, high] = interval.unwrap_or([f64::NAN; 2]);
            summary.csv.add(words.into_iter().chain(
                [costs[0], costs[1], value.unwrap_or(f64::NAN), low, high, error].map(datum),
            ));
            let mut row = json!({
                "transfer": case.backend, "grid": case.grid, "particles": case.particles, "precision": case.precision, "threads": case.threads,
                "baseline": rivals[0].0[0].case.backend, "speedup": value, "speedup_interval": interval, "momentum_error": error,
            });
            DIRECTIONS
                .iter()
                .zip(costs)
                .for_each(|(name, cost)| row[format!("{name}_ns")] = json!(cost));
            summary.json.push(row);
        }
    }
    summary
}

/// The time of a pass to the grid, against the particles or else against the grid's side.
fn cost_figure<'a>(
    name: &str,
    groups: impl IntoIterator<Item = &'a Group<'a>>,
    by_count: bool,
    caption: &str,
) -> Figure {
    let mark = |group: &Group| {
        let (case, cost) = (&group.0[0].case, group.cost(0));
        let x = if by_count {
            case.particles.unwrap_or(0) as f64
        } else {
            (case.cells() as f64).powf(1.0 / case.grid.len() as f64).round()
        };
        Mark {
            interval: cost.and_then(|cost| cost.interval),
            ..Mark::at(x, cost.map_or(f64::NAN, |cost| cost.value))
        }
    };
    let series = gather(groups, |group| group.0[0].case.backend.clone()).into_iter().map(
        |(backend, groups)| {
            let mut marks: Vec<Mark> = groups.into_iter().map(mark).collect();
            marks.sort_by(|a, b| a.x.total_cmp(&b.x));
            Series { backend, marks }
        },
    );
    let (title, x) = match by_count {
        true => ("Time a particle against their number", ("particles", Scale::Log)),
        false => ("Time a particle against grid size", ("cells along a side", Scale::Doubling)),
    };
    lines([name, title, caption], x, "time to the grid (ns a particle)", series.collect())
}

const METHOD: &str = "Times are for each particle, with its sorting. The particles fill the middle half of each side of the box.";

/// The report of `sweep --transfers`.
pub(super) fn sweep(records: Records) -> Report {
    let groups = groups(records.passes(TRANSFER_SWEEP));
    let Summary { table, csv, json } = summarise(&groups, |pass| {
        (pass.case.grid.clone(), pass.case.particles, pass.case.precision, pass.case.threads)
    });
    let mut figures = Vec::new();
    for (name, by_count) in [("time-by-particles", true), ("time-by-grid", false)] {
        let describe = |group: &&Group| {
            let case = &group.0[0].case;
            let fixed = if by_count {
                format!("grid {}", format::grid(&case.grid))
            } else {
                format!("{} particles in {}D", case.particles.unwrap_or(0), case.grid.len())
            };
            format!(
                "With {fixed}, in {}, on up to {} threads.",
                case.precision.name(),
                case.threads
            )
        };
        let sets = gather(&groups, describe).into_iter().filter(|(_, set)| {
            set.iter().skip(1).any(|group| group.0[0].case.backend == set[0].0[0].case.backend)
        });
        figures.extend(sets.zip(1..=8).map(|((caption, set), n)| {
            cost_figure(&format!("{name}-{n}"), set, by_count, &caption)
        }));
    }
    let legend = format!(
        "{METHOD} Speed-up is to the grid, over the first transfer in the same settings, with its 95% interval."
    );
    Report {
        title: "Sweep",
        sections: vec![Section {
            title: "Results",
            text: html! { p { (legend) } (table) },
            figures,
        }],
        text: format!("{table}\n{legend}"),
        json: json!({ "results": json }),
        files: vec![(super::sweep::SUMMARY, csv.csv())],
    }
}

/// Adds the sections of `reproduce`, if the records have them.
pub(super) fn add_to(report: &mut Report, records: Records) {
    let [counts, grids, window] = [experiment::COUNTS, experiment::GRIDS, experiment::WINDOW]
        .map(|name| groups(records.passes(name)));
    let Some(first) = grids.first() else { return };
    let Summary { table, json, .. } =
        summarise(&window, |pass| pass.case.backend.split(',').next().map(str::to_owned));
    let text = html! {
        p {
            "Snow's transfer visits a window of 5 × 5 × 5 nodes, of which only the spline's support can have weight: 64 nodes \
             for the cubic, 27 for the quadratic and 8 for the linear. Speed-up is to the grid, over the window. " (METHOD)
        }
        (table)
    };
    let same = format!(
        "The same {} particles, on the cubic spline in f32. The plain stencils keep a dense grid. \
 The tuned one pays for every block of 8³ cells that holds a particle.",
        first.0[0].case.particles.unwrap_or(0)
    );
    let figures = vec![
        cost_figure(
            "time-by-particles",
            &counts,
            true,
            "Eight particles to a cell, on the cubic spline in f32, on one thread.",
        ),
        cost_figure("time-by-particle-grid", &grids, false, &same),
    ];
    report.text += &format!("\nThe cost of the 5-wide window, for each particle:\n\n{table}");
    report.json["transfers"] = json.into();
    report.sections.push(Section { title: "Particle transfers: cost", text, figures });
    report.sections.push(conservation(&records.motions(experiment::MOTION)));
}

fn conservation(motions: &[&Motion]) -> Section {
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
            Series { backend: motion.case.backend.clone(), marks }
        };
        let body = Body::Lines(Lines {
            x: Axis::new("time (s)", Scale::Linear),
            y,
            series: motions.iter().map(series).collect(),
        });
        Figure {
            name: format!("conservation-{name}"),
            title: title.to_owned(),
            caption: "Against its value at the start.".to_owned(),
            body,
        }
    };
    let figures = vec![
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
    ];
    let grid = motions.first().map(|motion| format::grid(&motion.case.grid)).unwrap_or_default();
    let text = html! { p {
        "An elastic disc spins and drifts with no outside force, at " (grid) " on the cubic spline in f64. FLIP is blended \
         at 0.95. Angular momentum and energy count the affine part that APIC and MLS carry, \
         and their curves may lie on top of each other."
    } };
    Section { title: "Particle transfers: what each scheme keeps", text, figures }
}
