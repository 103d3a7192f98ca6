//! The commands, one a file, and the flags that they share.

mod check;
mod compare;
mod completions;
mod experiment;
mod flags;
mod list;
mod phone;
mod report;
mod reproduce;
mod simulate;
mod solve;
mod sweep;
mod transfer;
mod tune;
mod validate;

use std::time::Duration;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use eddylab_solvers::Registry;
use eddylab_solvers::registry::Entry;

use crate::failure::{Failure, Result};
use crate::files::experiment::{Library, Methods};
use crate::invocation::Invocation;
use crate::outside;
use crate::run::Runner;

/// A solver laboratory for real-time fluids.
#[derive(Parser)]
#[command(name = "eddylab", version, propagate_version = false)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON document instead of a table
    #[arg(long, global = true, help_heading = "Any command")]
    json: bool,
    /// The most untimed cases to run at once [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = flags::count(1..=1024), help_heading = "Any command")]
    jobs: Option<usize>,
    /// Add a program as the method NAME. May be repeated
    #[arg(long, global = true, value_name = "NAME=COMMAND", help_heading = "Any command")]
    outside: Vec<String>,
    /// End an outside solver that takes longer than this over one request
    #[arg(long, global = true, value_name = "SECONDS", default_value = "120", value_parser = flags::duration, help_heading = "Any command")]
    outside_timeout: Duration,
}

#[derive(Subcommand)]
enum Command {
    /// Test the paper's claims and draw its figures, then compare particle transfers
    Reproduce(reproduce::Reproduce),
    /// Show every method, guess, transfer, advection scheme and scene
    List,
    /// Solve one Poisson system or symmetric matrix
    Solve(solve::Solve),
    /// Rasterise particles onto a grid, and estimate their densities
    Transfer(transfer::Transfer),
    /// Run a scene, to PNG frames and a GIF
    Simulate(Box<simulate::Simulate>),
    /// Run an experiment, from a TOML file or from flags
    Sweep(Box<sweep::Sweep>),
    /// Print a built-in experiment, to start your own from
    Experiment(experiment::Experiment),
    /// Find the most accurate solver that fits a time budget
    Tune(Box<tune::Tune>),
    /// Measure an Android phone or a board, one kind of core at a time
    Phone(Box<phone::Phone>),
    /// Merge stored runs, and draw their report again
    Report(Box<report::Report>),
    /// Compare two stored runs, and fail on a regression
    Compare(compare::Compare),
    /// Check the physics against exact and published values
    Validate(validate::Validate),
    /// Run the conformance checks on methods and guesses
    Check(check::Check),
    /// Print a script that completes commands and flags in a shell
    Completions(completions::Completions),
}

/// What every command has to work with.
struct Context {
    registry: Registry,
    json: bool,
}

/// Reads experiments for whatever will run them.
fn library<'a>(runner: &Runner<'a>) -> Library<'a> {
    Library::new(match runner {
        Runner::Here(registry, _) => Methods::Here(registry),
        Runner::Probe(probe) => Methods::Probe(&probe.description),
    })
}

pub fn run(mut registry: Registry) -> Result<()> {
    let matches = parse(&registry)?;
    let Arguments { command, json, jobs, outside, outside_timeout } =
        Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let own = matches.subcommand().map_or(&matches, |(_, own)| own);
    for text in &outside {
        let split =
            text.split_once('=').and_then(|(name, command)| Some((name, shlex::split(command)?)));
        let expected = || {
            Failure::flag(
                "--outside",
                format!("`{text}` must be NAME=COMMAND, with its quotes closed"),
            )
        };
        let (name, command) = split.ok_or_else(expected)?;
        outside::add(&mut registry, name, &command, outside_timeout)
            .map_err(|cause| Failure::flag("--outside", cause))?;
    }
    let context = Context { registry, json };
    let here = Runner::Here(&context.registry, flags::threads_or_all(jobs));
    match command {
        Command::Reproduce(command) => command.run(&context, &here),
        Command::List => {
            list::run(&context);
            Ok(())
        }
        Command::Solve(command) => command.run(&context),
        Command::Transfer(command) => command.run(&context),
        Command::Simulate(command) => command.run(&context, own),
        Command::Sweep(command) => command.run(&context, &here),
        Command::Experiment(command) => command.run(&context),
        Command::Tune(command) => command.run(&context, &here),
        Command::Phone(command) => command.run(&context, own),
        Command::Report(command) => command.run(&context),
        Command::Compare(command) => command.run(&context),
        Command::Validate(command) => command.run(&context),
        Command::Check(command) => command.run(&context),
        Command::Completions(command) => {
            command.run(Arguments::command());
            Ok(())
        }
    }
}

/// The name and the summary of every scene: flows, then solids.
fn scenes() -> impl Iterator<Item = (&'static str, &'static str)> {
    eddylab_lab::scene::SCENES.into_iter().chain(eddylab_lab::solids::SCENES)
}

/// Parses the arguments, with the registry's names in the help.
fn parse(registry: &Registry) -> Result<ArgMatches> {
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
        scenes().map(|scene| scene.0).collect::<Vec<_>>().join(", "),
    );
    let mut parser = Arguments::command().after_help(&choices);
    for name in ["solve", "simulate", "sweep", "tune"] {
        parser = parser.mut_subcommand(name, |command| command.after_help(&choices));
    }
    let Invocation { arguments, host, .. } = Invocation::current();
    parser.try_get_matches_from(["eddylab".into()].into_iter().chain(arguments)).map_err(|error| {
        match host {
            Some(_) => Failure::Input(
                error
                    .to_string()
                    .trim_start_matches("error: ")
                    .split("\n\nUsage")
                    .next()
                    .unwrap_or_default()
                    .to_owned(),
            ),
            None => error.exit(),
        }
    })
}
