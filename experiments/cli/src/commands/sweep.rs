//! `eddylab sweep`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use eddylab_lab::experiment::{Block, Effort, Experiment};
use eddylab_lab::plan::Plan;
use eddylab_lab::record::{Code, Precision, Protocol, Shard};
use eddylab_simulation::scene::GridSize;
use eddylab_solvers::registry::split_list;
use serde_json::json;

use super::Context;
use super::flags::{self, ClockFlags, EffortFlags, choice, count};
use super::scene_flags::SceneFlags;
use crate::experiment_reader::ExperimentReader;
use crate::run::{Job, Journal, Runner, slurm};
use eddylab_formats::console;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::output::Destination;
use eddylab_formats::records;

/// The seconds after which a case fails, unless the user says otherwise or lifts the caps.
const TIMEOUT: f64 = 3600.0;

/// Every flag that takes a list is an axis, and every combination is measured. Flags replace the
/// axes of a file.
#[derive(Args)]
pub struct Sweep {
    /// An experiment in TOML, or the name of a built-in one. `eddylab experiment` lists those
    file: Option<PathBuf>,
    /// The methods. One with a +guess of its own keeps that [default: jacobi,gauss-seidel,mgpcg]
    #[arg(long, visible_alias = "solver", value_name = "LIST")]
    methods: Vec<String>,
    /// The initial guesses [default: zero,advected]
    #[arg(long, value_name = "LIST")]
    guesses: Vec<String>,
    /// The grids, such as 64x48,16x16x16. One number is a square, or a cube for a 3D scene
    /// [default: the scene's own, or 64]
    #[arg(long, visible_alias = "grid", value_name = "LIST", value_delimiter = ',')]
    grids: Vec<GridSize>,
    /// Iterations a frame. With --tol too, they are the most
    #[arg(long, visible_alias = "max-iters", value_name = "LIST", value_delimiter = ',', value_parser = count(1..=1_000_000_000))]
    caps: Vec<usize>,
    /// Relative residuals to solve to [default: 0.01, unless there are --caps]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = flags::tolerance)]
    tol: Vec<f64>,
    /// Built-in scenes, scene files or traces [default: smoke]
    #[arg(long, visible_alias = "scene", value_name = "LIST", value_delimiter = ',')]
    scenes: Vec<String>,
    /// Whether each backend drives its own simulation, or solves the systems of an exact one
    /// [default: closed-loop]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = choice(&Protocol::ALL))]
    protocol: Vec<Protocol>,
    /// Particle transfers to time. With --methods or --guesses, they are those of liquids instead
    #[arg(long, visible_alias = "transfer", value_name = "LIST")]
    transfers: Vec<String>,
    /// The schemes that carry smoke and fire [default: each scene's own]
    #[arg(long, value_name = "LIST")]
    advection: Vec<String>,
    /// The seconds of a frame, such as 1/60,1/30. Touches keep their times [default: each scene's own]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = flags::seconds)]
    dt: Vec<f64>,
    /// How many particles to time them on [default: as many as the grid has cells]
    #[arg(long, value_name = "LIST", value_delimiter = ',', requires = "transfers", value_parser = flags::within(1.0..=2.5e8))]
    particles: Vec<f64>,
    /// The scalar types [default: f64]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = flags::precision())]
    precision: Vec<Precision>,
    /// The code to time [default: tuned]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = choice(&Code::ALL))]
    implementation: Vec<Code>,
    /// Count iterations and errors, and time nothing
    #[arg(long, conflicts_with = "implementation")]
    untimed: bool,
    /// The most threads that a solver may use [default: 1]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = count(1..=1024))]
    threads: Vec<usize>,
    /// Frames to measure, after one that is solved exactly [default: 60]
    #[arg(long, value_name = "N", value_parser = count(1..=1_000_000))]
    frames: Option<usize>,
    /// Variations of each scene, over which intervals are taken [default: 5]
    #[arg(long, value_name = "N", value_parser = count(1..=1000))]
    seeds: Option<usize>,
    /// Record a case as failed once it has taken this long [default: an hour, unless --full]
    #[arg(long, value_name = "TIME", value_parser = flags::duration)]
    timeout: Option<Duration>,
    #[command(flatten)]
    effort: EffortFlags,
    #[command(flatten)]
    clock: ClockFlags,
    /// List the cases, and measure nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    cluster: Cluster,
    #[command(flatten)]
    scene_flags: SceneFlags,
}

#[derive(Args)]
#[command(next_help_heading = "On a cluster")]
struct Cluster {
    /// Measure only part I of N, from 1. `eddylab report` merges the parts
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<[usize; 2]>,
    /// Submit the parts as a Slurm job array, wait for them, and merge them
    #[arg(long)]
    slurm: bool,
    /// The most parts to submit
    #[arg(long, value_name = "N", default_value = "100", requires = "slurm", value_parser = count(1..=1000))]
    shards: usize,
    /// An option for sbatch, such as --sbatch=--time=2:00:00. May be repeated
    #[arg(long, value_name = "OPTION", requires = "slurm", allow_hyphen_values = true)]
    sbatch: Vec<String>,
}

fn shard(text: &str) -> Result<[usize; 2], String> {
    let parts = text
        .split_once('/')
        .and_then(|(own, all)| Some([own.trim().parse().ok()?, all.trim().parse().ok()?]));
    parts
        .filter(|[own, all]| (1..=*all).contains(own))
        .ok_or_else(|| "it must be like 2/8, with I from 1 to N".to_owned())
}

/// Replaces an axis, if the flag was given.
fn replace<V: Clone>(axis: &mut Vec<V>, given: &[V]) {
    if !given.is_empty() {
        *axis = given.to_vec();
    }
}

/// The names in some lists, of which there must be one if the flag was given.
fn names(flag: &str, lists: &[String]) -> Result<Vec<String>> {
    let names = split_list(&lists.join(","));
    if names.is_empty() && !lists.is_empty() {
        Err(Failure::flag(flag, "it needs at least one name"))
    } else {
        Ok(names)
    }
}

impl Sweep {
    fn experiment(&self, reader: &mut ExperimentReader) -> Result<Experiment> {
        let effort = self.effort.chosen();
        let solves = !(self.caps.is_empty()
            && self.tol.is_empty()
            && self.protocol.is_empty()
            && self.implementation.is_empty());
        if self.file.is_none()
            && self.times_transfers()
            && (solves || self.frames.is_some() || self.untimed || self.scene_flags.is_given())
        {
            let cause = "alone, it times transfers, and cannot be used with --caps, --tol or the other flags of a flow: add --methods to run liquids on them";
            return Err(Failure::flag("--transfers", cause));
        }
        let mut experiment = match &self.file {
            Some(path) => {
                reader.read(path, if effort == Effort::Full { effort } else { Effort::Standard })?
            }
            None => Experiment::new("sweep"),
        };
        let scenes = self
            .scenes
            .iter()
            .map(|scene| reader.scenes.add(scene, Path::new("")))
            .collect::<Result<Vec<_>>>()?;
        for block in &mut experiment.blocks {
            if self.file.is_none() && !self.times_transfers() {
                (block.methods, block.guesses) =
                    (split_list("jacobi,gauss-seidel,mgpcg"), split_list("zero,advected"));
            }
            self.apply(block, &scenes)?;
            match effort {
                Effort::Trial => block.shrink(),
                Effort::Full if self.file.is_none() => block.lift_caps(),
                _ => {}
            }
        }
        let grids = experiment.blocks.iter().flat_map(|block| &block.grids);
        let scenes = experiment.blocks.iter().flat_map(|block| &block.scenes);
        let dimensions = reader.scenes.most_dimensions(scenes, grids.copied())?;
        reader.scenes.library.options = self.scene_flags.options(dimensions)?;
        Ok(experiment)
    }

    fn times_transfers(&self) -> bool {
        !self.transfers.is_empty() && self.methods.is_empty() && self.guesses.is_empty()
    }

    fn apply(&self, block: &mut Block, scenes: &[String]) -> Result<()> {
        replace(&mut block.methods, &names("--methods", &self.methods)?);
        replace(&mut block.guesses, &names("--guesses", &self.guesses)?);
        replace(&mut block.transfers, &names("--transfers", &self.transfers)?);
        replace(&mut block.advections, &names("--advection", &self.advection)?);
        replace(&mut block.time_steps, &self.dt);
        replace(&mut block.scenes, scenes);
        replace(&mut block.grids, &self.grids);
        replace(&mut block.caps, &self.caps);
        replace(&mut block.tolerances, &self.tol);
        replace(&mut block.protocols, &self.protocol);
        replace(&mut block.precisions, &self.precision);
        replace(&mut block.threads, &self.threads);
        replace(
            &mut block.particles,
            &Vec::from_iter(self.particles.iter().map(|&count| count as usize)),
        );
        replace(&mut block.frames, self.frames.as_slice());
        replace(&mut block.seeds, &Vec::from_iter(0..self.seeds.unwrap_or(0) as u64));
        let (timing, codes) = (&mut block.timing, Code::ALL.map(|own| own.1));
        replace(
            &mut timing.implementations,
            &Vec::from_iter(codes.into_iter().filter(|code| self.implementation.contains(code))),
        );
        timing.implementations.retain(|_| !self.untimed);
        let usual =
            (self.effort.chosen() != Effort::Full && timing.rate.is_none()).then_some(TIMEOUT);
        timing.timeout =
            self.timeout.map(|timeout| timeout.as_secs_f64()).or(timing.timeout).or(usual);
        Ok(())
    }

    pub(super) fn run(self, context: &Context, runner: &Runner) -> Result<()> {
        let mut reader = context.reader(runner);
        let (experiment, cluster) = (self.experiment(&mut reader)?, &self.cluster);
        let in_file = |cause: Failure| match (&self.file, cause) {
            (Some(path), Failure::Input(cause)) => Failure::file(path, cause),
            (_, cause) => cause,
        };
        let batches =
            experiment.batches(&reader.scenes.library).map_err(|cause| in_file(cause.into()))?;
        let mut plan = Plan::new(reader.scenes.library, batches, 0);
        self.clock.apply(&mut plan)?;
        runner.check(&plan).map_err(in_file)?;
        let mut job = runner.job("sweep", &plan.to_json(), Some(plan.cases()));
        if cluster.slurm && matches!(runner, Runner::Probe(_)) {
            return Err(Failure::flag("--slurm", "a phone is no cluster"));
        } else if let Some([own, all]) = cluster.shard {
            let filled = plan.comparison_groups().len();
            if own > filled {
                console::warn(format_args!(
                    "shard {own} is empty: cases that are compared stay together, so this sweep \
                     fills only the first {filled} of the {all}"
                ));
            }
            plan = plan.shard(own - 1, all);
            job.manifest = job.manifest.with_work(&plan.to_json());
            job.plan.cases = Some(plan.cases());
            job.plan.shard = Some(Shard { number: own, of: all, filled: filled.min(all) });
        }
        if self.dry_run {
            eddylab_report::list_cases(&plan, context.json);
            return Ok(());
        }
        let (submits, methods) = (cluster.slurm && cluster.shard.is_none(), &context.methods);
        let backends = || plan.batches.iter().flat_map(|own| own.cases()).map(|case| &case.backend);
        let can_start = || {
            if submits {
                slurm::check(&cluster.sbatch)
            } else {
                methods.check_any_starts(backends())
            }
        };
        let extra_files = if submits { slurm::FILES } else { &[] };
        let mut journal =
            Journal::open(&self.destination, Job { can_start: &can_start, extra_files, ..job })?;
        journal.outline = Some(experiment.outline);
        match submits {
            true => slurm::run(&plan, &mut journal, cluster.shards, &cluster.sbatch)?,
            false => runner.complete(&plan, &mut journal)?,
        }
        let Some([own, all]) = cluster.shard else {
            return journal.publish(context.json).map(drop);
        };
        journal.finish()?;
        let (cases, path) =
            (plan.cases(), journal.folder().path(records::NAME).display().to_string());
        match context.json {
            true => console::print_json(
                &json!({ "shard": own, "shards": all, "cases": cases, "records": path }),
            ),
            false => console::print(format!(
                "Shard {own} of {all} is complete, with {cases} cases in {path}.\n`eddylab report DIR…` merges the shards."
            )),
        }
        Ok(())
    }
}
