//! `eddylab phone`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgMatches, Args, Subcommand};
use eddylab_lab::experiment::{BUDGET, BUDGET_RENDERING, SUSTAINED, Value};
use eddylab_lab::paper::{GPU_METHOD, METHOD};
use eddylab_lab::plan::{Batch, Plan};
use eddylab_lab::record::Live;
use eddylab_simulation::executor::{CPU, is_cpu};
use eddylab_simulation::library::SceneSource;
use eddylab_simulation::scene::GridSize;
use eddylab_solvers::grid::Shape;

use super::flags::{self, ClockFlags, EffortFlags, count};
use super::problem_flags::ProblemFlags;
use super::{Context, reproduce, rerun, sweep, tune};
use crate::experiment_reader::ExperimentReader;
use crate::phone::{Connection, Probe, Via};
use crate::run::{RunFolder, Runner};
use eddylab_formats::console;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::output;

/// With no further command, it measures the frame budget and then runs `reproduce`.
#[derive(Args)]
pub struct Phone {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    profile: Profile,
    #[command(flatten)]
    folder: RunFolder,
    #[command(flatten)]
    effort: EffortFlags,
    #[command(flatten)]
    clock: ClockFlags,
    #[command(flatten)]
    problem: ProblemFlags,
    #[command(flatten)]
    link: DeviceFlags,
}

#[derive(Subcommand)]
enum Command {
    /// Run an experiment there
    Sweep(Box<sweep::Sweep>),
    /// Find the best solver for a time budget or a divergence there
    Tune(Box<tune::Tune>),
    /// Measure a stored run again there
    Rerun(rerun::Rerun),
}

#[derive(Args)]
#[command(next_help_heading = "The device")]
struct DeviceFlags {
    /// How to reach the device: adb, ssh:HOST for a board, qemu to emulate ARM here, or local for
    /// this machine's cores
    #[arg(long, global = true, value_name = "WAY", default_value = "adb")]
    via: Via,
    /// Which phone, as `adb devices` lists it
    #[arg(long, global = true)]
    serial: Option<String>,
    /// The measuring program to run on the device [default: the one that `cargo xtask cross` built]
    #[arg(long, global = true, value_name = "FILE")]
    probe: Option<PathBuf>,
    /// Measure only these kinds of core, such as little,big
    #[arg(long, global = true, value_name = "LIST", value_delimiter = ',')]
    cores: Vec<String>,
    /// Do not pin to cores: let the operating system choose
    #[arg(long, global = true, conflicts_with = "cores")]
    unpinned: bool,
    /// The longest wait for a throttled core to cool [default: 60s, or 0 under qemu]
    #[arg(long, global = true, value_name = "TIME", value_parser = wait)]
    cool_down: Option<f64>,
}

#[derive(Args)]
struct Profile {
    /// Run only these sections: the frame budget, the paper's smoke, the particle transfers (mpm)
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = ["budget", "paper", "mpm"])]
    only: Vec<String>,
    /// The scene of the frame budget: a built-in one, a scene file, a trace or an exported system
    /// [default: smoke]
    #[arg(long)]
    scene: Option<String>,
    /// The frame budget's grids [default: 64 to 1024, or 128 when sustained, or the scene's own]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    grids: Vec<GridSize>,
    /// The pressure solver of the frame budget, as METHOD+GUESS, or the transfer scheme of a solid
    /// [default: the paper's, and auto+previous]
    #[arg(long, value_name = "NAME")]
    solver: Option<String>,
    /// The solver's iterations per frame
    #[arg(long, value_name = "N", default_value = "4", requires = "solver", value_parser = count(1..=1_000_000))]
    max_iters: usize,
    /// Where the frame budget runs: cpu, or gpu through Vulkan. With a GPU it is the only section
    #[arg(long, value_name = "NAME", default_value = CPU)]
    device: String,
    /// In place of the usual sections, run the scene for this long on each kind of core, such as
    /// 5min, and count the missed frame deadlines
    #[arg(long, value_name = "TIME", conflicts_with = "only", value_parser = flags::duration)]
    sustained: Option<Duration>,
    /// The frame rate of a sustained run
    #[arg(long, value_name = "HZ", default_value = "30", requires = "sustained", value_parser = flags::within(1.0..=240.0))]
    rate: f64,
    /// Write the plan for a probe that you run yourself, and measure nothing
    #[arg(long, value_name = "FILE", conflicts_with = "keep_images")]
    save_plan: Option<PathBuf>,
}

fn wait(text: &str) -> Result<f64, String> {
    let unit = text.trim_start_matches(['0', '.']);
    match text.strip_suffix(unit).map(str::parse) {
        // Zero is allowed here, with any unit of time.
        Some(Ok(0.0)) if !unit.starts_with(|c: char| !c.is_alphabetic()) => {
            flags::seconds(&format!("1{unit}")).map(|_| 0.0)
        }
        _ => flags::seconds(text),
    }
}

impl Phone {
    fn connect(&self) -> Result<Probe> {
        let DeviceFlags { via, serial, probe, cores, unpinned, cool_down } = &self.link;
        let cool_down = cool_down.unwrap_or(if *via == Via::Qemu { 0.0 } else { 60.0 });
        Probe::connect(Connection {
            via: via.clone(),
            serial: serial.clone(),
            probe: probe.clone(),
            cores: cores.clone(),
            is_pinned: !unpinned,
            cool_down,
        })
    }

    /// The real-time loops, and the render passes that go with them.
    fn budget(&self, reader: &mut ExperimentReader, scene: &str) -> Result<Vec<Batch>> {
        let (profile, effort) = (&self.profile, self.effort.chosen());
        let is_trace = reader.scenes.library.trace(scene).is_some();
        let (mut loops, mut draws) =
            (reader.built_in(BUDGET, effort)?, reader.built_in(BUDGET_RENDERING, effort)?);
        let (own_grid, is_solid) = match reader.scenes.library.source(scene)? {
            // The usual series of grids is for 2D.
            SceneSource::Flow(_, options) => (
                options.grid.or(reader.scenes.own_grid(scene)?.filter(|own| own.len() == 3)),
                false,
            ),
            SceneSource::Solid(solid) => (Some(solid.grid), true),
            SceneSource::Trace(_) => (None, false),
        };
        let own_grid = own_grid
            .or(profile.sustained.map(|_| vec![128; 2]))
            .map(|grid| Shape::new(&grid).map(GridSize::Exact))
            .transpose()?;
        if profile.solver.is_some() || profile.sustained.is_some() || is_solid {
            loops.blocks.drain(..loops.blocks.len() - 1);
        }
        for block in loops.blocks.iter_mut().chain(&mut draws.blocks) {
            let grids = if profile.grids.is_empty() { own_grid.as_slice() } else { &profile.grids };
            if is_trace {
                block.get_mut("grid").clear();
            } else if !grids.is_empty() {
                block.set("grid", grids.iter().copied().map(Value::Grid));
            }
            block.set("scene", [scene]);
        }
        for block in &mut loops.blocks {
            if is_solid {
                block
                    .set("transfer", [profile.solver.as_deref().unwrap_or("mls:spline=quadratic")]);
                block.get_mut("method").clear();
                block.get_mut("cap").clear();
            } else if let Some(solver) = &profile.solver {
                reader.check_backend(solver).map_err(|cause| Failure::flag("--solver", cause))?;
                block.set("method", [solver.as_str()]);
                block.set("cap", [profile.max_iters]);
            }
            if !is_cpu(&profile.device) {
                block.set("device", [profile.device.as_str()]);
                if profile.solver.is_none() && block.get("method") == [Value::from(METHOD)] {
                    block.set("method", [GPU_METHOD]);
                }
            }
            if let Some(frames) =
                profile.sustained.map(|time| (time.as_secs_f64() * profile.rate).ceil())
            {
                if frames > Live::MAX_FRAMES as f64 {
                    return Err(Failure::flag(
                        "--sustained",
                        format!("it is too long: the limit is {} frames", Live::MAX_FRAMES),
                    ));
                }
                block.set("frames", [frames as usize]);
                block.timing.rate = Some(profile.rate);
                SUSTAINED.clone_into(&mut loops.name);
            }
        }
        draws.blocks.retain(|_| !is_solid && !is_trace && profile.sustained.is_none());
        Ok([loops.batches(&reader.scenes.library)?, draws.batches(&reader.scenes.library)?]
            .concat())
    }

    fn plan(&self, context: &Context, runner: &Runner, matches: &ArgMatches) -> Result<Plan> {
        let (mut reader, profile) = (context.reader(runner), &self.profile);
        let is_wanted = |name: &str| {
            profile.only.iter().any(|only| only == name)
                || profile.only.is_empty()
                    && (name == "budget" || profile.sustained.is_none() && is_cpu(&profile.device))
        };
        let scene = self.problem.add(&mut reader.scenes, profile.scene.as_deref(), "smoke")?;
        let unused = match reader.scenes.library.source(&scene)? {
            _ if !is_wanted("budget") => &["scene", "rhs", "grids", "solver", "device"][..],
            SceneSource::Trace(_) => &["grids"],
            SceneSource::Solid(_) => &["max_iters"],
            _ => &[],
        };
        flags::refuse_named(matches, unused, "it has no effect on these sections and this scene")?;
        let dimensions =
            reader.scenes.most_dimensions([&*scene].into_iter(), profile.grids.iter().copied())?;
        let options = self.problem.scene().options(dimensions)?;
        if is_wanted("paper") && self.problem.scene().changes_the_flow() {
            return Err(Failure::Input(
                "the paper's scenes take only --image: add `--only budget` to change the rest"
                    .to_owned(),
            ));
        }
        reader.scenes.library.options = options;
        let mut batches =
            if is_wanted("budget") { self.budget(&mut reader, &scene)? } else { Vec::new() };
        for name in ["paper", "mpm"].into_iter().filter(|name| is_wanted(name)) {
            batches.extend(reproduce::section(name, (self.effort.chosen(), None), &mut reader)?);
        }
        let mut plan = Plan::new(reader.scenes.library, batches, 0);
        self.clock.apply(&mut plan).map(|()| plan)
    }

    pub(super) fn run(mut self, context: &Context, matches: &ArgMatches) -> Result<()> {
        if let Some(command) = self.command.take() {
            let why = "put this flag after `sweep`, `tune` or `rerun`, if that command takes it";
            flags::refuse::<Profile>(matches, why).and(flags::refuse::<RunFolder>(matches, why))?;
            flags::refuse::<EffortFlags>(matches, why)
                .and(flags::refuse::<ClockFlags>(matches, why))
                .and(flags::refuse::<ProblemFlags>(matches, why))?;
            return match command {
                Command::Sweep(sweep) => sweep.run(context, &Runner::Probe(&self.connect()?)),
                Command::Rerun(rerun) => rerun.run(context, &Runner::Probe(&self.connect()?)),
                Command::Tune(tune) => {
                    let own = matches.subcommand_matches("tune").unwrap_or(matches);
                    tune.run(context, &Runner::Probe(&self.connect()?), own)
                }
            };
        } else if let Some(path) = &self.profile.save_plan {
            let plan = self.plan(
                context,
                &Runner::Here(context.platform(), 1, Default::default()),
                matches,
            )?;
            plan.check_options()?;
            let text = plan.portable()?;
            output::claim_file(path, self.folder.destination.force)?;
            output::write(path, &mut |out| out.write_all(text.as_bytes()))?;
            match context.json {
                true => {
                    console::print_json(&serde_json::json!({ "plan": path, "cases": plan.cases() }))
                }
                false => console::print(format!(
                    "Wrote {} cases. Run `eddylab-probe {} > records.jsonl`.",
                    plan.cases(),
                    path.display()
                )),
            }
            return Ok(());
        }
        let probe = self.connect()?;
        let runner = Runner::Probe(&probe);
        let plan = self.plan(context, &runner, matches)?;
        runner.check(&plan)?;
        runner.run(&plan, &self.folder, "phone", context.json)
    }
}
