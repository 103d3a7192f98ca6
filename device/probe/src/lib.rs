//! Measures a plan on a phone or a board, one kind of core at a time, and writes ordinary records.
//!
//! [`run`] takes a registry, so a crate that adds its own method can build a probe for it. Records
//! go to standard output as they are made, and everything else to standard error.

mod affinity;
mod command;
mod description;
mod isolation;
mod log;
mod sensors;
mod topology;

use std::process::ExitCode;

#[doc(hidden)]
pub use description::Description;
use eddylab_simulation::executor::Platform;
use eddylab_solvers::Registry;
#[doc(hidden)]
pub use log::{ADVANCED, MEASURING};

/// Runs the probe with the arguments that the process was started with. The exit status is 0 when
/// it is done, 1 when it failed, and 2 for wrong usage or input.
pub fn run(registry: Registry) -> ExitCode {
    let platform = Platform::cpu(&registry);
    #[cfg(target_os = "android")]
    let platform = Platform { gpus: Some(&eddylab_gpu::Adapters), ..platform };
    run_with(platform, std::env::args_os().skip(1))
}

/// Like [`run`], with any executor and arguments.
#[doc(hidden)]
pub fn run_with(
    platform: Platform,
    arguments: impl IntoIterator<Item = std::ffi::OsString>,
) -> ExitCode {
    match command::run(platform, lexopt::Parser::from_args(arguments)) {
        Ok(()) => ExitCode::SUCCESS,
        Err((status, message)) => {
            log::say(format_args!("error: {message}"));
            ExitCode::from(status)
        }
    }
}
