//! `eddylab check`.

use clap::Args;
use eddylab_solvers::Cpu;
use eddylab_solvers::poisson::conformance;
use serde_json::json;

use super::Context;
use eddylab_formats::console;
use eddylab_formats::failure::{Failure, Result};

#[derive(Args)]
pub struct Check {
    /// Backends such as sor:omega=1.5+previous [default: every method, preconditioner and guess]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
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
        }
        self.names
            .iter()
            .try_for_each(|name| registry.backend::<f64>(name, &Cpu::new()).map(drop))?;
        let (mut rows, mut failures) = (Vec::new(), 0);
        for name in &self.names {
            let checked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                conformance::check(registry, name)
            }));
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
