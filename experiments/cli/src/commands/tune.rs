//! `eddylab tune`.

use std::collections::HashMap;
use std::time::Duration;

use clap::{ArgMatches, Args};
use eddylab_lab::plan::{Batch, Kind, Plan, Timing};
use eddylab_lab::record::{Case, Live, Measurement, Precision, Protocol, ReportSpec};
use eddylab_lab::tune::{Goal, SCALED_GUESSES, Tuning};
use eddylab_simulation::block_on;
use eddylab_simulation::executor::{CPU, is_cpu};
use eddylab_simulation::library::SceneSource;
use eddylab_simulation::scene::GridSize;
use eddylab_solvers::registry::{method_of, split_list};
use eddylab_solvers::{Error, Registry};

use super::Context;
use super::flags::{self, count};
use super::problem_flags::ProblemFlags;
use crate::run::{Job, Journal, RunFolder, Runner};
use eddylab_formats::console::{self, Progress};
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::{format, memory};

pub(super) const USUAL_SCENE: &str = "obstacles";

/// Searches the method, the guess, the cap and the relaxation factor on each device and in each
/// precision. A scene runs in closed loop, and a trace is replayed.
#[derive(Args)]
pub struct Tune {
    /// The time limit that 99% of pressure solves must meet, such as 4ms
    #[arg(long, value_name = "TIME", required_unless_present = "max_divergence", value_parser = flags::duration)]
    budget: Option<Duration>,
    /// In place of a budget: find the fastest solver that leaves at most this divergence, as a root
    /// mean square in 1/s, on average over the frames
    #[arg(long, visible_alias = "divergence", value_name = "D", conflicts_with = "budget", value_parser = flags::within(1e-300..=1e300))]
    max_divergence: Option<f64>,
    /// A built-in scene of a flow, a scene file, a trace or an exported system [default: obstacles]
    #[arg(long)]
    scene: Option<String>,
    /// The seconds of a frame, such as 1/60. Touches keep their times [default: the scene's own]
    #[arg(long, value_name = "TIME", value_parser = flags::seconds)]
    dt: Option<f64>,
    /// Cells along x and y, and z for 3D [default: the scene's own, or 128]
    #[arg(long, value_name = "128x128")]
    grid: Option<GridSize>,
    /// The devices to search: cpu, gpu, or part of the name of an adapter in `eddylab list`
    #[arg(long, visible_alias = "devices", value_name = "LIST", default_value = CPU)]
    device: Vec<String>,
    /// The precisions to search [default: f64, or f32,f16 if there is a GPU]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = flags::precision())]
    precision: Vec<Precision>,
    /// The most threads that a solver may use
    #[arg(long, value_name = "N", default_value = "1", value_parser = count(1..=1024))]
    threads: usize,
    /// The methods to search [default: all, without `cholesky` on large problems]
    #[arg(long, value_name = "LIST")]
    methods: Vec<String>,
    /// The initial guesses to search [default: all, and `previous` scaled by 0.8 and 0.95]
    #[arg(long, value_name = "LIST")]
    guesses: Vec<String>,
    /// Frames per trial. The winner is confirmed on nine times as many
    #[arg(long, value_name = "N", default_value = "40", value_parser = count(2..=100_000))]
    frames: usize,
    #[command(flatten)]
    folder: RunFolder,
    #[command(flatten)]
    problem: ProblemFlags,
}

impl Tune {
    fn outline(&self) -> ReportSpec {
        ReportSpec {
            budget: self.budget.map(|own| own.as_secs_f64()),
            divergence: self.max_divergence,
            ..ReportSpec::default()
        }
    }

    /// A search on the CPU, as one for each device and precision. A GPU's has only the methods and
    /// guesses that run there.
    fn on_each(&self, registry: &Registry, tuning: &Tuning) -> Result<Vec<Tuning>> {
        let devices = split_list(&self.device.join(","));
        if devices.is_empty() {
            return Err(Failure::flag("--device", "it needs at least one name"));
        }
        let has_gpu = devices.iter().any(|name| !is_cpu(name));
        let usual = [Precision::usual(has_gpu), Precision::F16];
        let precisions = if self.precision.is_empty() {
            &usual[..1 + usize::from(has_gpu)]
        } else {
            &self.precision
        };
        let mut all: Vec<Tuning> = Vec::new();
        for (device, &precision) in
            devices.iter().flat_map(|device| precisions.iter().map(move |own| (device, own)))
        {
            let mut own = tuning.clone();
            own.base.set_device(device);
            own.base.precision = precision;
            if own.base.device.is_some() {
                let runs = |name: &str| registry.gpu_backend(name).map(drop);
                own.methods.retain(|method| runs(&method.0).is_ok());
                own.guesses.retain(|guess| runs(&format!("jacobi+{guess}")).is_ok());
                // What the user has listed must run on some device, and something on each.
                let is_alone = !devices.iter().any(|name| is_cpu(name));
                if own.methods.is_empty() || is_alone && !self.methods.is_empty() {
                    tuning
                        .methods
                        .iter()
                        .try_for_each(|own| runs(&own.0))
                        .map_err(|cause| Failure::flag("--methods", cause))?;
                }
                if own.guesses.is_empty() || is_alone && !self.guesses.is_empty() {
                    tuning
                        .guesses
                        .iter()
                        .try_for_each(|own| runs(&format!("jacobi+{own}")))
                        .map_err(|cause| Failure::flag("--guesses", cause))?;
                }
            }
            if !all.iter().any(|other| other.base == own.base) {
                all.push(own);
            }
        }
        Ok(all)
    }

    /// The searches, and a plan with their scene and one case of each.
    fn tuning(&self, context: &Context, runner: &Runner) -> Result<(Vec<Tuning>, Plan)> {
        let (mut reader, mut base, known) =
            (context.reader(runner), Case::default(), runner.description());
        base.scene = self.problem.add(&mut reader.scenes, self.scene.as_deref(), USUAL_SCENE)?;
        (base.threads, base.frames, base.lead_in, base.time_step) =
            (self.threads, self.frames, 2, self.dt);
        // The guesses that can differ, where not all can.
        let mut useful = None;
        base.grid = match reader.scenes.library.source(&base.scene)? {
            SceneSource::Flow(..) => {
                let grid =
                    GridSize::or_own(self.grid, reader.scenes.own_grid(&base.scene)?.as_deref())?;
                grid.map_or(vec![128; 2], |grid| grid.extents().to_vec())
            }
            SceneSource::Trace(trace) if self.grid.is_none() && self.dt.is_none() => {
                base.protocol = Protocol::Replay;
                useful = trace
                    .header()
                    .is_single()
                    .then(|| &["zero", "previous"][..1 + usize::from(trace.initial().is_some())]);
                trace.header().grid.clone()
            }
            SceneSource::Trace(_) => {
                return Err(Failure::flag(
                    if self.dt.is_some() { "--dt" } else { "--grid" },
                    "a trace or a system has its own",
                ));
            }
            SceneSource::Solid(_) => {
                return Err(Failure::flag("--scene", "a solid has no pressure to solve for"));
            }
        };
        if useful == Some(&["zero"]) && !self.guesses.is_empty() && self.guesses != ["zero"] {
            return Err(Failure::flag(
                "--guesses",
                "a single system has no earlier pressure, unless there is --x0",
            ));
        }
        reader.scenes.library.options = self.problem.scene().options(base.grid.len())?;
        let chosen = |lists: &[String], all: Vec<String>| {
            Some(split_list(&lists.join(","))).filter(|names| !names.is_empty()).unwrap_or(all)
        };
        // `auto` only picks one of the others. Red-black SOR counts as a method of its own.
        let all = known
            .methods
            .iter()
            .map(|own| own.0.clone())
            .filter(|name| name != "auto")
            .chain(["sor:order=red-black".to_owned()]);
        let (left_out, all): (Vec<_>, Vec<_>) =
            all.partition(|name| has_large_factor(name, &base.grid));
        if let Some(name) = left_out.first().filter(|_| self.methods.is_empty()) {
            console::note(format!(
                "`{name}` is left out, as its factor would be large. --methods can name it."
            ));
        }
        let mut tuning =
            Tuning::new(Goal::of(&self.outline()).expect("one of the two flags is required"), base);
        for method in chosen(&self.methods, all) {
            if method.contains('+') {
                return Err(Failure::flag(
                    "--methods",
                    format!("`{method}` has a guess: give those with --guesses"),
                ));
            }
            reader.check_backend(&method).map_err(|cause| Failure::flag("--methods", cause))?;
            let options = known
                .methods
                .iter()
                .find(|own| method_of(&method) == own.0)
                .map(|own| own.1.clone());
            tuning.methods.push((method, options.unwrap_or_default()));
        }
        let all = known.guesses.into_iter().chain(SCALED_GUESSES.map(str::to_owned));
        let all = all.filter(|name| useful.is_none_or(|own| own.contains(&&**name)));
        tuning.guesses = chosen(&self.guesses, all.collect());
        for guess in &tuning.guesses {
            reader
                .check_backend(&format!("jacobi+{guess}"))
                .map_err(|cause| Failure::flag("--guesses", cause))?;
        }
        let tunings = self.on_each(&context.registry, &tuning)?;
        let batches = Batch::of(
            "tune",
            Kind::Live,
            &Timing::default(),
            tunings.iter().map(|own| own.base.clone()),
        );
        Ok((tunings, Plan::new(reader.scenes.library, batches, 0)))
    }

    #[cfg_attr(not(feature = "gpu"), allow(unused_variables, reason = "only an export needs them"))]
    pub(super) fn run(
        self,
        context: &Context,
        runner: &Runner,
        matches: &ArgMatches,
    ) -> Result<()> {
        let ((tunings, mut sample), known) = (self.tuning(context, runner)?, runner.description());
        runner.check(&sample).and_then(|()| runner.check_devices(&sample))?;
        let job = runner.job("tune", &format!("{tunings:?}{}", sample.to_json()), None);
        let can_start = || {
            context
                .methods
                .check_any_starts(tunings.iter().flat_map(|own| &own.methods).map(|own| &own.0))
        };
        let mut journal =
            Journal::open(&self.folder.destination, Job { can_start: &can_start, ..job })?;
        journal.outline = Some(self.outline());
        known.provenance.caveat().into_iter().for_each(console::warn);
        let (progress, mut next, mut timing) = (Progress::new(None), 0, Timing::default());
        timing.timeout = Some(
            60.0 + 100.0 * self.frames as f64 * self.budget.map_or(1.0, |own| own.as_secs_f64()),
        );
        let mut batches_run = Vec::new();
        let cores: Vec<Option<&str>> = known.cores.iter().map(|core| Some(&*core.name)).collect();
        let cores = if cores.is_empty() { &[None] } else { &cores[..] };
        for (&core, tuning) in
            cores.iter().flat_map(|core| tunings.iter().map(move |own| (core, own)))
        {
            // The search depends only on its records, so a resumed run asks for the same cases.
            let mut failure = None;
            let searched = block_on(tuning.search(&mut async |experiment, cases| {
                let plan = Plan::new(
                    sample.library.clone(),
                    Batch::of(experiment, Kind::Live, &timing, cases),
                    next,
                );
                let places = next..next + plan.cases();
                next = places.end;
                batches_run.extend(plan.batches.iter().cloned());
                let measured = runner
                    .measure(&plan, core, &mut journal, &progress)
                    .and_then(|()| lives(&mut journal));
                let mut lives = measured
                    .map_err(|cause| Error::Failed { reason: failure.insert(cause).to_string() })?;
                Ok(places.filter_map(|place| lives.remove(&place)).collect())
            }));
            searched.map_err(|cause| failure.unwrap_or(cause.into()))?;
        }
        drop(progress);
        sample.batches = batches_run;
        journal.store(&sample, &self.folder)?;
        match (journal.publish(context.json)?.winner(), tunings[0].goal) {
            (Some(winner), _) => {
                #[cfg(feature = "gpu")]
                {
                    let source = sample.library.source(&tunings[0].base.scene)?;
                    let advice = super::export::advice(context, matches, &source, &winner);
                    if context.json { console::note(advice) } else { console::print(advice) }
                }
                Ok(())
            }
            (_, Goal::Budget(budget)) => Err(Failure::Work(format!(
                "nothing fits the budget of {}",
                format::seconds(budget)
            ))),
            (_, Goal::Divergence(most)) => {
                Err(Failure::Work(format!("nothing reaches a divergence of {most:e}")))
            }
        }
    }
}

/// A factor of 500 MB takes longer to compute than the rest of a search, and longer to read than
/// multigrid takes to converge.
fn has_large_factor(method: &str, grid: &[usize]) -> bool {
    let cells = grid.iter().product::<usize>() as f64;
    method == "cholesky" && memory::solver_bytes(method, grid) as f64 * cells > 5e8
}

fn lives(journal: &mut Journal) -> Result<HashMap<usize, Live>> {
    let mut lives = HashMap::new();
    journal.for_each(|_, record| {
        if let Measurement::Live(live) = record.measurement {
            lives.insert(record.place, live);
        }
    })?;
    Ok(lives)
}

#[cfg(test)]
mod tests {
    use super::has_large_factor;

    #[test]
    fn only_cholesky_is_left_out_and_sooner_in_3d() {
        assert!(has_large_factor("cholesky", &[64; 3]) && has_large_factor("cholesky", &[1024; 2]));
        assert!(!has_large_factor("cholesky", &[512; 2]) && !has_large_factor("amg", &[256; 3]));
    }
}
