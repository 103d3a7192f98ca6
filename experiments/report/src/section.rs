//! A page's parts, before they are rendered.

use eddylab_formats::table::Table;
use maud::{Markup, html};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::figures::Figure;

/// One page, with its files. Its first section is its answer.
#[derive(Default)]
pub(super) struct Report {
    pub title: String,
    pub sections: Vec<Section>,
    /// What the command prints, as text and as JSON.
    pub text: String,
    pub json: Map<String, Value>,
    /// The `results` of the JSON, already serialised because there may be very many.
    pub results: Vec<Box<RawValue>>,
    /// The name and the contents of each file beside the page.
    pub files: Vec<(&'static str, Vec<u8>)>,
}

#[derive(Default)]
pub(super) struct Section {
    pub title: String,
    /// Shown as a badge, beside the title and in the contents.
    pub verdict: Option<String>,
    /// What the records say, as sentences with code between backticks. They stand beside the first
    /// figure.
    pub findings: Vec<String>,
    pub text: Markup,
    /// Folded away.
    pub details: Markup,
    pub figures: Vec<Figure>,
    /// The tables to export, each with the name of its files.
    pub tables: Vec<(String, Table)>,
}

impl Section {
    pub fn new(title: impl Into<String>, text: Markup, figures: Vec<Figure>) -> Self {
        Self { title: title.into(), text, figures, ..Self::default() }
    }

    pub fn of_findings(
        title: impl Into<String>,
        findings: Vec<String>,
        figures: Vec<Figure>,
    ) -> Self {
        Self { findings, ..Self::new(title, html! {}, figures) }
    }

    pub fn with_details(mut self, details: Markup) -> Self {
        self.details.0 += &details.0;
        self
    }

    pub fn exporting(mut self, name: impl Into<String>, table: Table) -> Self {
        self.tables.push((name.into(), table));
        self
    }

    /// Exports a table, and shows it among the details.
    pub fn with_table(self, name: impl Into<String>, table: Table) -> Self {
        self.with_details(html! { (table) }).exporting(name, table)
    }
}

impl Report {
    /// Sets the title, unless an earlier section has set it.
    pub fn set_title_if_empty(&mut self, title: &str) {
        if self.title.is_empty() {
            title.clone_into(&mut self.title);
        }
    }

    /// Adds a section, and prints its findings.
    pub fn announce(&mut self, section: Section) {
        if !section.findings.is_empty() {
            self.text += &format!("{}\n\n", section.findings.join("\n"));
        }
        self.sections.push(section);
    }

    pub fn answer(&self) -> &[String] {
        self.sections.first().map_or(&[], |first| &first.findings)
    }

    /// Adds to a list in the JSON.
    pub fn list(&mut self, key: &str, items: impl IntoIterator<Item = Value>) {
        if let Value::Array(list) = self.json.entry(key).or_insert(Value::Array(Vec::new())) {
            list.extend(items);
        }
    }
}
