//! The command line of eddylab: its commands, and runs on this machine, a phone or a cluster.
//!
//! [`run`] takes a registry, so a crate that registers its own method can use it in every command.

#[cfg(unix)]
mod cleanup;
mod commands;
#[doc(hidden)]
pub mod embedding;
mod experiment_reader;
#[doc(hidden)]
pub mod outside;
mod phone;
mod render;
mod run;
mod shell;

use std::process::ExitCode;

use eddylab_formats::{console, invocation};
use eddylab_simulation::executor::Platform;
use eddylab_solvers::Registry;

/// Runs the command that the process was started with. The exit status is 0 when it is done, 1
/// when it failed, and 2 for wrong usage or input.
pub fn run(registry: Registry) -> ExitCode {
    ExitCode::from(status(registry))
}

/// This machine's processor, from which its GPUs can be chosen.
fn platform(registry: &Registry) -> Platform<'_> {
    #[cfg(feature = "gpu")]
    return Platform { gpus: Some(&eddylab_gpu::Adapters), ..Platform::cpu(registry) };
    #[cfg(not(feature = "gpu"))]
    Platform::cpu(registry)
}

fn status(registry: Registry) -> u8 {
    // `phone --via local` starts this program as its probe.
    let arguments = invocation::Invocation::current().arguments;
    if arguments.first().is_some_and(|first| first == "probe") {
        let code = eddylab_probe::run_with(platform(&registry), arguments.into_iter().skip(1));
        return (0..=u8::MAX).find(|&status| ExitCode::from(status) == code).unwrap_or(1);
    }
    commands::run(registry).and(console::check_printed()).map_or_else(
        |failure| {
            console::note(format!("error: {failure}"));
            failure.status()
        },
        |()| 0,
    )
}
