//! From records to files: the pages, their figures and tables, and what the command prints.

use eddylab_lab::record::Plot;
use indexmap::IndexSet;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::page::PAGE;
use super::record_set::{RecordSet, View};
use super::{Report, Restyle, Section, caveats, overview, page, paper, sweep};
use crate::figures::{self, Body, Drawing, Figure};
use crate::replication::Replication;
use crate::words::slug;
use eddylab_formats::console;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::output::{self, Folder};
use maud::html;

/// The folder of the pages of each machine and kind of core.
const MACHINES: &str = "machines";
/// The endings of a figure's files: its pictures, its data and its caption.
const FIGURE_FILES: [&str; 5] = ["svg", "pdf", "png", "csv", "txt"];

/// The reports, ready to write, each with its subfolder and the machines that it covers.
pub struct Publication<'a> {
    record_set: &'a RecordSet,
    reports: Vec<(String, Vec<usize>, Report)>,
    json: bool,
}

/// Fails if a report could overwrite a file in `folder`, unless `--force` was given.
pub fn check(folder: &Folder) -> Result<()> {
    folder.check([PAGE, paper::CLAIMS, sweep::SUMMARY])?;
    for (within, ends) in [("figures", &FIGURE_FILES[..]), ("tables", &["csv", "md", "tex"])] {
        folder.check_like(within, |name| ends.iter().any(|end| name.ends_with(end)))?;
    }
    folder.names_in(MACHINES).try_for_each(|name| check(&folder.within(MACHINES).within(&name)))
}

/// Makes names safe for files, as records may have been edited, and numbers any that repeat.
fn make_distinct<'a>(names: impl Iterator<Item = &'a mut String>) {
    let mut taken = IndexSet::new();
    for name in names {
        let stem = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
        let mut each =
            [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
        *name = each.find(|own| taken.insert(own.to_lowercase())).expect("the numbers never end");
    }
}

/// Adds the sections of one machine, whose figures name it and carry its warnings.
fn add_view(report: &mut Report, record_set: &RecordSet, view: &View, asked: overview::Asked) {
    let (before, is_private) =
        (report.sections.len(), view.records.iter().any(|own| own.shows_users_picture()));
    overview::add_view(report, view, &caveats::of(record_set, &[view.machine]), asked);
    // Any figure of a search may hold a software adapter's times.
    let is_software = view.records.iter().any(|own| own.outline.is_some() && own.is_software());
    for figure in report.sections[before..].iter_mut().flat_map(|section| &mut section.figures) {
        figure.machine = record_set.describe(view.machine);
        let is_software = is_software || figure.warning == Some(caveats::SOFTWARE);
        match figure.body {
            Body::Panels(_) => figure.is_private = is_private,
            _ => figure.warning = caveats::heading(record_set, view.machine, is_software),
        }
    }
    report.sections.push(page::method(&view.records));
}

/// With `--figures`, one that cannot be drawn is an error. Otherwise it is only a warning.
fn check_drawn(
    record_set: &RecordSet,
    plots: Option<&[Plot]>,
    mut missing: IndexSet<String>,
) -> Result<()> {
    let Some(plots) = plots else {
        missing.into_iter().for_each(console::warn);
        return Ok(());
    };
    let has_records = |plot: &&Plot| {
        if plot.is_curve() { record_set.has_curves() } else { !record_set.sweeps.is_empty() }
    };
    missing.extend(plots.iter().filter(|plot| !has_records(plot)).map(|plot| {
        format!("these records are of no sweep that can give the figure `{}`", plot.name)
    }));
    missing.extend(plots.is_empty().then(|| "the file has no `[[figure]]`".to_owned()));
    if missing.is_empty() {
        Ok(())
    } else {
        Err(Failure::flag("--figures", Vec::from_iter(missing).join("; ")))
    }
}

pub fn compose<'a>(
    record_set: &'a RecordSet,
    restyle: &Restyle,
    json: bool,
) -> Result<Publication<'a>> {
    let (mut top, views, mut reports) = (Report::default(), record_set.views(), Vec::new());
    let plots = restyle.plots.as_deref();
    let mut missing = sweep::add_to(&mut top, record_set, plots, json);
    match &views[..] {
        [] => {}
        [view] => add_view(&mut top, record_set, view, (plots, &mut missing)),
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
                let mut own = Report::default();
                add_view(&mut own, record_set, view, (plots, &mut missing));
                each.push((view, label, folder, own));
            }
            overview::add_to(&mut top, &each);
            reports.extend(
                each.into_iter()
                    .map(|(view, _, folder, report)| (folder, vec![view.machine], report)),
            );
        }
    }
    check_drawn(record_set, plots, missing.into_iter().collect())?;
    // Records with no core are shown with each core of their machine, not listed as a machine.
    let is_named = |n: &usize| {
        views.iter().any(|view| view.machine == *n)
            || record_set.sweeps.values().any(|own| own.digests.iter().any(|own| own.machine == *n))
    };
    reports.push((String::new(), (0..record_set.machines.len()).filter(is_named).collect(), top));
    for (.., report) in &mut reports {
        make_distinct(
            report.sections.iter_mut().flat_map(|own| &mut own.figures).map(|own| &mut own.name),
        );
        make_distinct(
            report.sections.iter_mut().flat_map(|own| &mut own.tables).map(|own| &mut own.0),
        );
    }
    restyle.apply(&mut reports)?;
    Ok(Publication { record_set, reports, json })
}

fn figure_paths(figure: &Figure) -> [String; 5] {
    FIGURE_FILES.map(|end| format!("figures/{}.{end}", figure.name))
}

fn write_figure(figure: &Figure, folder: &Folder) -> Result<Drawing> {
    let (drawing, caption) =
        (figure.draw(), format!("{}. {}\n", figure.title, figure.full_caption()));
    let contents = [
        Ok(drawing.svg.clone().into_bytes()),
        drawing.pdf(),
        drawing.png(),
        Ok(figure.data().csv()),
        Ok(caption.into_bytes()),
    ];
    for (name, bytes) in figure_paths(figure).iter().zip(contents) {
        folder.write(name, &bytes.map_err(|cause| Failure::writing(&folder.path(name), cause))?)?;
    }
    Ok(drawing)
}

/// Writes the figures in parallel, on up to four threads.
fn write_figures(figures: &[&Figure], folder: &Folder) -> Result<Vec<Drawing>> {
    // Only this thread knows the command's inputs, which not even `--force` may replace.
    for name in figures.iter().flat_map(|own| figure_paths(own)) {
        output::claim_file(&folder.path(&name), true)?;
    }
    // Use a local pool, because rayon's global one would not survive a fork of Python.
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(4);
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = pool.map_err(|cause| Failure::Work(format!("cannot start threads: {cause}")))?;
    pool.install(|| figures.par_iter().map(|figure| write_figure(figure, folder)).collect())
}

/// Writes all of a report but its page, and returns its figures as drawn.
pub(super) fn write_parts(report: &Report, folder: &Folder) -> Result<Vec<Drawing>> {
    for (name, table) in report.sections.iter().flat_map(|section| &section.tables) {
        folder.write(&format!("tables/{name}.csv"), &table.csv())?;
        folder.write(&format!("tables/{name}.md"), table.markdown().as_bytes())?;
        folder.write(&format!("tables/{name}.tex"), table.latex().as_bytes())?;
    }
    report.files.iter().try_for_each(|(name, bytes)| folder.write(name, bytes))?;
    let drawings = write_figures(
        &Vec::from_iter(report.sections.iter().flat_map(|own| &own.figures)),
        folder,
    )?;
    let letters = IndexSet::<char>::from_iter(
        drawings.iter().flat_map(|own| figures::missing_letters(&own.svg)),
    );
    if !letters.is_empty() {
        console::warn(format!(
            "the figures' font has no letters for “{}”, so PNG and PDF show boxes there: use the SVG, or another --label",
            String::from_iter(letters.into_iter().take(40))
        ));
    }
    Ok(drawings)
}

impl Publication<'_> {
    /// Puts a rerun's replication first, and prints only that.
    pub fn opening_with(mut self, Replication { sentence, table, json }: Replication) -> Self {
        let (.., top) = self.reports.last_mut().expect("the top page is the last");
        let mut section = Section::of_findings("Replication", vec![sentence], Vec::new());
        top.text.clone_from(&section.findings[0]);
        if !table.is_empty() {
            top.text += &format!("\n\n{}", table.first(30));
            section = Section { text: html! { (table.first(200)) }, ..section }
                .exporting("replication", table);
        }
        top.json.insert("replication".to_owned(), json);
        top.sections.insert(0, section);
        self
    }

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
            let drawings = write_parts(&report, &folder)?;
            folder.write(
                PAGE,
                page::render(&report, &drawings, self.record_set, &machines).as_bytes(),
            )?;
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
            report.json.insert("answer".to_owned(), json!(report.answer()));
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
