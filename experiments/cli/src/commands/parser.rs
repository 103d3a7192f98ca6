//! The parser of the whole command line: the registry's names in its help, and the flags that set
//! up some commands before they run.

use std::sync::Arc;
use std::time::Duration;

use clap::{ArgMatches, Args, Command, CommandFactory};
use eddylab_solvers::Registry;
use eddylab_solvers::registry::Entry;

use super::{Arguments, flags};
use crate::outside::{self, Program};
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::invocation::Invocation;

/// Flags that only some commands take.
pub trait Shared: Args {
    const COMMANDS: &[&str];
}

#[derive(Args)]
pub struct JobFlags {
    /// The most untimed cases to run at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = flags::count(1..=1024), help_heading = None)]
    pub jobs: Option<usize>,
}

impl Shared for JobFlags {
    const COMMANDS: &[&str] = &["reproduce", "sweep", "tune", "rerun"];
}

#[derive(Args)]
#[command(next_help_heading = "Outside solvers")]
pub struct OutsideFlags {
    /// Add an external solver program, started by COMMAND, as the method NAME. May be repeated
    #[arg(long, value_name = "NAME=COMMAND")]
    outside: Vec<String>,
    /// Kill an outside solver that takes longer than this to answer a request
    #[arg(long, value_name = "TIME", default_value = "2min", value_parser = flags::duration)]
    outside_timeout: Duration,
}

impl Shared for OutsideFlags {
    const COMMANDS: &[&str] =
        &["reproduce", "solve", "simulate", "sweep", "tune", "rerun", "validate", "check"];
}

impl OutsideFlags {
    pub fn add_to(&self, registry: &mut Registry) -> Result<Vec<Arc<Program>>> {
        self.outside
            .iter()
            .map(|text| {
                let wrong = |cause: String| Failure::flag("--outside", cause);
                let (name, command) = text
                    .split_once('=')
                    .and_then(|(name, command)| Some((name, shlex::split(command)?)))
                    .ok_or_else(|| {
                        wrong(format!("`{text}` must be NAME=COMMAND, with its quotes closed"))
                    })?;
                outside::add(registry, name, &command, self.outside_timeout)
                    .map_err(|cause| wrong(cause.to_string()))
            })
            .collect()
    }
}

fn with_flags<Flags: Shared>(parser: Command) -> Command {
    let add = |parser: Command, name: &&str| parser.mut_subcommand(name, Flags::augment_args);
    Flags::COMMANDS.iter().fold(parser, add)
}

/// The values of some shared flags, if the command takes them.
pub fn flags_of<Flags: Shared>(command: &str, matches: &ArgMatches) -> Option<Flags> {
    Flags::COMMANDS.contains(&command).then(|| Flags::from_arg_matches(matches).ok()).flatten()
}

pub fn new(registry: &Registry) -> Command {
    let names = |entries: Vec<&Entry>| {
        entries.iter().map(|entry| entry.name).collect::<Vec<_>>().join(", ")
    };
    let choices = format!(
        "Methods: {}\nGuesses: {}\nTransfers: {}\nAdvection: {}\nScenes: {}\n\nOptions follow a colon and a guess follows a plus, as in \
         pcg:preconditioner=ic0+previous. `eddylab list` describes them.",
        names(registry.methods().collect()),
        names(registry.guesses().collect()),
        names(registry.transfers().collect()),
        names(registry.advections().collect()),
        super::scenes().map(|scene| scene.0).collect::<Vec<_>>().join(", "),
    );
    let mut parser = Arguments::command().after_help(&choices);
    for name in ["solve", "simulate", "sweep", "tune"] {
        parser = parser.mut_subcommand(name, |command| command.after_help(&choices));
    }
    with_flags::<OutsideFlags>(with_flags::<JobFlags>(parser))
}

/// Parses the running command's arguments. Returns `None` after printing help or the version.
/// Invalid arguments end the process, or return an error if there is a host.
pub fn parse(registry: &Registry) -> Result<Option<ArgMatches>> {
    let Invocation { arguments, host, .. } = Invocation::current();
    let words = ["eddylab".into()].into_iter().chain(arguments);
    match new(registry).try_get_matches_from(words) {
        Ok(matches) => Ok(Some(matches)),
        Err(error) if host.is_some() => {
            let text = error.to_string();
            let cause = text.trim_start_matches("error: ").split("\n\nUsage").next();
            Err(Failure::Input(cause.unwrap_or_default().to_owned()))
        }
        Err(error) if error.use_stderr() => error.exit(),
        Err(help) => {
            eddylab_formats::console::printed(help.print());
            Ok(None)
        }
    }
}
