//! `eddylab tune`.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use clap::Args;
use eddylab_lab::plan::{Batch, Kind, Plan, Timing};
use eddylab_lab::record::{Case, Live, Measurement, Precision, ReportSpec};
use eddylab_lab::tune::{SCALED_GUESSES, Tuning};
use eddylab_simulation::block_on;
use eddylab_simulation::library::SceneSource;
use eddylab_simulation::scene::GridSize;
use eddylab_solvers::Error;
use eddylab_solvers::registry::split_list;

use super::Context;
use super::flags::{self, count};
use super::scene_flags::SceneFlags;
use crate::run::{Job, Journal, Runner};
use eddylab_formats::console::{self, Progress};
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::format;
use eddylab_formats::output::Destination;

/// Searches the method, the guess, the cap and the relaxation factor, in closed loop.
#[derive(Args)]
pub struct Tune {
    /// The time limit that 99% of pressure solves must meet, such as 4ms
    #[arg(long, value_name = "TIME", value_parser = flags::duration)]
    budget: Duration,
    /// A built-in scene of a flow, or a scene file
    #[arg(long, default_value = "obstacles")]
    scene: String,
    /// Cells along x and y, and z for 3D [default: the scene's own, or 128]
    #[arg(long, value_name = "128x128")]
    grid: Option<GridSize>,
    /// The floating-point precision
    #[arg(long, default_value = "f64", value_parser = flags::precision())]
    precision: Precision,
    /// The most threads that a solver may use
    #[arg(long, value_name = "N", default_value = "1", value_parser = count(1..=1024))]
    threads: usize,
    /// The methods to search [default: all]
    #[arg(long, value_name = "LIST")]
    methods: Vec<String>,
    /// The initial guesses to search [default: all, and `previous` scaled by 0.8 and 0.95]
    #[arg(long, value_name = "LIST")]
    guesses: Vec<String>,
    /// Frames per trial. The winner is confirmed on nine times as many
    #[arg(long, value_name = "N", default_value = "40", value_parser = count(2..=100_000))]
    frames: usize,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    scene_flags: SceneFlags,
}

impl Tune {
    /// The search, and an empty plan with its scene.
    fn tuning(&self, context: &Context, runner: &Runner) -> Result<(Tuning, Plan)> {
        let (mut reader, mut base, known) =
            (context.reader(runner), Case::default(), runner.description());
        base.scene = reader.scenes.add(&self.scene, Path::new(""))?;
        let SceneSource::Flow(..) = reader.scenes.library.source(&base.scene)? else {
            return Err(Failure::flag(
                "--scene",
                "the search runs in closed loop, so it needs a scene of smoke, fire or liquid",
            ));
        };
        let grid = GridSize::or_own(self.grid, reader.scenes.own_grid(&base.scene)?.as_deref())?;
        base.grid = grid.map_or(vec![128; 2], |grid| grid.extents().to_vec());
        (base.precision, base.threads, base.frames, base.lead_in) =
            (self.precision, self.threads, self.frames, 2);
        reader.scenes.library.options = self.scene_flags.options(base.grid.len())?;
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
        let mut tuning = Tuning::new(self.budget.as_secs_f64(), base);
        for method in chosen(&self.methods, all.collect()) {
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
                .find(|own| method.split(':').next() == Some(&own.0))
                .map(|own| own.1.clone());
            tuning.methods.push((method, options.unwrap_or_default()));
        }
        let all = known.guesses.into_iter().chain(SCALED_GUESSES.map(str::to_owned));
        tuning.guesses = chosen(&self.guesses, all.collect());
        for guess in &tuning.guesses {
            reader
                .check_backend(&format!("jacobi+{guess}"))
                .map_err(|cause| Failure::flag("--guesses", cause))?;
        }
        let batches = Batch::of("tune", Kind::Live, &Timing::default(), [tuning.base.clone()]);
        Ok((tuning, Plan::new(reader.scenes.library, batches, 0)))
    }

    pub(super) fn run(self, context: &Context, runner: &Runner) -> Result<()> {
        let ((tuning, sample), known) = (self.tuning(context, runner)?, runner.description());
        runner.check(&sample)?;
        let job = runner.job("tune", &format!("{tuning:?}{}", sample.to_json()), None);
        let can_start =
            || context.methods.check_any_starts(tuning.methods.iter().map(|own| &own.0));
        let mut journal = Journal::open(&self.destination, Job { can_start: &can_start, ..job })?;
        journal.outline.insert(ReportSpec::default()).budget = Some(tuning.budget);
        known.provenance.caveat().into_iter().for_each(console::warn);
        let (progress, mut next, mut timing) = (Progress::new(None), 0, Timing::default());
        timing.timeout = Some(60.0 + 100.0 * self.frames as f64 * tuning.budget);
        let cores: Vec<Option<&str>> = known.cores.iter().map(|core| Some(&*core.name)).collect();
        for &core in if cores.is_empty() { &[None] } else { &cores[..] } {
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
        match journal.publish(context.json)?.has_winner() {
            true => Ok(()),
            false => Err(Failure::Work(format!(
                "nothing fits the budget of {}",
                format::seconds(tuning.budget)
            ))),
        }
    }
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
