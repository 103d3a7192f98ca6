//! `eddylab experiment`.

use clap::Args;
use eddylab_lab::experiment::{BUILT_IN, Effort};
use eddylab_solvers::Error;
use serde_json::json;

use super::Context;
use eddylab_formats::console;
use eddylab_formats::failure::Result;
use eddylab_formats::table::Table;

#[derive(Args)]
pub struct Experiment {
    /// The built-in experiment to print. Without a name, all are listed
    name: Option<String>,
}

impl Experiment {
    pub(super) fn run(self, Context { registry, json, .. }: &Context) -> Result<()> {
        if let Some(name) = &self.name {
            let found = BUILT_IN.iter().find(|own| own.1 == name.trim_end_matches(".toml"));
            let (_, name, text) = found.ok_or_else(|| {
                Error::unknown("experiment", name, BUILT_IN.iter().map(|own| own.1))
            })?;
            console::print(if *json {
                json!({ "name": name, "text": text }).to_string()
            } else {
                text.trim_end().to_owned()
            });
            return Ok(());
        }
        let (mut table, mut rows) = (Table::new(&["EXPERIMENT", "PART OF", ""]), Vec::new());
        for &(section, name, _) in BUILT_IN {
            let title = eddylab_lab::experiment::Experiment::built_in(
                name,
                Effort::Standard,
                &mut &*registry,
            )?
            .outline
            .title;
            rows.push(json!({ "name": name, "section": section, "title": title }));
            table.add([name.to_owned(), section.to_owned(), title]);
        }
        match json {
            true => console::print_json(&json!({ "experiments": rows })),
            false => console::print(format!(
                "{table}\nStart from one: eddylab experiment example > mine.toml"
            )),
        }
        Ok(())
    }
}
