//! `eddylab solve`.

mod rhs;
mod summary;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use eddylab_lab::harness::Stopwatch;
use eddylab_lab::record::{Code, Precision, Provenance};
use eddylab_solvers::grid::Domain;
use eddylab_solvers::poisson::{
    Backend, Operator, Outcome, Poisson, Stop, StopRule, solve_watched,
};
use eddylab_solvers::{Cpu, Error, Kernel, Real};
use rhs::Rhs;
use summary::Summary;

use super::Context;
use super::flags::{self, choice, count};
use crate::console::{self, Progress};
use crate::failure::{Failure, Result};
use crate::files::output::{self, Folder};
use crate::files::{Array, system};
use crate::sides::Sides;
use crate::{format, memory};

#[derive(Args)]
pub struct Solve {
    /// b: a 2D or 3D .npy whose last axis is x, or with --matrix a vector (.npy or .mtx)
    #[arg(long, value_name = "FILE")]
    rhs: PathBuf,
    /// A .npy of the same shape: 0 fluid, 1 solid, 2 air
    #[arg(long, value_name = "FILE")]
    mask: Option<PathBuf>,
    /// closed, open or periodic, for all sides or as in x=periodic,y+=open [default: closed]
    #[arg(long)]
    sides: Option<Sides>,
    /// The cell size, for all axes or along x, y and z [default: 1]
    #[arg(long, value_name = "H,…", value_delimiter = ',', allow_negative_numbers = true)]
    spacing: Vec<f64>,
    /// Face weights: one .npy for each axis, one longer along it, or one of cell weights
    #[arg(long, value_name = "FILE,…", value_delimiter = ',', num_args = 1..=3)]
    weights: Vec<PathBuf>,
    /// A symmetric Matrix Market file, in place of a grid
    #[arg(long, value_name = "FILE", conflicts_with_all = ["mask", "sides", "spacing", "weights"])]
    matrix: Option<PathBuf>,
    /// The method
    #[arg(long, value_name = "NAME", default_value = "auto")]
    solver: String,
    /// The x to start from [default: zero]
    #[arg(long, value_name = "FILE")]
    x0: Option<PathBuf>,
    /// The relative residual to solve to [default: 1e-6, or 1e-4 in f32]
    #[arg(long, value_name = "T", allow_negative_numbers = true, value_parser = flags::tolerance)]
    tol: Option<f64>,
    /// Stop after this many iterations
    #[arg(long, value_name = "N")]
    max_iters: Option<usize>,
    /// Stop at the first check after this long
    #[arg(long, value_name = "TIME", value_parser = flags::duration)]
    time_budget: Option<Duration>,
    /// The scalar type
    #[arg(long, default_value = "f64", value_parser = flags::precision())]
    precision: Precision,
    /// The code to run
    #[arg(long, default_value = "tuned", value_parser = choice(&Code::ALL))]
    implementation: Code,
    /// The most threads to use [default: all]
    #[arg(long, value_name = "N", value_parser = count(1..=1024))]
    threads: Option<usize>,
    /// Where to write x: .npy, or a Matrix Market column if the name ends in .mtx
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write the system to this folder, as matrix.mtx, rhs.npy and any mask.npy
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
    /// Replace an earlier run's output
    #[arg(long)]
    force: bool,
}

/// More than the rounding of f32 data.
const MEAN_WORTH_A_WARNING: f64 = 1e-6;

impl Solve {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let cpu = self.implementation.cpu(flags::threads_or_all(self.threads))?;
        match self.precision {
            Precision::F32 => self.run_in::<f32>(context, &cpu),
            Precision::F64 => self.run_in::<f64>(context, &cpu),
        }
    }

    fn run_in<T: Real>(&self, context: &Context, cpu: &Cpu) -> Result<()> {
        let mut backend = context.registry.backend::<T>(&self.solver, cpu)?;
        self.out.iter().try_for_each(|out| output::claim_file(out, self.force))?;
        let array = Array::read(&self.rhs)?;
        memory::require(array.values.len() as u64, 12 * size_of::<T>() as u64, "unknowns")
            .map_err(|cause| Failure::file(&self.rhs, cause))?;
        let (operator, shape) = (self.operator(&array)?, array.shape);
        let Rhs { values, scale, removed } = Rhs::new(&operator, array.values);
        let mut problem =
            Poisson::new(operator.clone(), values.iter().map(|&b| T::of(b)).collect())?;
        self.load_x0(&mut problem, &shape, scale)?;
        if removed > MEAN_WORTH_A_WARNING {
            console::warn(format!(
                "the right-hand side has no solution as it is: its mean was removed in each sealed region, \
                 which was {} of its norm",
                format::number(removed)
            ));
        }
        if let Some(path) = &self.export {
            let folder = Folder::existing(path)?;
            folder.clear(self.force, system::is_export)?;
            system::export(&folder, &operator, &Vec::from_iter(values.iter().map(|b| b * scale)))?;
        }
        // To spare memory, a file is read again for the last check instead of being kept.
        let kept = Some(values).filter(|_| self.precision == Precision::F32 && !self.rhs.is_file());
        let (mut summary, mut stop) = self.converge(&mut backend, &mut problem)?;
        drop(backend);
        let mut x = problem.solution().to_vec();
        drop(problem);
        if self.precision == Precision::F32 {
            let reread =
                || Array::read(&self.rhs).map(|array| Rhs::new(&operator, array.values).values);
            let mut exact = Poisson::new(operator.clone(), kept.map_or_else(reread, Ok)?)?;
            exact.solution_mut().iter_mut().zip(&x).for_each(|(wide, x)| *wide = x.wide());
            summary.relative_residual = exact.relative_residual();
        }
        if stop == Stop::Converged && summary.relative_residual > summary.tolerance {
            stop = Stop::Stagnated;
        }
        summary.stop = stop.name();
        let largest = x.iter().fold(0.0, |largest: f64, x| largest.max(x.wide().abs())) * scale;
        if largest > T::max_value().wide()
            || largest > 0.0 && largest < (T::min_positive_value() / T::epsilon()).wide()
        {
            return Err(Failure::file(
                &self.rhs,
                format!("x would reach {largest:.1e}, beyond the range of {}: rescale b", T::NAME),
            ));
        }
        x.iter_mut().for_each(|x| *x = T::of(x.wide() * scale));
        self.out.iter().try_for_each(|out| Array::write(out, &shape, &x))?;
        summary.print(context.json);
        self.verdict(&summary, stop)
    }

    fn operator(&self, rhs: &Array) -> Result<Operator> {
        if let Some(path) = &self.matrix {
            return system::read_operator(path, rhs.values.len());
        }
        let shape = system::shape(&self.rhs, rhs)?;
        let (mut domain, dimensions) = (Domain::closed(shape), shape.dimensions());
        if let Some(sides) = &self.sides {
            let sides =
                sides.resolve(dimensions).map_err(|cause| Failure::flag("--sides", cause))?;
            domain = domain.with_sides(&sides[..dimensions])?;
        }
        if !self.spacing.is_empty() {
            let spacing = self.spacing.repeat(if self.spacing.len() == 1 { dimensions } else { 1 });
            domain =
                domain.with_spacing(&spacing).map_err(|cause| Failure::flag("--spacing", cause))?;
        }
        if let Some(path) = &self.mask {
            domain = system::with_mask(domain, path)?;
        }
        if !self.weights.is_empty() {
            domain = system::with_weights(domain, &self.weights)?;
        }
        Ok(Operator::grid(domain))
    }

    fn load_x0<T: Real>(
        &self,
        problem: &mut Poisson<T>,
        shape: &[usize],
        scale: f64,
    ) -> Result<()> {
        let Some(path) = &self.x0 else { return Ok(()) };
        let initial = Array::read(path)?;
        let is_column =
            initial.shape == [problem.rhs().len(), 1] || initial.shape == [problem.rhs().len()];
        if initial.shape != shape && !is_column {
            return Err(Failure::file(
                path,
                format!(
                    "its shape is {:?}, but that of the right-hand side is {shape:?}",
                    initial.shape
                ),
            ));
        }
        problem
            .solution_mut()
            .iter_mut()
            .zip(initial.values)
            .for_each(|(x, value)| *x = T::of(value / scale));
        problem.project_solution();
        match problem.relative_residual().is_finite() || problem.rhs_norm() == 0.0 {
            true => Ok(()),
            false => {
                Err(Failure::file(path, "its values are far too large for this right-hand side"))
            }
        }
    }

    /// Solves, and leaves the x of mean zero. The times leave out the residual checks.
    fn converge<T: Real>(
        &self,
        backend: &mut Backend<T>,
        problem: &mut Poisson<T>,
    ) -> Result<(Summary, Stop)> {
        let tolerance = self.tol.unwrap_or(flags::default_tolerance(self.precision));
        let (mut watch, progress) = (Stopwatch::new(backend), Progress::new(None));
        watch.prepare(problem.operator()).map_err(|cause| self.blame(cause))?;
        let (setup_seconds, start) = (watch.lap(), Instant::now());
        let rule = StopRule::tolerance(tolerance).capped(self.max_iters.unwrap_or(usize::MAX));
        let Outcome { iterations, relative_residual, stop, .. } =
            solve_watched(&mut watch, problem, rule, &mut |taken, residual| {
                if start.elapsed() > Duration::from_millis(500) {
                    progress.say(format!("{taken} iterations, relative residual {residual:.2e}"));
                }
                let is_late = self.time_budget.is_some_and(|budget| start.elapsed() >= budget);
                if is_late { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
        let summary = Summary {
            solver: self.solver.clone(),
            delegate: watch.delegate().map(str::to_owned),
            precision: self.precision,
            tolerance,
            iterations,
            relative_residual,
            stop: stop.name(),
            setup_seconds,
            solve_seconds: watch.lap(),
            caveat: Provenance::here().caveat(),
        };
        Ok((summary, stop))
    }

    /// Names the file, if the fault is the matrix's.
    fn blame(&self, cause: Error) -> Failure {
        match (&self.matrix, &cause) {
            (Some(path), Error::Indefinite { .. }) => Failure::file(path, cause),
            _ => cause.into(),
        }
    }

    fn verdict(&self, summary: &Summary, stop: Stop) -> Result<()> {
        let Summary { relative_residual: residual, tolerance, .. } = summary;
        // The floor is proportional to the unit of rounding.
        let floor_in_f64 = residual * f64::EPSILON / f64::from(f32::EPSILON);
        let why = match stop {
            Stop::Converged => return Ok(()),
            Stop::Breakdown(cause) => self.blame(cause).to_string(),
            Stop::Stagnated if self.precision == Precision::F32 && *residual < 0.5 => format!(
                "it stagnated at the limit of f32, and the best x is kept. With --precision f64 the limit is about {floor_in_f64:.0e}"
            ),
            Stop::Stagnated => "it stagnated, and the best x is kept".to_owned(),
            Stop::TimeBudget => "the time budget is used up".to_owned(),
            _ => "the iterations are used up".to_owned(),
        };
        Err(Failure::Work(format!(
            "the relative residual is {residual:.2e}, not {tolerance:e}: {why}"
        )))
    }
}
