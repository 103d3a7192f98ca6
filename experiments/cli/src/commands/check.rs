//! `eddylab check`.

use clap::Args;
use eddylab_solvers::registry::{Entry, conformance};
use eddylab_solvers::{Cpu, Error, Registry};
use serde_json::json;

use super::Context;
use eddylab_formats::console;
use eddylab_formats::failure::{Failure, Result};

#[derive(Args)]
pub struct Check {
    /// Backends such as sor:omega=1.5+previous, transfers or materials [default: all of them]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
}

type Checker = fn(&Registry, &str) -> std::result::Result<usize, Error>;

/// The check for what a name is, once its options have been found valid.
fn checker(registry: &Registry, name: &str) -> std::result::Result<Checker, Error> {
    let own = name.split([':', '+']).next().unwrap_or_default().trim();
    let is_named = |entry: &Entry| entry.name.eq_ignore_ascii_case(own);
    if registry.methods().any(is_named) {
        registry.backend::<f64>(name, &Cpu::new()).map(|_| conformance::check as Checker)
    } else if registry.transfers().any(is_named) {
        registry.transfer(name).map(|_| conformance::check_transfer as Checker)
    } else if registry.materials().any(is_named) {
        registry.material(name).map(|_| conformance::check_material as Checker)
    } else {
        let known = registry.methods().chain(registry.transfers()).chain(registry.materials());
        Err(Error::unknown("method, transfer or material", own, known.map(|entry| entry.name)))
    }
}

impl Check {
    pub(super) fn run(mut self, Context { registry, json, .. }: &Context) -> Result<()> {
        if self.names.is_empty() {
            self.names.extend(registry.methods().map(|entry| entry.name.to_owned()));
            self.names.extend(
                registry
                    .preconditioners()
                    .map(|entry| format!("pcg:preconditioner={}", entry.name)),
            );
            self.names.extend(registry.guesses().map(|entry| format!("cg+{}", entry.name)));
            self.names.extend(
                registry.transfers().chain(registry.materials()).map(|entry| entry.name.to_owned()),
            );
        }
        let checkers = self
            .names
            .iter()
            .map(|name| checker(registry, name))
            .collect::<std::result::Result<Vec<_>, _>>()?;
        let (mut rows, mut failures) = (Vec::new(), 0);
        for (name, check) in self.names.iter().zip(checkers) {
            let checked =
                std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(registry, name)));
            let checked = checked.map_or(Err("it panicked".to_owned()), |own| {
                own.map_err(|cause| cause.to_string())
            });
            failures += usize::from(checked.is_err());
            rows.push(json!({ "backend": name, "solved": checked.as_ref().ok(), "failure": checked.as_ref().err() }));
            match checked {
                _ if *json => {}
                Ok(solved) => console::print(format!("{name}: passes, on {solved} problems")),
                Err(cause) => console::print(format!("{name}: FAILS: {cause}")),
            }
        }
        if *json {
            console::print_json(&json!({ "results": rows }));
        }
        if failures == 0 {
            Ok(())
        } else {
            Err(Failure::Work(format!("{failures} of {} do not conform", rows.len())))
        }
    }
}
