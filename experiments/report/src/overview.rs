//! The report of one machine and kind of core, and the page that sets several side by side.

use eddylab_formats::table::Table;
use eddylab_lab::experiment::BUDGET_RENDERING;
use eddylab_lab::paper::CLAIMS;
use eddylab_lab::record::{Measurement, Plot, Records};
use maud::html;

use super::group::group_by_key;
use super::page::PAGE;
use super::paper::{self, Evidence};
use super::record_set::View;
use super::words::slug;
use super::{
    Report, Section, budget, gpu, own_curves, pictures, studies, sustained, transfers, tuning,
};

/// The figures that replace those of the records, and messages on any that cannot be drawn.
pub(super) type Asked<'a> = (Option<&'a [Plot]>, &'a mut Vec<String>);

/// Adds a section for each kind of record in the view.
pub(super) fn add_view(report: &mut Report, view: &View, caveats: &[String], asked: Asked) {
    let (own, built_in): (Vec<_>, Vec<_>) =
        view.records.iter().partition(|record| record.outline.is_some());
    let (own, built_in) = (Records(&own), Records(&built_in));
    budget::add_to(report, built_in);
    sustained::add_to(report, Records(&view.records));
    tuning::add_to(report, own);
    paper::add_to(report, built_in, caveats);
    gpu::add_to(report, built_in);
    transfers::add_to(report, built_in);
    add_own(report, own, asked);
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
fn add_own(report: &mut Report, records: Records, (plots, missing): Asked) {
    let experiments = group_by_key(records.0.iter().copied(), |record| &record.experiment);
    for (name, own) in &experiments {
        let Some(outline) = &own[0].outline else { continue };
        let (before, mut figures) = (report.sections.len(), Vec::new());
        let suffix = if experiments.len() > 1 { format!("-{}", slug(name)) } else { String::new() };
        own_curves::add_to(report, own, plots.unwrap_or(&outline.figures), &suffix, missing);
        figures.extend(pictures::pressures(records.pressures(name)));
        for (scene, stills) in
            group_by_key(records.stills(name), |still| &still.case.scene).into_iter().take(8)
        {
            figures.extend(pictures::stills(
                &stills,
                [&format!("picture-{}", slug(scene)), scene, ""],
            ));
        }
        studies::add_to(report, &outline.title, own, &suffix);
        figures.iter_mut().for_each(|figure| figure.name += &suffix);
        report
            .sections
            .extend((!figures.is_empty()).then(|| Section::new(&outline.title, html! {}, figures)));
        if report.sections.len() > before {
            report.set_title_if_empty(&outline.title);
        }
    }
}

/// A view, with its label, its folder and its own report.
type Labelled<'a> = (&'a View<'a>, String, String, Report);

/// The first sentence of each view's answer, under its name, and then what all the answers share.
fn answer(views: &[Labelled]) -> Vec<String> {
    let is_shared = |text: &&String| views.iter().all(|own| own.3.answer().contains(text));
    let firsts = views.iter().filter_map(|(_, label, _, own)| {
        own.answer().first().filter(|text| !is_shared(text)).map(|text| format!("{label}: {text}"))
    });
    firsts
        .chain(views[0].3.answer().iter().filter(is_shared).map(|text| format!("On each: {text}")))
        .collect()
}

/// Sets the views side by side.
pub(super) fn add_to(report: &mut Report, views: &[Labelled]) {
    let links = html! { ul { @for (_, label, folder, _) in views { li { a href={ (folder) "/" (PAGE) } { (label) } } } } };
    let text = html! { p { "Timings are never pooled: each machine and kind of core has a report of its own." } (links) };
    report.set_title_if_empty(&views[0].3.title);
    report.announce(Section {
        text,
        ..Section::of_findings("Each machine", answer(views), Vec::new())
    });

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

    let judged = views.iter().filter(|own| own.3.json.contains_key("claims"));
    let judged = Vec::from_iter(
        judged.filter_map(|own| Some((&*own.1, Evidence::new(Records(&own.0.records))?))),
    );
    let mut verdicts = Table::new(&Vec::from_iter(
        ["the paper says"].into_iter().chain(judged.iter().map(|own| own.0)),
    ));
    for (id, statement) in
        CLAIMS.into_iter().filter(|claim| judged.iter().any(|own| own.1.verdict(claim.0).is_some()))
    {
        verdicts.add(
            [statement.to_owned()]
                .into_iter()
                .chain(judged.iter().map(|own| own.1.verdict(id).unwrap_or_default())),
        );
    }
    if !verdicts.is_empty() {
        report.text += &format!("{verdicts}\n");
        report.sections.push(
            Section::new("Verdicts", html! { (verdicts) }, Vec::new())
                .exporting("verdicts", verdicts),
        );
    }

    let has_table = |own: &&Labelled| {
        ["tuning", "sustained", "curves", "studies"].iter().any(|key| own.3.json.contains_key(*key))
    };
    for (_, label, _, own) in views.iter().filter(has_table) {
        report.text += &format!("{label}:\n{}", own.text);
        report.sections.push(Section::new(label, own.sections[0].text.clone(), Vec::new()));
    }
}
