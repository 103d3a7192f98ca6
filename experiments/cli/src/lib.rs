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
mod render;
mod report;
mod table;

use std::process::ExitCode;

use eddylab_solvers::Registry;

/// Runs the command that the process was started with. The exit status is 0 when it is done, 1
/// when it failed, and 2 for wrong usage or input.
pub fn run(registry: Registry) -> ExitCode {
    match commands::run(registry) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            console::note(format!("error: {failure}"));
            ExitCode::from(failure.status())
        }
    }
}
