//! The report of the user's own experiment: a row for each case, and figures.

mod answer;
mod plots;
mod profile;
mod ranking;
mod tables;

use eddylab_lab::plan::Kind;
use eddylab_lab::record::{Case, Plot};
use maud::html;

use super::digest::{Digest, Measure};
use super::group::{Group, ValueWithInterval, group_by_key, groups_by};
use super::record_set::{RecordSet, Sweep};
use super::settings::{self, axes, axis};
use super::words::{listed, seeds, slug};
use super::{Report, Section, caveats};

pub(super) const SUMMARY: &str = "summary.csv";
/// The most rows shown on a page, and in a terminal. The exported tables have them all.
const PAGE_ROWS: usize = 200;
const TERMINAL_ROWS: usize = 60;
/// If a speed-up's interval includes 1 and high/low exceeds this, the difference is unknown rather
/// than absent.
const WIDE: f64 = 1.1;

/// One case on one machine and one implementation, over its seeds.
struct Row<'a> {
    group: Group<'a, Digest>,
    /// Its value along each of [`axes`].
    settings: Vec<String>,
    /// The first row that differs in nothing but its backend.
    baseline: usize,
    speedup: ValueWithInterval,
    /// The baseline's iterations over its own, to a tolerance.
    iteration_ratio: ValueWithInterval,
    /// The speed-up cannot be told from noise.
    is_within_noise: bool,
    bound: Option<Bound>,
}

/// Marks a speed-up and a ratio of iterations as only bounds, because a solve stopped short of its tolerance.
#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Bound {
    /// The baseline stopped short.
    Lower,
    /// This backend stopped short.
    Upper,
}

struct Rows<'a> {
    rows: Vec<Row<'a>>,
    /// The indices in [`axes`] of the axes that vary.
    varying: Vec<usize>,
    /// Whether the cap is a setting to show. With a tolerance, one cap per grid only limits work.
    is_capped: bool,
    /// Whether each scene is a trace, and whether it is a single system.
    is_trace: Vec<bool>,
    is_system: Vec<bool>,
}

impl Row<'_> {
    fn first(&self) -> &Digest {
        self.group.runs[0]
    }

    fn has(&self, is: impl Fn(&Digest) -> bool) -> bool {
        self.group.runs.iter().any(|own| is(own))
    }

    /// The fewest frames that any seed of a real-time loop ran, if its time ran out.
    fn fewer_frames(&self) -> Option<usize> {
        let fewest = self.group.runs.iter().filter_map(|own| own.frames).min();
        fewest.filter(|&frames| frames < self.group.case.frames && self.group.is_complete())
    }

    fn get(&self, measure: Measure) -> ValueWithInterval {
        self.group.estimate(|own| own.get(measure))
    }
}

impl<'a> Rows<'a> {
    fn new(record_set: &RecordSet, sweep: &'a Sweep) -> Self {
        let machines: Vec<String> =
            (0..record_set.machines.len()).map(|machine| record_set.label(machine)).collect();
        // Scenes that share a name but differ in the user's inputs are numbered.
        let scene = |props: usize| {
            let namesakes = || {
                (0..sweep.props.len()).filter(|&other| sweep.props[other].0 == sweep.props[props].0)
            };
            let number = (namesakes().count() > 1)
                .then(|| format!(" #{}", namesakes().take_while(|&other| other <= props).count()));
            sweep.props[props].0.clone() + &number.unwrap_or_default()
        };
        let scenes: Vec<String> = (0..sweep.props.len()).map(scene).collect();
        let row = |group: Group<'a, Digest>| {
            let first = group.runs[0];
            let case = Case { scene: scenes[first.props].clone(), ..group.case.clone() };
            let settings =
                settings::of(&machines[first.machine], &case, first.adapter.as_ref(), first.code);
            Row {
                group,
                settings,
                baseline: 0,
                speedup: (f64::NAN, None),
                iteration_ratio: (f64::NAN, None),
                is_within_noise: false,
                bound: None,
            }
        };
        let all = groups_by(&sweep.digests, |own| {
            (own.machine, own.props, own.code, own.kind.name(), own.adapter.clone())
        })
        .into_iter()
        .map(row);
        let mut rows: Vec<Row> = Vec::new();
        for (_, rivals) in group_by_key(all, |row| {
            eddylab_simulation::fingerprint(
                row.settings[..row.settings.len() - 1].join("\n").as_bytes(),
            )
        }) {
            let baseline = rows.len();
            for mut row in rivals {
                let first = rows.get(baseline).unwrap_or(&row);
                let has_tolerance = row.group.case.tolerance.is_some();
                let mut ratios = [Measure::Time, Measure::Iterations]
                    .map(|measure| row.group.paired_ratio(&first.group, |own| own.get(measure)));
                ratios[1] = if has_tolerance { ratios[1] } else { (f64::NAN, None) };
                match [first, &row].map(|own| own.has(|digest| digest.missed > 0)) {
                    _ if rows.len() == baseline || ratios.iter().all(|own| own.0.is_nan()) => {}
                    [true, true] => ratios = [(f64::NAN, None); 2],
                    [true, false] => row.bound = Some(Bound::Lower),
                    [false, true] => row.bound = Some(Bound::Upper),
                    [false, false] => {}
                }
                let [speedup, iteration_ratio] = ratios;
                let first = rows.get(baseline).unwrap_or(&row);
                let noise = row.get(Measure::Noise).0 + first.get(Measure::Noise).0;
                row.is_within_noise = rows.len() > baseline
                    && speedup.1.map_or(speedup.0.ln().abs() < noise, |[low, high]| {
                        (low..=high).contains(&1.0) && high > WIDE * low
                    });
                rows.push(Row { baseline, speedup, iteration_ratio, ..row });
            }
        }
        let is_capped = rows.iter().any(|row| row.group.case.tolerance.is_none())
            || group_by_key(&rows, |row| row.group.case.grid.clone()).iter().any(|(_, same)| {
                same.iter().any(|row| row.group.case.cap != same[0].group.case.cap)
            });
        let varies = |&n: &usize| {
            rows.iter().any(|row| row.settings[n] != rows[0].settings[n])
                && (is_capped || Some(n) != axis("cap"))
        };
        let [is_trace, is_system] = ["{\"trace\"", "{\"system\""]
            .map(|start| sweep.props.iter().map(|own| own.1.starts_with(start)).collect());
        Self {
            varying: (0..axes().len() - 1).filter(varies).collect(),
            rows,
            is_capped,
            is_trace,
            is_system,
        }
    }

    /// The runs of each setting that has several, which differ only in their backend.
    fn rivals(&self) -> impl Iterator<Item = &[Row<'a>]> {
        self.rows
            .chunk_by(|a, b| a.baseline == b.baseline)
            .filter(|own| own.len() > 1 && own[0].first().kind == Kind::Run)
    }

    /// A row's settings in words, without its backend and the axes in `except`.
    fn describe(&self, row: &Row, except: &[usize]) -> String {
        let is_said = |&(n, (name, value)): &(usize, (&str, &String))| {
            let is_usual = match name {
                "machine" | "implementation" => !self.varying.contains(&n),
                "device" => !self.varying.contains(&n) && row.first().adapter.is_none(),
                "cap" => !self.is_capped,
                "frames" | "protocol" if self.is_system[row.first().props] => true,
                "frames" => self.rows.iter().any(|row| row.fewer_frames().is_some()),
                _ => name == "backend",
            };
            !value.is_empty() && !except.contains(&n) && !is_usual
        };
        let said = axes().into_iter().zip(&row.settings).enumerate().filter(is_said);
        said.map(|(_, (name, value))| format!("{name} {value}")).collect::<Vec<_>>().join(", ")
    }

    /// What a reader must know before trusting the figures.
    fn warnings(&self) -> Vec<String> {
        let within_noise = self.rows.iter().filter(|row| row.is_within_noise).count();
        type Applies<'a> = &'a dyn Fn(&Row) -> bool;
        let warnings: [(Applies, &str); 5] = [
            (
                &|row| row.is_within_noise,
                &format!(
                    "Noise hides the difference in {within_noise} of the comparisons, marked `within noise`: add seeds, or use a quieter machine."
                ),
            ),
            (
                &|row| row.bound.is_some(),
                "A ratio with ≥ or ≤ is only a bound: the baseline or that backend stopped short of the tolerance.",
            ),
            (&|row| self.is_trace[row.first().props], caveats::REPLAY),
            (&|row| self.is_system[row.first().props], caveats::SYSTEM),
            (
                &|row| row.first().is_software && row.first().adapter.is_none(),
                "Software-rendered: these timings say nothing of a GPU.",
            ),
        ];
        let is_merged = self.varying.contains(&0);
        let named = warnings.into_iter().filter_map(|(applies, text)| {
            let machines = listed(
                self.rows.iter().filter(|row| applies(row)).map(|row| row.settings[0].clone()),
            );
            (!machines.is_empty())
                .then(|| if is_merged { format!("{machines}: {text}") } else { text.to_owned() })
        });
        named.collect()
    }
}

/// Adds each of the user's experiments. `plots`, if given, replace those that the records name.
/// Returns a message for each requested figure or series that the records cannot supply.
pub(super) fn add_to(
    report: &mut Report,
    record_set: &RecordSet,
    plots: Option<&[Plot]>,
    json: bool,
) -> Vec<String> {
    let (mut summary, mut missing) = (None, Vec::new());
    for (name, sweep) in &record_set.sweeps {
        let (rows, suffix) = (
            Rows::new(record_set, sweep),
            if record_set.sweeps.len() > 1 { format!("-{}", slug(name)) } else { String::new() },
        );
        let (first, count) = (&rows.rows[0], rows.rows.len());
        let seeds = seeds(rows.rows.iter().map(|row| row.group.runs.len()));
        let measured = || sweep.digests.iter().filter_map(|own| own.frames);
        let frames = match (measured().min(), measured().max()) {
            _ if rows.rows.iter().all(|row| row.fewer_frames().is_none()) => String::new(),
            (Some(fewest), Some(most)) if fewest < most => format!(", frames {fewest} to {most}"),
            (_, most) => format!(", frames {}", most.unwrap_or(0)),
        };
        let fixed = format!("Over {seeds}; {}{frames}.", rows.describe(first, &rows.varying));
        let mut legend = match first.first().kind {
            Kind::Pass => {
                "Times are per particle, with sorting. Speed-up is that of the pass to the grid,"
            }
            Kind::Run => "Memory is the backend's peak. Speed-up is that of the solve,",
            _ => "Times are medians. Speed-up is that of the median time,",
        }
        .to_owned()
            + " over the first backend in the same settings, with its 95% interval.";
        if rows.rows.iter().all(|row| row.speedup.0.is_nan()) {
            legend.clear();
        }
        if rows
            .rows
            .iter()
            .enumerate()
            .any(|(n, row)| row.baseline != n && row.iteration_ratio.0.is_finite())
        {
            legend += " `fewer iterations` is the first backend's iterations over each one's, paired by seed.";
        }
        let (table, warnings) = (tables::readable(&rows), rows.warnings());
        let rest = |shown: usize| {
            if count > shown {
                format!("These are the first {shown} of {count} rows: {SUMMARY} has them all. ")
            } else {
                String::new()
            }
        };
        let text = html! {
            p { (fixed) " " (legend.replace('`', "")) }
            @for warning in &warnings { p.caveat { (warning.replace('`', "")) } }
            (table.first(PAGE_ROWS))
            p.quiet { (rest(PAGE_ROWS)) }
        };
        let mut figures =
            plots::draw(&rows, record_set, plots.unwrap_or(&sweep.outline.figures), &mut missing);
        figures.iter_mut().for_each(|figure| figure.name += &suffix);
        report.set_title_if_empty(if suffix.is_empty() {
            &sweep.outline.title
        } else {
            "Experiments"
        });
        let title = if suffix.is_empty() { "Results" } else { &sweep.outline.title };
        let first = figures.drain(..figures.len().min(1)).collect();
        report.announce(Section::of_findings(
            format!("{title}: the winner"),
            answer::findings(&rows),
            first,
        ));
        report.text += &format!(
            "{fixed}\n\n{}\n{}{legend}\n",
            table.first(TERMINAL_ROWS),
            rest(TERMINAL_ROWS)
        );
        warnings.iter().for_each(|warning| report.text += &format!("{warning}\n"));
        report.list("warnings", warnings.into_iter().map(Into::into));
        report
            .results
            .extend(rows.rows.iter().filter(|_| json).map(|row| tables::json(&rows, row, name)));
        if let Some((section, text)) = ranking::summarise(&rows, record_set, &suffix) {
            report.sections.push(section);
            report.text += &text;
        }
        report.text += "\n";
        report
            .sections
            .push(Section::new(title, text, figures).exporting(format!("results{suffix}"), table));
        tables::summarise(&rows, name, summary.get_or_insert_default());
    }
    report.files.extend(summary.map(|summary| (SUMMARY, summary)));
    missing
}
