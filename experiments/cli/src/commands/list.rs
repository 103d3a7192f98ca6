//! `eddylab list`.

use eddylab_simulation::executor::{CPU, GPU};
use eddylab_solvers::Registry;
use eddylab_solvers::registry::Entry;
use serde_json::{Value, json};

use super::Context;
use eddylab_formats::console;
use eddylab_formats::table::Table;

pub fn run(context: &Context) {
    let (registry, adapters) =
        (&context.registry, context.platform().gpus.map(|own| own.adapters()));
    if context.json {
        return console::print_json(&json!({
            "methods": registry.methods().map(describe).collect::<Value>(),
            "preconditioners": registry.preconditioners().map(describe).collect::<Value>(),
            "guesses": registry.guesses().map(describe).collect::<Value>(),
            "transfers": registry.transfers().map(describe).collect::<Value>(),
            "materials": registry.materials().map(describe).collect::<Value>(),
        "advections": registry.advections().map(describe).collect::<Value>(),
            "adapters": adapters.unwrap_or_default(),
            "gpu_methods": on_gpu(registry).collect::<Value>(),
            "scenes": super::scenes().map(|(name, summary)| json!({ "name": name, "summary": summary })).collect::<Value>(),
        }));
    }
    console::print(table("METHODS", registry.methods()));
    if registry.preconditioners().next().is_some() {
        console::print(table("ADDED PRECONDITIONERS", registry.preconditioners()));
    }
    console::print(table("GUESSES", registry.guesses()));
    console::print(table("TRANSFERS", registry.transfers()));
    console::print(table("MATERIALS", registry.materials()));
    console::print(table("ADVECTION", registry.advections()));
    let mut scenes = Table::new(&["SCENES", ""]);
    super::scenes().for_each(|(name, summary)| scenes.add([name, summary].map(str::to_owned)));
    console::print(scenes);
    let mut devices = Table::new(&["DEVICES", ""]);
    devices.add([CPU, "This machine's processor; the default"].map(str::to_owned));
    let summary = match adapters.as_deref() {
        None => "This program was built without GPU support".to_owned(),
        Some([]) => "No adapter was found".to_owned(),
        Some(_) => format!(
            "The first adapter below. It runs {}, and the built-in transfers and materials",
            Vec::from_iter(on_gpu(registry)).join(", ")
        ),
    };
    devices.add([GPU.to_owned(), summary]);
    for own in adapters.into_iter().flatten() {
        let kind = if own.software { "Software, on the CPU" } else { "Hardware" };
        devices.add([own.name, format!("{kind}: {}, through {}", own.driver, own.api)]);
    }
    console::print(devices);
    console::print(
        "Options follow a colon and a guess follows a plus: pcg:preconditioner=ic0+previous",
    );
}

/// The methods that have a GPU form with their default options.
fn on_gpu(registry: &Registry) -> impl Iterator<Item = &'static str> {
    registry.methods().map(|entry| entry.name).filter(|name| registry.gpu_backend(name).is_ok())
}

fn describe(entry: &Entry) -> Value {
    let option = |(name, summary): &(&str, &str)| json!({ "name": name, "summary": summary });
    json!({
        "name": entry.name,
        "summary": entry.summary,
        "citation": entry.citation,
        "accepts": entry.accepts,
        "options": entry.all_options().map(option).collect::<Value>(),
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
        for (name, meaning) in entry.all_options() {
            table.add([String::new(), format!("  {name}= {meaning}")]);
        }
    }
    table
}
