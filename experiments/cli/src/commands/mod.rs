//! The commands, one a file, and the flags that they share.

mod axis_flags;
mod check;
mod compare;
mod completions;
mod experiment;
#[cfg(feature = "gpu")]
mod export;
mod flags;
mod list;
mod parser;
mod phone;
mod problem_flags;
mod report;
mod reproduce;
mod rerun;
mod scene_flags;
mod simulate;
mod solve;
mod sweep;
mod transfer;
mod tune;
mod validate;

use clap::{FromArgMatches, Parser, Subcommand};
use eddylab_simulation::executor::Platform;
use eddylab_solvers::Registry;
use parser::{JobFlags, OutsideFlags};

use crate::experiment_reader::{ExperimentReader, Methods};
use crate::run::{Runner, UserMethods};
use eddylab_formats::failure::Result;

/// A solver laboratory for real-time fluids.
#[derive(Parser)]
#[command(name = "eddylab", version, propagate_version = false)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON document instead of a table
    #[arg(long, global = true, help_heading = None)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Test the paper's claims and draw its figures, then compare particle transfers
    Reproduce(reproduce::Reproduce),
    /// Show every method, guess, transfer, advection scheme, scene and device
    List,
    /// Solve one Poisson system or symmetric matrix
    Solve(Box<solve::Solve>),
    /// Rasterise particles onto a grid, and estimate their densities
    Transfer(transfer::Transfer),
    /// Run a scene, to PNG frames and a GIF
    Simulate(Box<simulate::Simulate>),
    /// Run an experiment, from a TOML file or from flags
    Sweep(Box<sweep::Sweep>),
    /// Print a built-in experiment, to start your own from
    Experiment(experiment::Experiment),
    /// Find the most accurate solver within a time budget, or the fastest that is accurate enough
    Tune(Box<tune::Tune>),
    /// Write a pressure solver as shaders, for your own app
    #[cfg(feature = "gpu")]
    Export(Box<export::Export>),
    /// Measure an Android phone or a board, one kind of core at a time
    Phone(Box<phone::Phone>),
    /// Merge stored runs, and draw their report again
    Report(Box<report::Report>),
    /// Compare two stored runs, and fail on a regression
    Compare(compare::Compare),
    /// Measure a stored run again, and say whether it replicates
    Rerun(rerun::Rerun),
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
    methods: UserMethods,
    json: bool,
}

impl Context {
    fn platform(&self) -> Platform<'_> {
        crate::platform(&self.registry)
    }

    /// An experiment reader that checks method names against those that `runner` has.
    fn reader<'a>(&'a self, runner: &Runner<'a>) -> ExperimentReader<'a> {
        let methods = match runner {
            Runner::Here(..) => Methods::Here,
            Runner::Probe(probe) => Methods::Probe(&probe.description),
        };
        ExperimentReader::new(&self.registry, methods)
    }
}

pub fn run(mut registry: Registry) -> Result<()> {
    let Some(matches) = parser::parse(&registry)? else { return Ok(()) };
    let Arguments { command, json } =
        Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let (name, own) = matches.subcommand().unwrap_or(("", &matches));
    let outside = parser::flags_of::<OutsideFlags>(name, own);
    let programs = outside.map_or(Ok(Vec::new()), |flags| flags.add_to(&mut registry))?;
    let jobs = parser::flags_of::<JobFlags>(name, own).and_then(|flags| flags.jobs);
    let context = Context { registry, methods: UserMethods::new(programs), json };
    let here =
        Runner::Here(context.platform(), flags::threads_or_all(jobs), context.methods.clone());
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
        Command::Tune(command) => command.run(&context, &here, own),
        #[cfg(feature = "gpu")]
        Command::Export(command) => command.run(&context),
        Command::Phone(command) => command.run(&context, own),
        Command::Report(command) => command.run(&context),
        Command::Compare(command) => command.run(&context),
        Command::Rerun(command) => command.run(&context, &here),
        Command::Validate(command) => command.run(&context),
        Command::Check(command) => command.run(&context),
        Command::Completions(command) => {
            command.run(parser::new(&context.registry), &context.registry);
            Ok(())
        }
    }
}

/// The name and the summary of every scene: flows, then solids.
fn scenes() -> impl Iterator<Item = (&'static str, &'static str)> {
    eddylab_simulation::scene::SCENES.into_iter().chain(eddylab_simulation::solids::SCENES)
}
