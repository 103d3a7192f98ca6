//! The report of one machine and kind of core, and the page that sets several side by side.

use eddylab_lab::experiment::BUDGET_RENDERING;
use eddylab_lab::paper::{self, CLAIMS, experiment};
use eddylab_lab::record::{Measurement, Records};
use maud::html;

use super::convergence::{self, ERROR, ITERATIONS, RESIDUAL, TIME};
use super::group::group_by_key;
use super::page::PAGE;
use super::record_set::View;
use super::{Report, Section, budget, gpu, pictures, reproduction, sustained, transfers, tuning};
use eddylab_formats::table::Table;

/// Adds a section for each kind of record in the view.
pub(super) fn add_view(report: &mut Report, view: &View, caveats: &[String]) {
    let (own, built_in): (Vec<_>, Vec<_>) =
        view.records.iter().partition(|record| record.outline.is_some());
    let (own, built_in) = (Records(&own), Records(&built_in));
    budget::add_to(report, built_in);
    sustained::add_to(report, Records(&view.records));
    tuning::add_to(report, own);
    if !built_in.runs(experiment::CLAIMS).is_empty() {
        reproduction::add_to(report, built_in, caveats);
    }
    gpu::add_to(report, built_in);
    transfers::add_to(report, built_in);
    add_own(report, own);
    let mut losses = Table::new(&["experiment", "backend", "reason"]);
    for record in &view.records {
        if let Measurement::Lost(lost) = &record.measurement {
            losses.add([record.experiment.clone(), lost.case.backend.clone(), lost.reason.clone()]);
        }
    }
    if !losses.is_empty() {
        report.text += &format!("These cases gave no result:\n\n{losses}\n");
        report.sections.push(Section::new("Cases with no result", html! { (losses) }, Vec::new()));
    }
    report.set_title_if_empty("Records");
}

/// The curves, pictures and motions of the user's experiments.
fn add_own(report: &mut Report, records: Records) {
    for (number, (name, own)) in (1..).zip(group_by_key(records.0, |record| &record.experiment)) {
        let mut figures = Vec::new();
        let setting = |curve: &&eddylab_lab::record::Curve| {
            (
                curve.case.scene.clone(),
                curve.case.grid.clone(),
                curve.case.precision,
                curve.case.device.clone(),
                curve.implementation,
            )
        };
        for (n, (_, mut curves)) in (1..=8).zip(group_by_key(records.curves(name), setting)) {
            let seed = curves[0].case.seed;
            curves.retain(|curve| curve.case.seed == seed);
            figures.extend(convergence::curves(
                &curves,
                [ITERATIONS, RESIDUAL],
                [&format!("residual-by-iteration-{n}"), "Residual against iteration"],
            ));
            figures.extend(convergence::curves(
                &curves,
                [TIME, ERROR],
                [&format!("work-precision-{n}"), "Work and precision"],
            ));
        }
        figures.extend(convergence::pressures(records.pressures(name)));
        for (n, (scene, stills)) in
            (1..=8).zip(group_by_key(records.stills(name), |still| &still.case.scene))
        {
            figures.extend(pictures::figure(&stills, [&n.to_string(), scene, ""]));
        }
        figures.extend(transfers::conserved(&records.motions(name)));
        figures.iter_mut().for_each(|figure| figure.name += &format!("-of-{number}"));
        if let Some(outline) = own[0].outline.as_ref().filter(|_| !figures.is_empty()) {
            report.set_title_if_empty(&outline.title);
            report.sections.push(Section::new(&outline.title, html! {}, figures));
        }
    }
}

/// Sets the views side by side. Each comes with its label, its folder and its own report.
pub(super) fn add_to(report: &mut Report, views: &[(&View, String, String, Report)]) {
    let links = html! { ul { @for (_, label, folder, _) in views { li { a href={ (folder) "/" (PAGE) } { (label) } } } } };
    let text = html! { p { "Timings are never pooled: each machine and kind of core has a report of its own." } (links) };
    report.set_title_if_empty(&views[0].3.title);
    report.sections.push(Section::new("Reports", text, Vec::new()));

    let (mut largest, mut notes) =
        (Table::new(&[&["core"][..], &budget::LARGEST].concat()), Vec::new());
    for (view, label, ..) in views {
        let records = Records(&view.records);
        eddylab_lab::budget::largest(records).into_iter().for_each(|own| {
            largest.add([label.clone()].into_iter().chain(budget::largest_row(own)))
        });
        notes.extend(
            (!records.draws(BUDGET_RENDERING).is_empty())
                .then(|| format!("{label}: {}", eddylab_lab::budget::drawing(records))),
        );
    }
    if !largest.is_empty() {
        let rule = format!("{} {}", eddylab_lab::budget::RULE, notes.join(" "));
        report.text += &format!("{largest}\n{rule}\n\n");
        report.sections.push(
            Section::new("The frame budget", html! { p { (rule) } (largest) }, Vec::new())
                .exporting("largest-grids", largest),
        );
    }

    let judged: Vec<_> = views
        .iter()
        .filter(|own| own.3.json.contains_key("claims"))
        .map(|own| (&*own.1, paper::judge(Records(&own.0.records))))
        .collect();
    if !judged.is_empty() {
        let mut verdicts = Table::new(&Vec::from_iter(
            ["the paper says"].into_iter().chain(judged.iter().map(|own| own.0)),
        ));
        for (id, statement) in CLAIMS {
            verdicts.add(
                [statement.to_owned()]
                    .into_iter()
                    .chain(judged.iter().map(|own| paper::summary(&own.1, id))),
            );
        }
        report.text += &format!("{verdicts}\n");
        report.sections.push(
            Section::new("Verdicts", html! { (verdicts) }, Vec::new())
                .exporting("verdicts", verdicts),
        );
    }

    for (_, label, _, own) in views
        .iter()
        .filter(|own| ["tuning", "sustained"].iter().any(|key| own.3.json.contains_key(*key)))
    {
        report.text += &format!("{label}:\n{}", own.text);
        report.sections.push(Section::new(label, own.sections[0].text.clone(), Vec::new()));
    }
}
