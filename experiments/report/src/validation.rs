//! The report of `validate`: each value beside its tolerance, and each curve beside its reference.

use eddylab_lab::record::{Adapter, Provenance};
use eddylab_lab::validation::{Bound, Chart, Check, Curve, Finding};
use eddylab_solvers::Error;
use maud::html;
use serde_json::{Value, json};

use super::page::PAGE;
use super::publication::write_parts;
use super::{Report, Section, page, words};
use crate::figures::{Axis, Body, Figure, Lines, Mark, Panel, Panels, Scale, Series};
use eddylab_formats::failure::Result;
use eddylab_formats::output::Folder;
use eddylab_formats::table::Table;
use eddylab_formats::{console, format};

/// A reference with more points than this is drawn as a line.
const MOST_MARKS: usize = 40;

fn row(check: &Check) -> [String; 4] {
    let bound = check.bound.map(|bound| match bound {
        Bound::AtMost(most) => format!("at most {}", format::number(most)),
        Bound::AtLeast(least) => format!("at least {}", format::number(least)),
    });
    let verdict = if check.holds() { bound.as_ref().map_or("", |_| "holds") } else { "FAILS" };
    [
        check.what.clone(),
        format::number(check.measured),
        bound.unwrap_or_default(),
        verdict.to_owned(),
    ]
}

fn figure(name: String, chart: &Chart) -> Figure {
    let series = |curve: &Curve| {
        let marks = curve.points.iter().map(|&[x, y]| Mark::at(x, y)).collect();
        let series = Series::new(if curve.is_reference { "reference" } else { &curve.name }, marks)
            .labelled(curve.name.clone());
        if curve.is_reference && curve.points.len() <= MOST_MARKS {
            series.scattered()
        } else {
            series.unmarked()
        }
    };
    let axis = |n: usize| {
        let values = || chart.curves.iter().flat_map(|curve| &curve.points).map(|point| point[n]);
        let [low, high] = [values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max)];
        let margin = 0.04 * (high - low) * n as f64;
        match chart.is_logarithmic {
            true => Axis::new(chart.labels[n], [Scale::Doubling, Scale::Log][n]),
            false => {
                Axis::new(chart.labels[n], Scale::Linear).with_limits([low - margin, high + margin])
            }
        }
    };
    let lines = Lines { x: axis(0), y: axis(1), series: chart.curves.iter().map(series).collect() };
    Figure::new(name, &chart.title, "", lines)
}

fn section(name: &str, finding: &Finding) -> Section {
    let mut table = Table::new(&["figure", "measured", "tolerance", ""]);
    finding.checks.iter().for_each(|check| table.add(row(check)));
    let named = |chart: &Chart| {
        figure(
            if finding.charts.len() > 1 {
                format!("{name}-{}", words::slug(&chart.title))
            } else {
                name.to_owned()
            },
            chart,
        )
    };
    let mut figures = Vec::from_iter(finding.charts.iter().map(named));
    if !finding.pictures.is_empty() {
        let panels = finding
            .pictures
            .iter()
            .map(|(label, picture)| Some(Panel::picture(label.clone(), picture.clone())));
        let body = Body::Panels(Panels { columns: 3, panels: panels.collect() });
        figures.push(Figure::new(format!("{name}-fields"), "At the end", "", body));
    }
    Section::new(finding.title, html! { p { (finding.method) } (table) }, figures)
        .exporting(name, table)
}

fn describe(name: &str, finding: &Finding) -> Value {
    let check = |check: &Check| {
        let mut json =
            json!({ "what": check.what, "measured": check.measured, "holds": check.holds() });
        match check.bound {
            Some(Bound::AtMost(most)) => json["at_most"] = json!(most),
            Some(Bound::AtLeast(least)) => json["at_least"] = json!(least),
            None => {}
        }
        json
    };
    let holds = finding.checks.iter().all(Check::holds);
    json!({ "name": name, "holds": holds, "checks": finding.checks.iter().map(check).collect::<Value>() })
}

/// Writes the report, prints its summary, and returns the cases that failed or could not run.
pub fn publish_findings<'a>(
    findings: &[(&'a str, std::result::Result<Finding, Error>)],
    adapter: Option<Adapter>,
    folder: &Folder,
    json: bool,
) -> Result<Vec<&'a str>> {
    let (mut report, mut failed) = (Report::default(), Vec::new());
    let machine =
        adapter.as_ref().map_or_else(|| words::hardware(&Provenance::unnamed()), Adapter::label);
    let mut table = Table::new(&["case", "figure", "measured", "tolerance", ""]);
    for (name, finding) in findings {
        failed.extend(
            (!finding.as_ref().is_ok_and(|own| own.checks.iter().all(Check::holds)))
                .then_some(*name),
        );
        match finding {
            Ok(finding) => {
                finding.checks.iter().for_each(|check| {
                    table.add([(*name).to_owned()].into_iter().chain(row(check)))
                });
                let mut section = section(name, finding);
                for figure in &mut section.figures {
                    (figure.machine, figure.seeds) = (machine.clone(), String::new());
                }
                report.sections.push(section);
                report.list("cases", [describe(name, finding)]);
                for (reynolds, [y, u]) in &finding.profiles {
                    let profile = json!({ "reynolds": reynolds, "y": y, "u": u });
                    // The first profile's fields are also copied to the top level of the JSON.
                    for (key, value) in profile.as_object().into_iter().flatten() {
                        report.json.entry(key).or_insert(value.clone());
                    }
                    report.list("profiles", [profile]);
                }
            }
            Err(cause) => {
                table.add([name, &*cause.to_string(), "", "", "FAILS"].map(str::to_owned));
                report.sections.push(Section::new(
                    *name,
                    html! { p.caveat { (cause) } },
                    Vec::new(),
                ));
                report.list(
                    "cases",
                    [json!({ "name": name, "holds": false, "error": cause.to_string() })],
                );
            }
        }
    }
    folder.begin()?;
    let (drawings, path) = (write_parts(&report, folder)?, folder.path(PAGE).display().to_string());
    let summary = if failed.is_empty() {
        "Every figure is within its tolerance.".to_owned()
    } else {
        format!("These cases fail: {}.", failed.join(", "))
    };
    let how = adapter.as_ref().map_or("in f64".to_owned(), |own| {
        format!(
            "on {}: gases and solids in f32, and the pressure of liquids refined to f64",
            own.label()
        )
    });
    report.json.extend(adapter.map(|own| ("adapter".to_owned(), json!(own))));
    let body = html! { p { "By eddylab " (env!("CARGO_PKG_VERSION")) ", " (how) ". " (summary) } (page::sections(&report, &drawings)) };
    folder.write(PAGE, page::document("Validation", body).as_bytes())?;
    folder.finish()?;
    report.json.extend([
        ("holds".to_owned(), json!(failed.is_empty())),
        ("report".to_owned(), json!(path)),
    ]);
    match json {
        true => console::print_json(&Value::Object(report.json)),
        false => console::print(format!("{table}\n{summary} The report is {path}")),
    }
    Ok(failed)
}
