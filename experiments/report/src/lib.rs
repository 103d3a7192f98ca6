//! Reports: tables and figures as functions of records alone, and the pages that hold them.
//!
//! Records are sorted into a [`RecordSet`]. The user's experiments make one report, with the
//! machine as one more axis (`sweep`). All else gets a report per machine and kind of core.
//!
//! The crate is a private part of `eddylab`, which depends on its exact version.
#![doc(hidden)]

mod alternatives;
mod budget;
mod cases;
mod caveats;
mod comparison;
mod convergence;
mod cost;
mod digest;
mod figures;
mod gate;
mod gpu;
mod group;
mod overview;
mod page;
mod pictures;
mod publication;
mod record_set;
mod remarks;
mod rendering;
mod reproduction;
mod residual_plot;
mod sustained;
mod sweep;
mod transfers;
mod tuning;
mod validation;
mod verdicts;

pub use cases::list_cases;
pub use caveats::figure_warning;
pub use comparison::compare;
pub use digest::digests;
pub use gate::Gate;
use maud::Markup;
pub use page::PAGE;
pub use publication::{Restyle, check, compose};
pub use record_set::RecordSet;
pub use residual_plot::{ResidualCurve, ResidualPlot, ResidualPoint};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
pub use validation::publish_findings;

use crate::figures::Figure;
use eddylab_formats::table::Table;

/// One page, with its files.
#[derive(Default)]
struct Report {
    title: String,
    sections: Vec<Section>,
    /// What the command prints, as text and as JSON.
    text: String,
    json: Map<String, Value>,
    /// The `results` of the JSON, already serialised because there may be very many.
    results: Vec<Box<RawValue>>,
    /// The name and the contents of each file beside the page.
    files: Vec<(&'static str, Vec<u8>)>,
}

struct Section {
    title: String,
    text: Markup,
    figures: Vec<Figure>,
    /// The tables to export, each with the name of its files.
    tables: Vec<(String, Table)>,
}

impl Section {
    fn new(title: impl Into<String>, text: Markup, figures: Vec<Figure>) -> Self {
        Self { title: title.into(), text, figures, tables: Vec::new() }
    }

    fn exporting(mut self, name: impl Into<String>, table: Table) -> Self {
        self.tables.push((name.into(), table));
        self
    }
}

impl Report {
    /// Sets the title, unless an earlier section has set it.
    fn set_title_if_empty(&mut self, title: &str) {
        if self.title.is_empty() {
            title.clone_into(&mut self.title);
        }
    }

    /// Adds to a list in the JSON.
    fn list(&mut self, key: &str, items: impl IntoIterator<Item = Value>) {
        if let Value::Array(list) = self.json.entry(key).or_insert(Value::Array(Vec::new())) {
            list.extend(items);
        }
    }
}
