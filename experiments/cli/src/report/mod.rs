//! Reports: tables and figures as functions of records alone, and the page that holds them.

mod convergence;
mod cost;
mod group;
mod instead;
mod page;
mod pictures;
mod reproduction;
mod sweep;
mod transfers;
mod verdicts;

use eddylab_lab::record::{Measurement, Record, Records};
use maud::Markup;
use serde_json::{Value, json};

use crate::console;
use crate::failure::Result;
use crate::figures::{Body, Figure};
use crate::files::output::Folder;
use crate::files::records;

/// The experiment under which `sweep` files its records.
pub const SWEEP: &str = "sweep";
/// The same for `sweep --transfers`.
pub const TRANSFER_SWEEP: &str = "transfer-sweep";
const PAGE: &str = "report.html";

struct Report {
    title: &'static str,
    sections: Vec<Section>,
    /// What the command prints, as text and as JSON.
    text: String,
    json: Value,
    /// The name and the contents of each file beside the page.
    files: Vec<(&'static str, Vec<u8>)>,
}

struct Section {
    title: &'static str,
    text: Markup,
    figures: Vec<Figure>,
}

/// Whether [`publish`] writes a file of this name.
pub fn is_drawn(name: &str) -> bool {
    let figure = name.strip_prefix("figures/").and_then(|name| name.rsplit_once('.'));
    let is_ours = |stem: &str| {
        reproduction::FIGURES.iter().chain(&sweep::FIGURES).any(|start| stem.starts_with(start))
    };
    [PAGE, reproduction::CLAIMS, sweep::SUMMARY].contains(&name)
        || figure.is_some_and(|(stem, end)| ["svg", "png", "csv"].contains(&end) && is_ours(stem))
}

/// The same, with the records.
pub fn is_output(name: &str) -> bool {
    name == records::NAME || is_drawn(name)
}

/// Refuses stored records that no one run can have written.
pub fn check(records: &[Record]) -> Result<(), String> {
    for (number, record) in (1..).zip(records) {
        let is_whole = match &record.measurement {
            Measurement::Pressure(pressure) => {
                pressure.case.shape().is_ok_and(|shape| shape.cells() == pressure.values.len())
            }
            Measurement::Run(run) => run.case.shape().is_ok(),
            Measurement::Curve(curve) => curve.case.shape().is_ok(),
            _ => true,
        };
        if !is_whole {
            return Err(format!("record {number} is damaged: it does not fit its grid"));
        } else if (&record.provenance, &record.props) != (&records[0].provenance, &records[0].props)
        {
            return Err(format!(
                "record {number} is from another machine, build or scene than record 1, so they cannot be pooled"
            ));
        }
    }
    Ok(())
}

/// Writes the report of some records, of which there is at least one, and prints its summary.
pub fn publish(records: &[Record], folder: &Folder, json: bool) -> Result<()> {
    let provenance = &records[0].provenance;
    let mut report = match records[0].experiment.as_str() {
        SWEEP => sweep::report(Records(records)),
        TRANSFER_SWEEP => transfers::sweep(Records(records)),
        _ => reproduction::report(Records(records)),
    };
    report.json["provenance"] = json!(provenance);
    report.json["caveat"] = json!(provenance.caveat());
    for figure in report.sections.iter().flat_map(|section| &section.figures) {
        let warning = provenance.caveat().filter(|_| !matches!(figure.body, Body::Panels(_)));
        let name = |end: &str| format!("figures/{}.{end}", figure.name);
        folder.write(&name("svg"), figure.svg(warning).as_bytes())?;
        folder.write(&name("png"), &figure.png(warning))?;
        folder.write(&name("csv"), &figure.data().csv())?;
    }
    report.files.iter().try_for_each(|(name, bytes)| folder.write(name, bytes))?;
    folder.write(PAGE, page::render(&report, &records[0]).as_bytes())?;
    let page = folder.path(PAGE).display().to_string();
    if json {
        report.json["report"] = json!(page);
        console::print_json(&report.json);
    } else {
        provenance.caveat().into_iter().for_each(console::print);
        console::print(format!("{}\nThe report is {page}", report.text));
    }
    Ok(())
}
