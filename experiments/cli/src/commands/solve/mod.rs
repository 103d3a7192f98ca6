//! `eddylab solve`.

mod input;
mod solving;
mod summary;

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use eddylab_lab::record::{Code, Precision, Provenance};
use eddylab_report::ResidualPlot;
use eddylab_simulation::executor::{Platform, Scalar};
use eddylab_simulation::scene::GridSize;
use eddylab_solvers::Cpu;
use eddylab_solvers::grid::Domain;
use eddylab_solvers::registry::split_list;
use input::Given;
use solving::System;

use super::Context;
use super::flags::{self, choice, count};
use super::problem_flags::ProblemFlags;
use eddylab_formats::console;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::output::{self, Folder, OutputKind};
use eddylab_formats::trace;

#[derive(Args)]
pub struct Solve {
    /// In place of --rhs: a built-in scene of a flow, a scene file, a trace or an exported system
    #[arg(long, required_unless_present = "rhs")]
    scene: Option<String>,
    /// Which of its frames to solve, counting from 0. A flow is solved exactly up to there
    #[arg(long, value_name = "N", default_value = "0", conflicts_with = "rhs", value_parser = count(0..=1_000_000))]
    frame: usize,
    /// The grid of a flow [default: the scene's own, or 128]
    #[arg(long, value_name = "128x128", conflicts_with = "rhs")]
    grid: Option<GridSize>,
    /// The random seed that varies a flow
    #[arg(long, value_name = "N", default_value = "0", conflicts_with = "rhs")]
    seed: u64,
    /// The solver method with any options, or a list of them to compare
    #[arg(long, value_name = "LIST", default_value = "auto")]
    solver: String,
    /// The tolerance on both the relative and the scaled residual [default: 1e-6, 1e-4 in f32, or
    /// 0.1 in f16]
    #[arg(long, value_name = "T", allow_negative_numbers = true, value_parser = flags::tolerance)]
    tol: Option<f64>,
    /// Stop at this absolute residual ‖b − A x‖₂. With --tol, either is enough
    #[arg(long, value_name = "A", allow_negative_numbers = true, value_parser = flags::within(0.0..=1e300))]
    atol: Option<f64>,
    /// Stop after this many iterations
    #[arg(long, value_name = "N")]
    max_iters: Option<usize>,
    /// Stop at the first residual check after this long
    #[arg(long, value_name = "TIME", value_parser = flags::duration)]
    time_budget: Option<Duration>,
    /// The floating-point precision. f16 is for storage only. A GPU reaches f64 by refining f32
    /// solves
    #[arg(long, default_value = "f64", value_parser = flags::precision())]
    precision: Precision,
    #[command(flatten)]
    device: flags::DeviceFlag,
    /// The implementation: plain is the scalar reference, and tuned is vectorised
    #[arg(long, default_value = "tuned", value_parser = choice(&Code::ALL))]
    implementation: Code,
    /// The most threads to use [default: all]
    #[arg(long, value_name = "N", value_parser = count(1..=1024))]
    threads: Option<usize>,
    /// Where to write x: .npy, or a Matrix Market column if the name ends in .mtx
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write the system to this folder, as a matrix and as a grid. --scene takes that folder
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
    /// Plot the residual against iterations and against time, as .pdf, .svg or .png, or write its
    /// data as .csv
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Add the residual after every iteration to the JSON
    #[arg(long)]
    history: bool,
    /// Overwrite existing output files
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    problem: ProblemFlags,
}

impl Solve {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let cpu = self.implementation.cpu(flags::threads_or_all(self.threads))?;
        let platform = context
            .platform()
            .timed_on(&self.device.device)?
            .in_half(self.precision == Precision::F16);
        if platform.executor.adapter().is_some() && self.implementation == Code::Plain {
            return Err(Failure::flag("--implementation", "the plain code runs only on the CPU"));
        }
        match self.precision {
            Precision::F32 | Precision::F16 => self.run_in::<f32>(context, platform, &cpu),
            Precision::F64 => self.run_in::<f64>(context, platform, &cpu),
        }
    }

    fn run_in<T: Scalar>(&self, context: &Context, platform: Platform, cpu: &Cpu) -> Result<()> {
        let names = split_list(&self.solver);
        if names.is_empty() {
            return Err(Failure::flag("--solver", "it names no method"));
        } else if names.len() > 1 && self.out.is_some() {
            return Err(Failure::flag("--out", "it holds one x, so --solver must name one method"));
        } else if self.history && !context.json {
            return Err(Failure::flag("--history", "it adds to the JSON, so it needs --json"));
        } else if self.plot.is_some() && self.plot == self.out {
            return Err(Failure::flag("--plot", "--out writes that file too"));
        }
        let plot = self.plot.as_deref().map(ResidualPlot::new).transpose()?;
        let backends: Vec<_> = names
            .iter()
            .map(|name| platform.backend::<T>(name, cpu))
            .collect::<std::result::Result<_, _>>()?;
        let Given { system: given, shape, initial } = self.read::<T>(context)?;
        let (operator, dropped) = (given.operator().clone(), given.dropped());
        let mut problem = self.in_precision::<T>(&given)?;
        problem
            .solution_mut()
            .iter_mut()
            .zip(initial.into_iter().flatten())
            .for_each(|(x, value)| *x = T::of(value));
        if platform.is_half {
            problem.store_in_half();
        }
        self.out
            .iter()
            .chain(&self.plot)
            .try_for_each(|path| output::claim_file(path, self.force))?;
        if let Some(path) = &self.export {
            let folder = Folder::open(path, OutputKind::Export, self.force)?;
            let names =
                trace::export_names(&operator, operator.domain().and_then(Domain::cells).is_some());
            let place = |path: &Path| {
                Some((path.parent()?.join(".").canonicalize().ok()?, path.file_name()?.to_owned()))
            };
            if let Some(out) = self
                .out
                .as_ref()
                .filter(|out| names.iter().any(|name| place(&folder.path(name)) == place(out)))
            {
                return Err(Failure::file(
                    out,
                    "--export writes that file too: choose another --out",
                ));
            }
            folder.check(names).and_then(|()| folder.begin())?;
            trace::export(&folder, &operator, given.rhs()).and_then(|()| folder.finish())?;
        }
        // In f32 and f16, keep the unrounded b for the final residual check.
        let unrounded = Some(given).filter(|_| self.precision != Precision::F64);
        let mut system = System { shape, dropped_share: dropped.share(), unrounded };
        // The last method takes the problem itself, so a single solve needs no copy of it.
        let problems = std::iter::repeat_n(problem, names.len());
        let mut results = Vec::new();
        for ((name, backend), problem) in names.iter().zip(backends).zip(problems) {
            results.push(
                match self.solve_with((context, platform), (name, backend), problem, &mut system) {
                    Err(cause) if names.len() == 1 => return Err(cause),
                    result => result.map_err(|cause| cause.to_string()),
                },
            );
        }
        summary::print_all(&names, &results, context.json);
        if let Some(plot) = plot {
            let solved = Vec::from_iter(results.iter().flatten());
            let failed = names
                .iter()
                .zip(&results)
                .filter(|own| own.1.is_err())
                .map(|own| format!(" {} failed, and is not shown.", own.0));
            let system = format!(
                "One solve each of {} unknowns, in {}.{}",
                system.shape.iter().product::<usize>(),
                self.precision.name(),
                String::from_iter(failed)
            );
            let provenance = Provenance::unnamed();
            let machine = platform
                .executor
                .adapter()
                .map_or(eddylab_report::hardware(&provenance), |own| own.label());
            let warning = solved.iter().find_map(|own| own.warning(&provenance));
            let caption = plot.write(
                &Vec::from_iter(solved.iter().map(|own| &own.curve)),
                [system, machine],
                warning,
            )?;
            console::note(format!("The plot's caption: {caption}"));
        }
        let failures = Vec::from_iter(names.iter().zip(&results).filter_map(|(name, result)| {
            let why = result.as_ref().map_or_else(Some, |own| own.shortfall.as_ref())?;
            Some(if names.len() == 1 { why.clone() } else { format!("{name}: {why}") })
        }));
        if failures.is_empty() { Ok(()) } else { Err(Failure::Work(failures.join("\n"))) }
    }
}
