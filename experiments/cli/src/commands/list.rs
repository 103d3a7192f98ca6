//! `eddylab list`.

use eddylab_solvers::registry::Entry;
use serde_json::{Value, json};

use super::Context;
use eddylab_formats::console;
use eddylab_formats::table::Table;

pub fn run(Context { registry, json, .. }: &Context) {
    if *json {
        return console::print_json(&json!({
            "methods": registry.methods().map(describe).collect::<Value>(),
            "preconditioners": registry.preconditioners().map(describe).collect::<Value>(),
            "guesses": registry.guesses().map(describe).collect::<Value>(),
            "transfers": registry.transfers().map(describe).collect::<Value>(),
            "advections": registry.advections().map(describe).collect::<Value>(),
            "scenes": super::scenes().map(|(name, summary)| json!({ "name": name, "summary": summary })).collect::<Value>(),
        }));
    }
    console::print(table("METHODS", registry.methods()));
    if registry.preconditioners().next().is_some() {
        console::print(table("ADDED PRECONDITIONERS", registry.preconditioners()));
    }
    console::print(table("GUESSES", registry.guesses()));
    console::print(table("TRANSFERS", registry.transfers()));
    console::print(table("ADVECTION", registry.advections()));
    let mut scenes = Table::new(&["SCENES", ""]);
    super::scenes().for_each(|(name, summary)| scenes.add([name, summary].map(str::to_owned)));
    console::print(scenes);
    console::print(
        "Options follow a colon and a guess follows a plus: pcg:preconditioner=ic0+previous",
    );
}

fn describe(entry: &Entry) -> Value {
    let option = |(name, summary): &(&str, &str)| json!({ "name": name, "summary": summary });
    json!({
        "name": entry.name,
        "summary": entry.summary,
        "citation": entry.citation,
        "accepts": entry.accepts,
        "options": entry.options.iter().map(option).collect::<Value>(),
    })
}

fn table<'a>(title: &str, entries: impl Iterator<Item = &'a Entry>) -> Table {
    let mut table = Table::new(&[title, ""]);
    for entry in entries {
        table.add([entry.name, entry.summary].map(str::to_owned));
        let source = if entry.citation.is_empty() {
            String::new()
        } else {
            format!(" ({})", entry.citation)
        };
        table.add([String::new(), format!("  for {}{source}", entry.accepts)]);
        for (name, meaning) in entry.options {
            table.add([String::new(), format!("  {name}= {meaning}")]);
        }
    }
    table
}
