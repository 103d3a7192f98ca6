//! Transfers on a scene: what each keeps, its noise, its longest step, and its error against its cost.

use eddylab_formats::format;
use eddylab_formats::table::Table;
use eddylab_lab::record::{Case, Measurement, Motion, Record, StableStep, Status, Study};
use eddylab_lab::statistics::mean;
use maud::html;
use serde_json::json;

use crate::figures::{Axis, Figure, Lines, Scale};
use crate::group::{Group, Seeded, by_backend, group_by_key, groups, show};
use crate::motions::{ANGULAR_MOMENTUM, ENERGY, Kept, over_time, starts_turning};
use crate::words::{brief, seeds, slug};
use crate::{Report, Section};

impl Seeded for Motion {
    fn case(&self) -> &Case {
        &self.case
    }

    fn is_complete(&self) -> bool {
        self.status == Status::Completed
    }

    fn flaw(&self) -> Option<String> {
        self.status.flaw()
    }
}

fn percent(motion: &Motion, kept: Kept) -> f64 {
    let ends = motion.moments.last().zip(motion.moments.first());
    ends.map_or(f64::NAN, |(last, first)| 100.0 * kept(last, first))
}

fn of_study(motion: &Motion, value: fn(&Study) -> Option<f64>) -> f64 {
    motion.study.as_ref().and_then(value).unwrap_or(f64::NAN)
}

fn stable(motion: &Motion) -> Option<StableStep> {
    motion.study.as_ref()?.stable
}

/// A figure's key in the JSON, its heading, and its value.
type Column = (&'static str, &'static str, fn(&Motion) -> f64);

const ERROR: Column = ("error_mm", "error (mm)", |own| 1e3 * of_study(own, |own| own.error));
const COST: Column = ("frame_ms", "a frame (ms)", |own| {
    1e3 * of_study(own, |own| Some(own.seconds)) / own.case.frames as f64
});
const KEPT: Column = ("energy_percent", "energy (%)", |own| percent(own, ENERGY));
const NOISE: Column =
    ("noise", "noise (m/s)", |own| mean(own.moments.iter().filter_map(|own| own.noise)));
const STEP: Column = ("stable_step_ms", "stable step (ms)", |own| {
    stable(own).map_or(f64::NAN, |own| 1e3 * own.seconds)
});
const COLUMNS: [Column; 7] = [
    ERROR,
    COST,
    KEPT,
    ("angular_momentum_percent", "angular momentum (%)", |own| {
        if starts_turning(own) { percent(own, ANGULAR_MOMENTUM) } else { f64::NAN }
    }),
    NOISE,
    STEP,
    ("stable_cfl", "its CFL", |own| stable(own).map_or(f64::NAN, |own| own.courant)),
];

/// Which transfers are at the two ends of each figure, in one setting.
fn findings(rivals: &[&Group<Motion>]) -> Vec<String> {
    let range = |(_, _, value): Column, sign: f64, [what, unit]: [&str; 2]| {
        let mut all = Vec::from_iter(
            rivals
                .iter()
                .map(|own| (own.estimate(value).0, &own.case.backend))
                .filter(|own| own.0.is_finite()),
        );
        all.sort_by(|a, b| (sign * a.0).total_cmp(&(sign * b.0)));
        let (best, worst) = all.first().zip(all.last())?;
        let [most, least] = [best.0, worst.0].map(|own| brief(own) + unit);
        let tied = all
            .iter()
            .filter(|own| brief(own.0) == brief(best.0))
            .map(|own| format!("`{}`", own.1));
        let other = if most == least {
            String::new()
        } else {
            format!(", against {least} with `{}`", worst.1)
        };
        Some(format!("The {what} is {most} with {}{other}.", crate::words::listed(tied)))
    };
    let failures =
        rivals.iter().filter_map(|own| Some(format!("`{}` {}.", own.case.backend, own.flaw()?)));
    let ranges = [
        range(ERROR, 1.0, ["least error", " mm"]),
        range(COST, 1.0, ["least time for a frame", " ms"]),
        range(KEPT, -1.0, ["most energy at the end", "%"]),
        range(NOISE, 1.0, ["least noise", " m/s"]),
        range(STEP, -1.0, ["largest stable step", " ms"]),
    ];
    ranges.into_iter().flatten().chain(failures).collect()
}

/// Adds a section for each scene and device of one experiment. `suffix` ends the names of its files.
pub(super) fn add_to(report: &mut Report, title: &str, records: &[&Record], suffix: &str) {
    let motions = records.iter().filter_map(|record| match &record.measurement {
        Measurement::Motion(motion) => Some((*record, motion)),
        _ => None,
    });
    // Only the grid varies within a section.
    let sets = group_by_key(motions, |(record, own)| {
        (
            Case { grid: Vec::new(), ..own.case.clone() }.setting(),
            own.case.grid.len(),
            record.props.to_string(),
            record.adapter.clone(),
        )
    });
    for ((.., adapter), own) in &sets {
        let motions = Vec::from_iter(own.iter().map(|own| own.1));
        let (groups, case) = (groups(motions.clone()), &motions[0].case);
        let finest = groups.iter().max_by_key(|own| own.case.cells()).map_or(case, |own| own.case);
        let device = adapter.as_ref().map_or("the CPU".to_owned(), |own| own.label());
        let mut setting = format!("{} on {device} in {}", case.scene, case.precision.name());
        setting.extend((case.threads > 1).then(|| format!(" with {} threads", case.threads)));
        setting.extend(case.numbers.iter().map(|(key, value)| format!(", {key} {value}")));
        let suffix =
            if sets.len() > 1 { format!("-{}{suffix}", slug(&setting)) } else { suffix.to_owned() };
        let mut table =
            Table::new(&[&["grid", "transfer"], &COLUMNS.map(|own| own.1)[..], &["note"]].concat());
        for group in &groups {
            let (values, flaw) = (COLUMNS.map(|own| group.estimate(own.2)), group.flaw());
            let notes = group.runs.iter().filter_map(|own| own.study.as_ref()).find_map(|own| {
                match own.stable {
                    None => Some("no step was stable"),
                    Some(step) if step.is_bound => Some("no longer step was tried"),
                    _ => own.error.is_none().then_some("the finer run failed"),
                }
            });
            let note = flaw.clone().or(notes.map(str::to_owned));
            let words = [format::grid(&group.case.grid), group.case.backend.clone()];
            let cells =
                values.map(|own| if own.0.is_finite() { show(own, "") } else { String::new() });
            table.add(words.into_iter().chain(cells).chain([note.clone().unwrap_or_default()]));
            let mut row = json!({
                "transfer": group.case.backend, "scene": case.scene, "grid": group.case.grid, "precision": case.precision,
                "threads": case.threads, "adapter": adapter, "note": note,
            });
            COLUMNS.iter().zip(values).for_each(|(column, value)| row[column.0] = json!(value.0));
            report.list("studies", [row]);
        }
        let (table, seeds) =
            (table.without_empty_columns(), seeds(groups.iter().map(|own| own.runs.len())));
        let is_study = motions.iter().any(|own| own.study.is_some());
        let error = format!(
            "The error is the root mean square distance of the particles from where they end on a grid that is twice as fine, \
             with `{}`, which may favour transfers like it.",
            Study::REFERENCE
        ).replace('`', "");
        let against_cost = is_study.then(|| {
            let series = by_backend(groups.iter().filter(|own| own.is_complete()), |own| {
                own.mark(own.estimate(COST.2).0, ERROR.2)
            });
            let body = Lines {
                x: Axis::new("time of a frame (ms)", Scale::Log),
                y: Axis::new(ERROR.1, Scale::Log),
                series,
            };
            Figure::new(
                "error-by-cost",
                "Error against cost",
                format!("Each point is a grid. {error}"),
                body,
            )
            .with_seeds(seeds.clone())
        });
        let on_finest =
            Vec::from_iter(motions.iter().copied().filter(|own| own.case.grid == finest.grid));
        let mut figures = Vec::from_iter(against_cost.into_iter().chain(over_time(&on_finest)));
        figures.iter_mut().for_each(|figure| figure.name += &suffix);
        let mut findings =
            findings(&Vec::from_iter(groups.iter().filter(|own| own.case.grid == finest.grid)));
        findings.insert(
            0,
            format!(
                "The scene is {setting}, at {} for {} frames, over {seeds}.",
                format::grid(&finest.grid),
                case.frames
            ),
        );
        let mut legend = "Energy and angular momentum are shares of those at the start. Noise is what an affine fit in each box of \
            two cells a side leaves of the velocities."
            .to_owned();
        legend.extend(is_study.then(|| format!(
            " {error} The stable step is the mean substep at the largest CFL number under which the energy rises by at most {}%.",
            100.0 * Study::GAIN
        )));
        let text = html! { (table) p.quiet { (legend) } };
        let title = if sets.len() > 1 { &setting } else { title };
        report.announce(
            Section { text, ..Section::of_findings(title, findings, figures) }
                .exporting(format!("transfers{suffix}"), table.clone()),
        );
        report.text += &format!("{table}\n{legend}\n\n");
    }
}
