//! The report of `sweep`: a row for each case, and a figure along each axis that varies.

use eddylab_lab::record::{Case, Code, Records, Run};
use maud::html;
use serde_json::{Value, json};

use super::cost::{self, DIVERGENCE, ITERATIONS, SOLVE_TIME};
use super::group::{Group, by_backend, distance, divergence, gather, groups, show, solve_time};
use super::{Report, SWEEP, Section};
use crate::figures::{Figure, Scale, datum};
use crate::format;
use crate::table::Table;

pub(super) const SUMMARY: &str = "summary.csv";
/// How the names of its figures start.
pub(super) const FIGURES: [&str; 4] =
    ["work-precision", "divergence-by-", "time-by-", "iterations-by-"];
/// Of each kind. The table and the records hold every case.
const MAX_FIGURES: usize = 8;

const AXES: [&str; 7] = ["scene", "grid", "precision", "protocol", "threads", "tolerance", "cap"];

/// A case's value along each of the [`AXES`].
fn settings(case: &Case) -> [String; 7] {
    let word = |value: Value| value.as_str().unwrap_or_default().to_owned();
    [
        case.scene.clone(),
        format::grid(&case.grid),
        case.precision.name().to_owned(),
        word(json!(case.protocol)),
        case.threads.to_string(),
        case.tolerance.map(|tolerance| format!("{tolerance:e}")).unwrap_or_default(),
        case.cap.map(|cap| cap.to_string()).unwrap_or_default(),
    ]
}

/// The settings in words, but for those along some axes.
fn describe(case: &Case, except: &[&str]) -> String {
    let kept = AXES
        .into_iter()
        .zip(settings(case))
        .filter(|(axis, value)| !except.contains(axis) && !value.is_empty());
    kept.map(|(axis, value)| format!("{axis} {value}")).collect::<Vec<_>>().join(", ")
}

/// One row: a case on one implementation, with the first backend in the same settings.
struct Row<'a> {
    group: &'a Group<'a>,
    first: &'a Group<'a>,
    code: Code,
}

const MEASURES: [&str; 5] = ["iterations", "divergence", "distance", "solve_seconds", "speedup"];

impl Row<'_> {
    /// Each of the [`MEASURES`] with its interval.
    fn measures(&self) -> [(f64, Option<[f64; 2]>); 5] {
        let (group, seconds) = (self.group, |run: &Run| 1e-3 * solve_time(self.code)(run));
        [
            group.estimate(Run::iterations),
            group.estimate(divergence),
            group.estimate(distance),
            group.estimate(seconds),
            group.advantage(self.first, seconds),
        ]
    }

    fn note(&self) -> String {
        let delegate = self.group.runs[0].delegate.as_ref().map(|method| format!("ran {method}"));
        delegate.into_iter().chain(self.group.flaw()).collect::<Vec<_>>().join("; ")
    }

    fn json(&self) -> Value {
        let mut row = json!(self.group.case);
        row.as_object_mut().map(|row| row.remove("seed"));
        (row["seeds"], row["implementation"]) = (json!(self.group.runs.len()), json!(self.code));
        (row["baseline"], row["flaw"]) = (json!(self.first.case.backend), json!(self.group.flaw()));
        for (name, (value, interval)) in MEASURES.into_iter().zip(self.measures()) {
            (row[name], row[format!("{name}_interval")]) = (json!(value), json!(interval));
        }
        row
    }
}

pub(super) fn report(records: Records) -> Report {
    let groups = groups(records.runs(SWEEP));
    let is_timed = |code: &Code| {
        groups
            .iter()
            .flat_map(|group| &group.runs)
            .flat_map(|run| &run.samples)
            .any(|sample| sample.implementation == *code)
    };
    let mut codes: Vec<Code> = [Code::Plain, Code::Tuned].into_iter().filter(is_timed).collect();
    codes.extend(codes.is_empty().then_some(Code::Tuned));
    let mut rows = Vec::new();
    for (_, rivals) in gather(&groups, |group| settings(&group.case)) {
        for &code in &codes {
            rows.extend(rivals.iter().map(|&group| Row { group, first: rivals[0], code }));
        }
    }
    // Under a tolerance, one cap for each grid is only the limit on work.
    let is_capped = gather(&groups, |group| &group.case.grid)
        .iter()
        .any(|(_, same)| same.iter().any(|group| group.case.cap != same[0].case.cap));
    let varies = |n: usize| {
        groups.iter().any(|group| settings(&group.case)[n] != settings(&groups[0].case)[n])
    };
    let varying: Vec<&str> = (0..AXES.len())
        .filter(|&n| varies(n) && (AXES[n] != "cap" || is_capped))
        .map(|n| AXES[n])
        .collect();
    let is_cap_hidden = varies(6) && !is_capped;
    let fixed = groups.first().map_or(String::new(), |group| {
        let except = [&varying[..], if is_cap_hidden { &["cap"] } else { &[] }].concat();
        format!(
            "{} frames from each of {} seeds; {}.",
            group.case.frames,
            group.runs.len(),
            describe(&group.case, &except)
        )
    });
    let table = table(&rows, &varying, codes.len() > 1);
    let legend = "Speed-up is that of the solve over the first backend in the same settings, with its 95% interval.";
    let text = html! { p { (fixed) " " (legend) } (table) };
    let figures =
        codes.iter().flat_map(|&code| figures(&groups, &varying, code, code == codes[0])).collect();
    Report {
        title: "Sweep",
        sections: vec![Section { title: "Results", text, figures }],
        text: format!("{fixed}\n\n{table}\n{legend}"),
        json: json!({ "results": rows.iter().map(Row::json).collect::<Value>() }),
        files: vec![(SUMMARY, summary(&rows).csv())],
    }
}

fn table(rows: &[Row], varying: &[&str], show_code: bool) -> Table {
    let mut table = Table::new(
        &[varying, &["code", "backend", "iterations", "divergence", "solve", "speed-up", "note"]]
            .concat(),
    );
    for row in rows {
        let own = AXES
            .into_iter()
            .zip(settings(&row.group.case))
            .filter(|(axis, _)| varying.contains(axis));
        let [iterations, divergence, _, seconds, speedup] = row.measures();
        table.add(own.map(|(_, value)| value).chain([
            if show_code { row.code.name() } else { "" }.to_owned(),
            row.group.case.backend.clone(),
            format::number(iterations.0),
            format::number(divergence.0),
            format::seconds(seconds.0),
            if std::ptr::eq(row.group, row.first) { String::new() } else { show(speedup, "×") },
            row.note(),
        ]));
    }
    table.without_empty_columns()
}

fn summary(rows: &[Row]) -> Table {
    let measures =
        MEASURES.map(|name| [name.to_owned(), format!("{name}_low"), format!("{name}_high")]);
    let measures: Vec<&str> = measures.as_flattened().iter().map(String::as_str).collect();
    let mut table =
        Table::new(&[&AXES[..], &["implementation", "backend"], &measures, &["note"]].concat());
    for row in rows {
        let numbers = row.measures().map(|(value, interval)| {
            let [low, high] = interval.unwrap_or([f64::NAN; 2]);
            [value, low, high].map(datum)
        });
        let names = [row.code.name().to_owned(), row.group.case.backend.clone()];
        table.add(
            settings(&row.group.case)
                .into_iter()
                .chain(names)
                .chain(numbers.into_iter().flatten())
                .chain([row.note()]),
        );
    }
    table
}

/// The figures that show time on `code`, and those that do not depend on the code if `with_counts`.
fn figures<'a>(
    groups: &'a [Group<'a>],
    varying: &[&str],
    code: Code,
    with_counts: bool,
) -> Vec<Figure> {
    let (mut figures, time) = (Vec::new(), solve_time(code));
    let mut draw = |[name, title]: [&str; 2],
                    along: &[&str],
                    is_timed: bool,
                    figure: &dyn Fn([&str; 3], Vec<&'a Group<'a>>) -> Figure| {
        let hidden = [along, if varying.contains(&"cap") { &[] } else { &["cap"] }].concat();
        let sets = gather(groups, |group| describe(&group.case, &hidden));
        let (count, code) = (sets.len(), is_timed.then(|| code.name()));
        for (n, (words, set)) in
            sets.into_iter().enumerate().take(MAX_FIGURES).filter(|_| is_timed || with_counts)
        {
            let number = (count > 1).then(|| (n + 1).to_string());
            let name = [Some(name), code, number.as_deref()]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join("-");
            let code = code.map(|code| format!(", {code} code")).unwrap_or_default();
            let rest = if count > MAX_FIGURES {
                format!(" Only {MAX_FIGURES} of {count} settings are drawn.")
            } else {
                String::new()
            };
            figures.push(figure([&name, title, &format!("With {words}{code}.{rest}")], set));
        }
    };
    draw(["work-precision", "Work and precision"], &["cap", "tolerance"], true, &|words, set| {
        cost::lines(
            words,
            (SOLVE_TIME, Scale::Log),
            DIVERGENCE,
            by_backend(set, |group| group.mark(group.estimate(time).0, divergence)),
        )
    });
    if varying.contains(&"cap") {
        draw(
            ["divergence-by-cap", "Error against the iteration cap"],
            &["cap"],
            false,
            &|words, set| cost::by_cap(words, set, DIVERGENCE, divergence),
        );
    }
    if varying.contains(&"grid") {
        draw(["time-by-grid", "Time against grid size"], &["grid"], true, &|words, set| {
            cost::by_grid(words, set, SOLVE_TIME, time)
        });
    }
    if groups.iter().any(|group| group.case.tolerance.is_some()) {
        if varying.contains(&"grid") {
            draw(
                ["iterations-by-grid", "Iterations against grid size"],
                &["grid"],
                false,
                &|words, set| cost::by_grid(words, set, ITERATIONS, Run::iterations),
            );
        }
        draw(
            ["iterations-by-frame", "Iterations frame by frame, for the first seed"],
            &[],
            false,
            &|words, set| {
                cost::by_frame(
                    words,
                    set.iter().map(|group| group.runs[0]),
                    "iterations",
                    cost::iterations_by_frame,
                )
            },
        );
    }
    figures
}
