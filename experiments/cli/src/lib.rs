//! The command line of eddylab: files, figures, reports and commands.
//!
//! [`run`] takes a registry, so a crate that adds its own method has every command for it.

mod commands;
mod console;
mod failure;
mod figures;
mod files;
mod format;
mod memory;
pub mod outside;
mod phone;
mod render;
mod report;
mod run;
mod shell;
mod sides;
mod table;

use std::process::ExitCode;

use eddylab_solvers::Registry;

/// Runs the command that the process was started with. The exit status is 0 when it is done, 1
/// when it failed, and 2 for wrong usage or input.
pub fn run(registry: Registry) -> ExitCode {
    // `phone --via local` starts this program as its probe.
    if std::env::args_os().nth(1).is_some_and(|first| first == "probe") {
        return eddylab_probe::run_with(&registry, std::env::args_os().skip(2));
    }
    match commands::run(registry) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            console::note(format!("error: {failure}"));
            ExitCode::from(failure.status())
        }
    }
}
