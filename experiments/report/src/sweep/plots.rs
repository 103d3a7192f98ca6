//! The figures of a sweep: those that its file asks for, or one along each axis that varies.

use eddylab_lab::experiment;
use eddylab_lab::plan::Kind;
use eddylab_lab::record::{Plot, Run};
use eddylab_simulation::scene::NUMBERS;

use super::{Row, Rows, axes, axis};
use crate::caveats;
use crate::digest::Measure;
use crate::figures::{Figure, Mark, Scale, Series};
use crate::group::group_by_key;
use crate::plots::{self, DIVERGENCE, ITERATIONS, SOLVE_TIME};
use crate::record_set::RecordSet;
use crate::settings;
use crate::words::{listed, seeds};

/// The most panels per plot, series per panel and points per series. The tables hold every case.
const MAX_PANELS: usize = 8;
pub(super) const MAX_SERIES: usize = 16;
const MAX_MARKS: usize = 200;

/// Whether an axis varies within a scene.
fn varies(rows: &Rows, name: &str) -> bool {
    let [Some(n), Some(scene)] = [name, "scene"].map(axis) else { return false };
    let each = group_by_key(&rows.rows, |row| &row.settings[scene]);
    each.iter().any(|(_, own)| own.iter().any(|row| row.settings[n] != own[0].settings[n]))
        && rows.varying.contains(&n)
}

fn usual(rows: &Rows) -> Vec<Plot> {
    let varies = |name| varies(rows, name);
    let has_tolerance = rows.rows.iter().any(|row| row.group.case.tolerance.is_some());
    let plots = [
        (true, "work-precision", "Work and precision", "time", "divergence"),
        (
            varies("cap"),
            "divergence-by-cap",
            "Error against the iteration cap",
            "cap",
            "divergence",
        ),
        (varies("grid"), "time-by-grid", "Time against grid size", "grid", "time"),
        (
            varies("grid") && has_tolerance,
            "iterations-by-grid",
            "Iterations against grid size",
            "grid",
            "iterations",
        ),
        (varies("grid"), "memory-by-grid", "Memory against grid size", "grid", "memory"),
        (
            varies("particles"),
            "time-by-particles",
            "Time per particle against particle count",
            "particles",
            "time",
        ),
        (
            varies("time_step") && has_tolerance,
            "iterations-by-time-step",
            "Iterations against the time step",
            "time_step",
            "iterations",
        ),
        (varies("threads"), "time-by-threads", "Time against threads", "threads", "time"),
    ];
    let plot = |(_, name, title, x, y): (bool, &str, &str, &str, &str)| Plot {
        name: name.to_owned(),
        title: title.to_owned(),
        ..Plot::of(x, y)
    };
    let measures = if has_tolerance { &["iterations", "time"][..] } else { &["divergence"] };
    let numbers = NUMBERS.map(|own| own.key).into_iter().filter(|key| varies(key));
    let difficulty = numbers.flat_map(|key| {
        measures.iter().map(move |y| {
            let own = Plot::of(key, y);
            Plot { name: own.name.replace('_', "-"), title: own.title.replace('_', " "), ..own }
        })
    });
    difficulty.chain(plots.into_iter().filter(|own| own.0).map(plot)).collect()
}

/// The label of a measure, and the factor to its unit.
fn unit(measure: Measure, kind: Kind) -> (&'static str, f64) {
    match (measure, kind) {
        (Measure::Time, Kind::Run) => (SOLVE_TIME, 1e3),
        (Measure::Time, Kind::Pass) => ("time to the grid (ns a particle)", 1e9),
        (Measure::Time | Measure::Frame, _) => ("time of a frame (ms)", 1e3),
        (Measure::Iterations, _) => (ITERATIONS, 1.0),
        (Measure::Divergence, _) => (DIVERGENCE, 1.0),
        (Measure::Distance, _) => ("velocity error", 1.0),
        _ => ("peak memory (MB)", 1e-6),
    }
}

/// The label and the scale of the x axis, and where a row lies along it.
fn along(name: &str, row: &Row) -> ((&'static str, Scale), Option<f64>) {
    if let Some(measure) = Measure::named(name) {
        let (label, factor) = unit(measure, row.first().kind);
        return ((label, Scale::Log), Some(factor * row.get(measure).0));
    }
    // The name comes from records, which anyone may have edited.
    let Some(plot) = experiment::axis(name).and_then(|axis| axis.plot.as_ref()) else {
        return (("", Scale::Log), None);
    };
    (
        (plot.label, if plot.is_doubling { Scale::Doubling } else { Scale::Log }),
        (plot.value)(row.group.case),
    )
}

/// Splits the rows into panels that vary only along the `free` axes, each with the end of its
/// name and its caption.
fn panels<'a, 'b>(rows: &'a Rows<'b>, free: &[usize]) -> Vec<([String; 2], Vec<&'a Row<'b>>)> {
    let fixed: Vec<usize> =
        rows.varying.iter().copied().chain(axis("backend")).filter(|n| !free.contains(n)).collect();
    // A line never joins 2D and 3D.
    let sets = group_by_key(&rows.rows, |row| {
        (Vec::from_iter(fixed.iter().map(|&n| &row.settings[n])), row.group.case.grid.len())
    });
    let (count, backend) = (sets.len(), axes().len() - 1);
    let caption = |row: &Row| {
        let own = if free.contains(&backend) {
            String::new()
        } else {
            format!("{}, ", row.settings[backend])
        };
        let rest = if count > MAX_PANELS {
            format!(" Only {MAX_PANELS} of {count} settings are drawn.")
        } else {
            String::new()
        };
        let replay = if rows.is_trace[row.first().props] { " Replay only." } else { "" };
        format!("With {own}{}.{replay}{rest}", rows.describe(row, free))
    };
    let firsts = Vec::from_iter(sets.iter().map(|own| &own.1[0].settings[..]));
    let is_mixed = sets.iter().any(|own| own.0.1 != sets[0].0.1);
    let suffix = |row: &Row| {
        let dimensions =
            if is_mixed { format!("-{}d", row.group.case.grid.len()) } else { String::new() };
        settings::suffix(&row.settings, &firsts, &fixed) + &dimensions
    };
    sets.iter()
        .take(MAX_PANELS)
        .map(|(_, set)| ([suffix(set[0]), caption(set[0])], set.clone()))
        .collect()
}

/// A figure with the machines and the seeds of its rows.
pub(super) fn sourced(figure: Figure, record_set: &RecordSet, rows: &[&Row]) -> Figure {
    let machines = group_by_key(rows, |row| row.first().machine);
    let machine = listed(machines.into_iter().map(|own| record_set.describe(own.0)));
    Figure { machine, ..figure }.with_seeds(seeds(rows.iter().map(|row| row.group.runs.len())))
}

fn figures(rows: &Rows, record_set: &RecordSet, plot: &Plot) -> Vec<Figure> {
    let (Some(y), Some(series)) = (Measure::named(&plot.y), axis(&plot.series)) else {
        return Vec::new();
    };
    let is_timed =
        [&plot.x, &plot.y].iter().any(|name| ["time", "memory", "frame"].contains(&name.as_str()));
    let mut free = axis(&plot.x)
        .map_or(vec!["cap", "tolerance", "atol", "max_divergence"], |_| vec![&*plot.x]);
    free.extend(if is_timed { &[][..] } else { &["machine", "implementation"] });
    free.extend((plot.x == "time_step").then_some("frames"));
    // If the particle count always equals the cell count, the two axes vary together.
    free.extend(
        rows.rows
            .iter()
            .all(|row| row.group.case.particles == Some(row.group.case.cells()))
            .then_some(["grid", "particles"])
            .into_iter()
            .flatten(),
    );
    let sets = panels(rows, &Vec::from_iter(free.into_iter().filter_map(axis).chain([series])));
    let mut figures = Vec::new();
    for ([suffix, mut caption], set) in sets {
        let (first, (label, factor)) = (set[0], unit(y, set[0].first().kind));
        let heading = set
            .iter()
            .map(|row| row.first())
            .find_map(|own| caveats::heading(record_set, own.machine, own.is_software));
        let mut lines = group_by_key(set.iter().copied(), |row| &row.settings[series]);
        if lines.iter().any(|line| plot.look.only.contains(line.0)) {
            lines.retain(|line| plot.look.only.contains(line.0));
        }
        if lines.len() > MAX_SERIES {
            caption += &format!(
                " Only {MAX_SERIES} of {} series are drawn: `only` in the experiment's figure chooses them.",
                lines.len()
            );
        }
        let line = |(name, rows): (&String, Vec<&Row>)| {
            let mark = |row: &&Row| {
                Some(row.group.mark(along(&plot.x, row).1?, |own| factor * own.get(y)))
            };
            let mut series = Series::sorted(
                settings::series_name(&plot.series, name),
                rows.iter().step_by(rows.len().div_ceil(MAX_MARKS)).filter_map(mark).collect(),
            );
            // Counts are the same on every machine and implementation, so keep one of each.
            series.marks.dedup_by(|a, b| !is_timed && a.x == b.x);
            series
        };
        let lines: Vec<Series> = lines.into_iter().take(MAX_SERIES).map(line).collect();
        if lines
            .iter()
            .flat_map(|line| &line.marks)
            .any(|mark: &Mark| (mark.x + mark.y).is_finite())
        {
            let (x_label, scale) = along(&plot.x, first).0;
            let is_number = NUMBERS.iter().any(|own| own.key == plot.x);
            let has_zero =
                is_number && lines.iter().flat_map(|line| &line.marks).any(|own| own.x <= 0.0);
            let mut figure = plots::lines(
                [&(plot.name.clone() + &suffix), &plot.title, &caption],
                (x_label, if has_zero { Scale::Linear } else { scale }),
                label,
                lines,
            );
            let replay = rows.is_trace[first.first().props].then_some("Replay only");
            figure.warning = heading.filter(|_| is_timed).or(replay);
            figure.restyle(&plot.look);
            figures.push(sourced(figure, record_set, &set));
        }
    }
    figures
}

fn by_frame(rows: &Rows, record_set: &RecordSet) -> Vec<Figure> {
    let sets = panels(
        rows,
        &Vec::from_iter(["machine", "implementation", "backend"].into_iter().filter_map(axis)),
    );
    let figure = |([suffix, caption], set): ([String; 2], Vec<&Row>)| {
        let backends = group_by_key(&set, |row| &row.group.case.backend);
        let runs: Vec<_> = backends
            .iter()
            .filter_map(|own| own.1[0].first().run.as_deref())
            .take(MAX_SERIES)
            .collect();
        let words =
            [&*format!("iterations-by-frame{suffix}"), "Iterations frame by frame", &caption];
        let counts = |run: &Run| run.frames.iter().map(|frame| frame.iterations as f64).collect();
        let figure =
            (!runs.is_empty()).then(|| plots::by_frame(words, runs, "iterations", counts))?;
        Some(sourced(figure, record_set, &set).with_seeds("the first seed".to_owned()).folded())
    };
    sets.into_iter().filter_map(figure).collect()
}

/// Draws the `asked` figures, or the default ones. Any that cannot be drawn go in `missing`.
pub(super) fn draw(
    rows: &Rows,
    record_set: &RecordSet,
    asked: &[Plot],
    missing: &mut Vec<String>,
) -> Vec<Figure> {
    let asked = Vec::from_iter(asked.iter().filter(|plot| !plot.is_curve()));
    if asked.is_empty() {
        // Across grids or problems, a figure of work and precision for each says less than the rest.
        let has_problems = axis("scene").is_some_and(|n| rows.varying.contains(&n));
        let profile = super::profile::figure(rows, record_set).filter(|_| has_problems);
        let has_many = profile.is_some()
            || ["grid"]
                .into_iter()
                .chain(NUMBERS.map(|own| own.key))
                .any(|name| varies(rows, name));
        let is_minor = |plot: &Plot| plot.y == "memory" || plot.x == "time" && has_many;
        let mut usual = usual(rows);
        usual.sort_by_key(is_minor);
        let drawn = usual.iter().flat_map(|plot| {
            figures(rows, record_set, plot)
                .into_iter()
                .map(|own| Figure { is_folded: is_minor(plot), ..own })
        });
        let mut drawn =
            Vec::from_iter(profile.into_iter().chain(drawn).chain(by_frame(rows, record_set)));
        drawn.iter_mut().take(1).for_each(|first| first.is_folded = false);
        return drawn;
    }
    let draw = |plot: &Plot| {
        let drawn = figures(rows, record_set, plot);
        let is_series = |own: &str| {
            let mut values = axis(&plot.series)
                .into_iter()
                .flat_map(|n| rows.rows.iter().map(move |row| &row.settings[n]));
            values.any(|value| own == value || own == settings::series_name(&plot.series, value))
        };
        missing.extend(caveats::of_plot(plot, !drawn.is_empty(), is_series));
        drawn
    };
    asked.into_iter().flat_map(draw).collect()
}
