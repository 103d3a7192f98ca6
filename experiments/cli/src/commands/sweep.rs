//! `eddylab sweep`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use eddylab_lab::experiment::{Block, Effort, Experiment, Value};
use eddylab_lab::plan::{Kind, Plan};
use eddylab_lab::record::{Code, Plot, Shard};

use eddylab_simulation::library::{SceneLibrary, SceneSource};
use eddylab_simulation::scene::GridSize;
use eddylab_solvers::grid::Shape;
use serde_json::json;

use super::Context;
use super::axis_flags::AxisFlags;
use super::flags::{self, ClockFlags, EffortFlags, choice, count};
use super::problem_flags::ProblemFlags;
use crate::experiment_reader::ExperimentReader;
use crate::run::{Job, Journal, RunFolder, Runner, slurm};
use eddylab_formats::console;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::records;

/// The default timeout of a case, in seconds. `--timeout` replaces it, and `--full` removes it.
const TIMEOUT: f64 = 3600.0;

/// Every flag that takes a list is an axis, and every combination is measured. Flags replace the
/// axes of a file.
#[derive(Args)]
pub struct Sweep {
    /// A TOML experiment file, or the name of a built-in one (see `eddylab experiment`)
    file: Option<PathBuf>,
    #[command(flatten)]
    axes: AxisFlags,
    /// The implementations to time: plain (scalar) or tuned (vectorised) [default: tuned]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = choice(&Code::ALL))]
    implementation: Vec<Code>,
    /// Count iterations and errors, and time nothing
    #[arg(long, conflicts_with = "implementation")]
    untimed: bool,
    /// Frames to measure, after one that is solved exactly [default: 60]
    #[arg(long, value_name = "N", value_parser = count(1..=1_000_000))]
    frames: Option<usize>,
    /// Random variations of each scene, which give the confidence intervals [default: 5, or 1
    /// for transfers on a solid]
    #[arg(long, value_name = "N", value_parser = count(1..=1000))]
    seeds: Option<usize>,
    /// Plot this, in place of the usual figures. residual and error are curves along each solve
    #[arg(long, value_name = "MEASURE", value_parser = Plot::y_choices())]
    y: Option<String>,
    /// What to plot --y against: a measure or an axis [default for curves: iterations, and time]
    #[arg(long, value_name = "NAME", requires = "y")]
    x: Option<String>,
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
    folder: RunFolder,
    #[command(flatten)]
    cluster: Cluster,
    #[command(flatten)]
    problem: ProblemFlags,
}

#[derive(Args)]
#[command(next_help_heading = "On a cluster")]
struct Cluster {
    /// Measure only shard I of N, counting from 1. `eddylab report` merges the shards
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<[usize; 2]>,
    /// Submit the shards as a Slurm job array, wait for them, and merge them
    #[arg(long)]
    slurm: bool,
    /// The most shards to submit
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

/// The methods and guesses that suit a block's problems, unless it has its own.
fn add_usual_backends(block: &mut Block, library: &SceneLibrary) {
    let traces = Vec::from_iter(block.get("scene").iter().map(|own| library.trace(own.name())));
    let are_single = !traces.is_empty()
        && traces.iter().all(|own| own.is_some_and(|own| own.header().is_single()));
    let has_matrix = traces.iter().flatten().any(|own| own.header().is_matrix());
    let guesses = match (are_single, has_matrix) {
        (true, _) if traces.iter().flatten().all(|own| own.initial().is_none()) => &["zero"][..],
        (false, false) => &["zero", "advected"],
        _ => &["zero", "previous"],
    };
    let methods = match block.has_gpu() {
        true => &["jacobi", "red-black", "mgpcg"][..],
        false if has_matrix => &["cg", "pcg", "amg"],
        false if are_single => &["cg", "pcg", "mgpcg", "amg"],
        false => &["jacobi", "gauss-seidel", "mgpcg"],
    };
    for (axis, usual) in [("guess", guesses), ("method", methods)] {
        if !block.has(axis) {
            block.set(axis, usual.iter().copied());
        }
    }
}

/// Transfers on the scenes of solids are studied, on one seed. With one scene and no grid, they run on
/// its own grid and on one that is half as fine, so that error against cost is a line.
fn make_study(block: &mut Block, library: &SceneLibrary) -> Result<()> {
    let own_grid = |scene: &Value| match library.source(scene.name()) {
        Ok(SceneSource::Solid(own)) => Some(own.grid),
        _ => None,
    };
    let grids: Vec<_> =
        block.get("scene").iter().map(own_grid).collect::<Option<_>>().unwrap_or_default();
    if !grids.is_empty() {
        block.measure = Some(Kind::Study);
        block.set("seed", [0]);
    }
    if let ([own], false) = (&grids[..], block.has("grid"))
        && own.iter().all(|&side| side >= 16 && side % 2 == 0)
    {
        let shapes =
            [Shape::new(&Vec::from_iter(own.iter().map(|side| side / 2)))?, Shape::new(own)?];
        block.set("grid", shapes.map(|own| Value::Grid(GridSize::Exact(own))));
    }
    Ok(())
}

impl Sweep {
    fn experiment(&self, reader: &mut ExperimentReader) -> Result<Experiment> {
        let effort = self.effort.chosen();
        let solves = ["cap", "tolerance", "atol", "max_divergence", "protocol"]
            .iter()
            .any(|name| self.axes.has(name))
            || !self.implementation.is_empty();
        if self.file.is_none()
            && self.times_transfers()
            && (solves
                || self.frames.is_some() && !self.axes.has("scene")
                || self.untimed
                || self.problem.scene().is_given())
        {
            let cause = "without --methods it times only the transfers, so it cannot be used with --caps, --tol or the other flags of a flow: add --methods to run liquids on them";
            return Err(Failure::flag("--transfers", cause));
        }
        let mut experiment = match &self.file {
            Some(path) => {
                reader.read(path, if effort == Effort::Full { effort } else { Effort::Standard })?
            }
            None => Experiment::new("sweep"),
        };
        let system = self
            .problem
            .system(self.axes.has("scene"))?
            .map(|own| reader.scenes.add_system(&own))
            .transpose()?;
        let scene_flags = self.problem.scene().into_axes(&mut experiment.blocks);
        for block in &mut experiment.blocks {
            system.iter().for_each(|name| block.set("scene", [&**name]));
            self.axes.apply(block, &mut reader.scenes)?;
            if self.file.is_none() && !self.times_transfers() {
                add_usual_backends(block, &reader.scenes.library);
            } else if self.file.is_none() {
                make_study(block, &reader.scenes.library)?;
            }
            self.apply(block);
        }
        if let Some(y) = &self.y {
            experiment.outline.figures = self.plots(y)?;
        }
        experiment.add_curves();
        for block in &mut experiment.blocks {
            match effort {
                Effort::Trial => block.shrink(),
                Effort::Full if self.file.is_none() => block.lift_caps(),
                _ => {}
            }
        }
        let along = |name| experiment.blocks.iter().flat_map(move |block| block.get(name));
        let dimensions = reader
            .scenes
            .most_dimensions(along("scene").map(Value::name), along("grid").map(Value::grid))?;
        reader.scenes.library.options = scene_flags.options(dimensions)?;
        Ok(experiment)
    }

    fn plots(&self, y: &str) -> Result<Vec<Plot>> {
        let choices = Plot::x_choices(y);
        match self.x.as_deref() {
            Some(x) if choices.contains(&x) => Ok(vec![Plot::of(x, y)]),
            None if Plot::CURVES.contains(&y) => Ok(choices
                .into_iter()
                .filter(|&x| x != "time" || !self.untimed)
                .map(|x| Plot::of(x, y))
                .collect()),
            _ => Err(Failure::flag(
                "--x",
                format!("with --y {y}, it must be one of {}", choices.join(", ")),
            )),
        }
    }

    fn times_transfers(&self) -> bool {
        self.axes.has("transfer") && !self.axes.has("method") && !self.axes.has("guess")
    }

    fn apply(&self, block: &mut Block) {
        self.frames.into_iter().for_each(|frames| block.set("frames", [frames]));
        self.seeds.into_iter().for_each(|seeds| block.set("seed", 0..seeds));
        let (timing, codes) = (&mut block.timing, Code::ALL.map(|own| own.1));
        if !self.implementation.is_empty() {
            timing.implementations =
                codes.into_iter().filter(|code| self.implementation.contains(code)).collect();
        }
        timing.implementations.retain(|_| !self.untimed);
        let usual =
            (self.effort.chosen() != Effort::Full && timing.rate.is_none()).then_some(TIMEOUT);
        timing.timeout =
            self.timeout.map(|timeout| timeout.as_secs_f64()).or(timing.timeout).or(usual);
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
        // Of the shards, only the first stores the run.
        let whole = cluster.shard.is_none_or(|[own, _]| own == 1).then(|| plan.clone());
        let mut job = runner.job("sweep", &plan.to_json(), Some(plan.cases()));
        if cluster.slurm && matches!(runner, Runner::Probe(_)) {
            return Err(Failure::flag("--slurm", "it cannot be used with `eddylab phone`"));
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
        if !submits {
            runner.check_devices(&plan).map_err(in_file)?;
        }
        let backends = || plan.batches.iter().flat_map(|own| own.cases()).map(|case| &case.backend);
        let can_start = || {
            if submits {
                slurm::check(&cluster.sbatch)
            } else {
                methods.check_any_starts(backends())
            }
        };
        let extra_files = if submits { slurm::FILES } else { &[] };
        let mut journal = Journal::open(
            &self.folder.destination,
            Job { can_start: &can_start, extra_files, ..job },
        )?;
        journal.outline = Some(experiment.outline);
        whole.map_or(Ok(()), |plan| journal.store(&plan, &self.folder))?;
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
