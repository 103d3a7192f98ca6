//! From records to files: the pages, their figures and tables, and what the command prints.

use eddylab_lab::record::{Plot, PlotStyle};
use eddylab_solvers::Error;
use indexmap::IndexSet;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::page::PAGE;
use super::record_set::RecordSet;
use super::{Report, caveats, overview, page, reproduction, sweep};
use crate::figures::{self, Body, Figure};
use eddylab_formats::console;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::output::{self, Folder};
use eddylab_formats::table;

/// The folder of the pages of each machine and kind of core.
const MACHINES: &str = "machines";

/// The user's changes to a report's figures.
#[derive(Default)]
pub struct Restyle {
    /// Figures to draw in place of those that the records name.
    pub plots: Option<Vec<Plot>>,
    /// If set, `look` applies only to the figure of this name.
    pub figure: Option<String>,
    pub look: PlotStyle,
}

/// The reports, ready to write, each with its subfolder and the machines that it covers.
pub struct Publication<'a> {
    record_set: &'a RecordSet,
    reports: Vec<(String, Vec<usize>, Report)>,
    json: bool,
}

/// Fails if a report could overwrite a file in `folder`, unless `--force` was given.
pub fn check(folder: &Folder) -> Result<()> {
    folder.check([PAGE, reproduction::CLAIMS, sweep::SUMMARY])?;
    for (within, ends) in [("figures", ["svg", "png", "pdf"]), ("tables", ["csv", "md", "tex"])] {
        folder.check_like(within, |name| {
            ends.iter().chain(&["csv"]).any(|end| name.ends_with(end))
        })?;
    }
    folder.names_in(MACHINES).try_for_each(|name| check(&folder.within(MACHINES).within(&name)))
}

fn slug(label: &str) -> String {
    let words = label.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(80).collect()
}

pub fn compose<'a>(
    record_set: &'a RecordSet,
    restyle: &Restyle,
    json: bool,
) -> Result<Publication<'a>> {
    let (mut top, views, mut reports) = (Report::default(), record_set.views(), Vec::new());
    let of_view = |mut report: Report, view: &super::record_set::View| {
        let (before, is_private) =
            (report.sections.len(), view.records.iter().any(|own| own.shows_users_picture()));
        overview::add_view(&mut report, view, &caveats::of(record_set, &[view.machine]));
        // Any figure of a search, or of the user's own curves, may hold a software adapter's times.
        let is_software = view.records.iter().any(|own| own.outline.is_some() && own.is_software());
        for figure in report.sections[before..].iter_mut().flat_map(|section| &mut section.figures)
        {
            match figure.body {
                Body::Panels(_) => figure.is_private = is_private,
                _ => {
                    figure.warning = caveats::heading(
                        record_set,
                        view.machine,
                        is_software || figure.warning == Some(caveats::SOFTWARE),
                    )
                }
            }
        }
        report.sections.push(page::method(&view.records));
        report
    };
    let missing = sweep::add_to(&mut top, record_set, restyle.plots.as_deref(), json);
    // With `--figures`, one that cannot be drawn is an error. Otherwise it is only a warning.
    match &restyle.plots {
        Some(plots) if plots.is_empty() => {
            return Err(Failure::flag("--figures", "the file has no `[[figure]]`"));
        }
        Some(_) if record_set.sweeps.is_empty() => {
            return Err(Failure::flag(
                "--figures",
                "these records are of no sweep that `[[figure]]` can draw",
            ));
        }
        Some(_) if !missing.is_empty() => {
            return Err(Failure::flag("--figures", missing.join("; ")));
        }
        _ => missing.into_iter().for_each(console::warn),
    }
    match &views[..] {
        [] => {}
        [view] => top = of_view(top, view),
        _ => {
            let mut each: Vec<(_, String, String, _)> = Vec::new();
            for view in &views {
                let (label, mut folder) = (
                    record_set.label(view.machine),
                    format!("{MACHINES}/{}", slug(&record_set.label(view.machine))),
                );
                while folder.ends_with('/') || each.iter().any(|own| own.2 == folder) {
                    folder += "x";
                }
                each.push((view, label, folder, of_view(Report::default(), view)));
            }
            overview::add_to(&mut top, &each);
            reports.extend(
                each.into_iter()
                    .map(|(view, _, folder, report)| (folder, vec![view.machine], report)),
            );
        }
    }
    // Records with no core are shown with each core of their machine, not listed as a machine.
    let is_named = |n: &usize| {
        views.iter().any(|view| view.machine == *n)
            || record_set.sweeps.values().any(|own| own.digests.iter().any(|own| own.machine == *n))
    };
    reports.push((String::new(), (0..record_set.machines.len()).filter(is_named).collect(), top));
    let mut figures: Vec<&mut Figure> = reports
        .iter_mut()
        .flat_map(|own| &mut own.2.sections)
        .flat_map(|own| &mut own.figures)
        .collect();
    if let Some(name) = &restyle.figure {
        let unknown = Error::unknown("figure", name, figures.iter().map(|figure| &*figure.name));
        figures.retain(|figure| figure.name == *name);
        figures.first().ok_or_else(|| Failure::flag("--figure", unknown))?;
    }
    let series: IndexSet<&str> = figures.iter().flat_map(|figure| figure.series()).collect();
    let mut named = restyle.look.only.iter().chain(restyle.look.labels.iter().map(|own| &own.0));
    if let Some(name) = named.find(|name| !series.contains(name.as_str())) {
        return Err(Error::unknown("series", name, series).into());
    }
    let PlotStyle { axis_labels, limits, labels, .. } = &restyle.look;
    let is_for_axes = axis_labels.iter().any(Option::is_some) || limits.iter().any(Option::is_some);
    if is_for_axes && !figures.iter().any(|figure| matches!(figure.body, Body::Lines(_))) {
        return Err(Failure::Input(
            "the labels and limits of axes apply only to plots of lines, and there is none here"
                .to_owned(),
        ));
    }
    figures.into_iter().for_each(|figure| figure.restyle(&restyle.look));
    for section in
        reports.iter_mut().flat_map(|own| &mut own.2.sections).filter(|_| restyle.figure.is_none())
    {
        section.text = table::relabel_markup(&section.text, labels);
        section.tables.iter_mut().for_each(|(_, table)| table.relabel(labels));
    }
    Ok(Publication { record_set, reports, json })
}

/// Writes a figure's files, and returns its SVG.
fn write_figure(figure: &Figure, folder: &Folder) -> Result<String> {
    let (svg, name) = (figure.svg(), |end: &str| format!("figures/{}.{end}", figure.file_name()));
    let pdf =
        figure.pdf(&svg).map_err(|cause| Failure::writing(&folder.path(&name("pdf")), cause))?;
    folder.write(&name("svg"), svg.as_bytes())?;
    folder.write(&name("pdf"), &pdf)?;
    folder.write(&name("png"), &figure.png())?;
    folder.write(&name("csv"), &figure.data().csv())?;
    Ok(svg)
}

/// Writes the figures in parallel, on up to four threads, and returns their SVGs.
fn write_figures(figures: &[&Figure], folder: &Folder) -> Result<Vec<String>> {
    // Only this thread knows the command's inputs, which not even `--force` may replace.
    for (figure, end) in
        figures.iter().flat_map(|own| ["svg", "pdf", "png", "csv"].map(|end| (own, end)))
    {
        output::claim_file(&folder.path(&format!("figures/{}.{end}", figure.file_name())), true)?;
    }
    // Use a local pool, because rayon's global one would not survive a fork of Python.
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(4);
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = pool.map_err(|cause| Failure::Work(format!("cannot start threads: {cause}")))?;
    pool.install(|| figures.par_iter().map(|figure| write_figure(figure, folder)).collect())
}

/// Writes all of a report but its page, and returns the SVG of each figure.
pub(super) fn write_parts(report: &Report, folder: &Folder) -> Result<Vec<String>> {
    for (name, table) in report.sections.iter().flat_map(|section| &section.tables) {
        folder.write(&format!("tables/{name}.csv"), &table.csv())?;
        folder.write(&format!("tables/{name}.md"), table.markdown().as_bytes())?;
        folder.write(&format!("tables/{name}.tex"), table.latex().as_bytes())?;
    }
    report.files.iter().try_for_each(|(name, bytes)| folder.write(name, bytes))?;
    let svgs = write_figures(
        &Vec::from_iter(report.sections.iter().flat_map(|own| &own.figures)),
        folder,
    )?;
    let letters =
        IndexSet::<char>::from_iter(svgs.iter().flat_map(|svg| figures::missing_letters(svg)));
    if !letters.is_empty() {
        console::warn(format!(
            "the figures' font has no letters for “{}”, so PNG and PDF show boxes there: use the SVG, or another --label",
            String::from_iter(letters.into_iter().take(40))
        ));
    }
    Ok(svgs)
}

impl Publication<'_> {
    /// Writes the reports. The top page is written last, so it exists only if all is complete.
    pub fn write(self, root: &Folder) -> Result<()> {
        #[derive(Serialize)]
        struct Printed {
            #[serde(flatten)]
            rest: Map<String, Value>,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            results: Vec<Box<RawValue>>,
        }
        let mut within = Vec::new();
        root.begin()?;
        for (name, machines, mut report) in self.reports {
            let folder = root.within(&name);
            let svgs = write_parts(&report, &folder)?;
            folder
                .write(PAGE, page::render(&report, &svgs, self.record_set, &machines).as_bytes())?;
            let (caveats, page) =
                (caveats::of(self.record_set, &machines), folder.path(PAGE).display().to_string());
            let about = |&n: &usize| {
                let machine = &self.record_set.machines[n];
                json!({ "machine": self.record_set.label(n), "provenance": machine.provenance, "core": machine.core })
            };
            match &machines[..] {
                [one] => report.json.extend(about(one).as_object().cloned().unwrap_or_default()),
                _ => report.list("machines", machines.iter().map(about)),
            }
            report
                .json
                .entry("caveat")
                .or_insert(json!((!caveats.is_empty()).then(|| caveats.join(" "))));
            report.json.insert("report".to_owned(), json!(page));
            if !name.is_empty() {
                within.push(Value::Object(report.json));
            } else if self.json {
                report.json.extend(
                    (!within.is_empty())
                        .then(|| ("reports".to_owned(), std::mem::take(&mut within).into())),
                );
                let printed = Printed { rest: report.json, results: report.results };
                console::print(serde_json::to_string_pretty(&printed).expect("it is plain data"));
            } else {
                caveats.into_iter().for_each(console::print);
                console::print(format!("{}\n\nThe report is {page}", report.text.trim_end()));
            }
        }
        root.finish()
    }
}
