//! `eddylab solve`.

mod summary;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use eddylab_lab::record::{Adapter, Code, Precision, Provenance};
use eddylab_simulation::cpu::{Stopwatch, seconds_of};
use eddylab_simulation::executor::{Platform, Scalar};
use eddylab_solvers::grid::Domain;
use eddylab_solvers::poisson::{
    Backend, Operator, Outcome, Poisson, Stop, StopRule, solve_watched,
};
use eddylab_solvers::{Cpu, Error, Kernel, Real};
use summary::Summary;

use super::Context;
use super::flags::{self, choice, count};
use eddylab_formats::console::{self, Progress};
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::memory;
use eddylab_formats::output::{self, Folder, OutputKind};
use eddylab_formats::sides::Sides;
use eddylab_formats::{Array, ArrayFile, system};

#[derive(Args)]
pub struct Solve {
    /// The right-hand side b: a 2D or 3D .npy whose last axis is x, or with --matrix a vector (.npy
    /// or .mtx)
    #[arg(long, value_name = "FILE")]
    rhs: PathBuf,
    /// Cell types, as a .npy of the same shape as b: 0 fluid, 1 solid, 2 air
    #[arg(long, value_name = "FILE")]
    mask: Option<PathBuf>,
    /// Boundary conditions: closed, open or periodic, for all sides or as in x=periodic,y+=open
    /// [default: closed]
    #[arg(long)]
    sides: Option<Sides>,
    /// The cell size, for all axes or along x, y and z [default: 1]
    #[arg(long, value_name = "H,…", value_delimiter = ',', allow_negative_numbers = true)]
    spacing: Vec<f64>,
    /// Face weights, as one .npy per axis that is one longer along it, or one .npy of cell weights
    #[arg(long, value_name = "FILE,…", value_delimiter = ',', num_args = 1..=3)]
    weights: Vec<PathBuf>,
    /// The matrix A as a Matrix Market file, in place of a grid
    #[arg(long, value_name = "FILE", conflicts_with_all = ["mask", "sides", "spacing", "weights"])]
    matrix: Option<PathBuf>,
    /// The solver method, with any options
    #[arg(long, value_name = "NAME", default_value = "auto")]
    solver: String,
    /// The initial guess for x [default: zero]
    #[arg(long, value_name = "FILE")]
    x0: Option<PathBuf>,
    /// The tolerance on both the relative and the scaled residual [default: 1e-6, 1e-4 in f32, or
    /// 0.1 in f16]
    #[arg(long, value_name = "T", allow_negative_numbers = true, value_parser = flags::tolerance)]
    tol: Option<f64>,
    /// Stop after this many iterations
    #[arg(long, value_name = "N")]
    max_iters: Option<usize>,
    /// Stop at the first residual check after this long
    #[arg(long, value_name = "TIME", value_parser = flags::duration)]
    time_budget: Option<Duration>,
    /// Solve even if most of b has to be dropped, because it lies outside the fluid or does not
    /// sum to zero in a sealed region
    #[arg(long)]
    least_squares: bool,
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
    /// Write the system to this folder, as matrix.mtx, rhs.npy and any mask.npy
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
    /// Overwrite existing output files
    #[arg(long)]
    force: bool,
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
        let (mut backend, adapter) =
            (platform.backend::<T>(&self.solver, cpu)?, platform.executor.adapter());
        let file = ArrayFile::open(&self.rhs)?;
        let (operator, shape) = (self.operator::<T>(&file)?, file.shape.clone());
        let array = file.read()?;
        let given = Poisson::new(operator.clone(), array.values)
            .map_err(|cause| Failure::file(&self.rhs, cause))?;
        if let (false, Err(cause)) = (self.least_squares, given.check_solvable()) {
            let advice = "To drop that part and solve for the rest, add --least-squares";
            return Err(Failure::file(&self.rhs, format!("{cause}. {advice}")));
        }
        let dropped = given.dropped();
        dropped.warning().into_iter().for_each(console::warn);
        let mut problem = self.in_precision::<T>(&given)?;
        self.load_x0(&mut problem, &shape)?;
        if platform.is_half {
            problem.store_in_half();
        }
        let warm_up_seconds =
            adapter.as_ref().map(|_| warm_up(&mut backend, &problem)).transpose()?;
        self.out.iter().try_for_each(|out| output::claim_file(out, self.force))?;
        if let Some(path) = &self.export {
            let folder = Folder::open(path, OutputKind::Export, self.force)?;
            let names = system::export_names(operator.domain().and_then(Domain::cells).is_some());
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
            system::export(&folder, &operator, given.rhs()).and_then(|()| folder.finish())?;
        }
        // In f32 and f16, keep the unrounded b for the final residual check.
        let given = Some(given).filter(|_| self.precision != Precision::F64);
        let tolerance = self.tol.unwrap_or(flags::default_tolerance(self.precision));
        let (mut outcome, [setup_seconds, solve_seconds]) =
            self.converge(&mut backend, &mut problem, tolerance)?;
        let delegate = backend.delegate().map(str::to_owned);
        drop(backend);
        problem.check_range()?;
        if let Some(given) = given {
            recheck(&mut outcome, given, problem.solution(), tolerance);
        }
        if let Some(path) = self.x0.as_ref().filter(|_| outcome.is_guess_discarded) {
            let path = path.display();
            console::warn(format!(
                "{path} is a worse guess than zero, so the solve started from zero"
            ));
        }
        self.out.iter().try_for_each(|out| Array::write(out, &shape, problem.solution()))?;
        let origin = context.methods.origins().find(|own| own.is_part_of(&self.solver));
        if let Some(doubt) = origin.as_ref().and_then(|own| own.doubt.as_ref()) {
            console::warn(format!("the solver's times are in doubt: {doubt}"));
        }
        let summary = Summary {
            solver: self.solver.clone(),
            delegate,
            recognised: operator.conventions().to_vec(),
            dropped_share: dropped.share(),
            precision: self.precision,
            tolerance,
            iterations: outcome.iterations,
            relative_residual: outcome.relative_residual,
            scaled_residual: outcome.scaled_residual,
            rounding_floor: outcome.rounding_floor,
            stop: outcome.stop.name(),
            warm_up_seconds,
            setup_seconds,
            solve_seconds,
            self_reported: origin.is_some(),
            caveat: adapter
                .as_ref()
                .filter(|own| own.software)
                .and_then(Adapter::caveat)
                .or(Provenance::unnamed().caveat().map(str::to_owned)),
            adapter,
        };
        summary.print(context.json);
        if let Stop::Breakdown(cause) = outcome.stop {
            outcome.stop = Stop::Breakdown(Error::Failed { reason: self.blame(cause).to_string() });
        }
        outcome.shortfall_of(&problem, tolerance).map_or(Ok(()), |why| Err(Failure::Work(why)))
    }

    fn in_precision<T: Real>(&self, given: &Poisson<f64>) -> Result<Poisson<T>> {
        let largest = given.rhs().iter().fold(0.0, |largest: f64, b| largest.max(b.abs()));
        if largest > 0.0 && !T::of(largest).is_normal() {
            let cause = format!("b reaches {largest:.1e}, beyond the range of {}", T::NAME);
            return Err(Failure::file(&self.rhs, cause));
        }
        Ok(Poisson::new(given.operator().clone(), given.rhs().iter().map(|&b| T::of(b)).collect())?)
    }

    /// Estimates the memory per unknown, from peaks measured on grids of millions of cells.
    fn bytes_per_unknown<T: Real>(&self, shape: &[usize]) -> u64 {
        let (scalar, is_plain) = (size_of::<T>() as u64, self.implementation == Code::Plain);
        let is_stretched = self.spacing.iter().any(|&own| own != self.spacing[0]);
        let is_box = self.mask.is_none() && self.weights.is_empty() && self.matrix.is_none();
        let vectors = match &*self.solver {
            "auto" | "spectral" if is_box => 24 + 3 * scalar,
            _ if is_stretched || is_plain || !self.weights.is_empty() => 160 + 16 * scalar,
            _ => 32 + 12 * scalar,
        };
        // The tuned code pads each row of a grid, to 16 cells and a border.
        let width =
            shape.last().filter(|_| self.matrix.is_none()).map_or(32, |&width| width.min(32));
        let assembled = if self.export.is_some() { 220 } else { 0 };
        vectors * 32 / width as u64 + assembled + memory::solver_bytes(&self.solver, shape)
    }

    /// Builds the operator, after checking that the whole solve fits in memory.
    fn operator<T: Real>(&self, rhs: &ArrayFile) -> Result<Operator> {
        let room = || {
            let bytes = self.bytes_per_unknown::<T>(&rhs.shape);
            memory::require(rhs.count() as u64, bytes, "unknowns")
                .map_err(|cause| Failure::file(&self.rhs, cause))
        };
        if let Some(path) = &self.matrix {
            return system::read_operator(path, rhs.count(), room());
        }
        let shape = system::shape(&self.rhs, &rhs.shape)?;
        room()?;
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

    fn load_x0<T: Real>(&self, problem: &mut Poisson<T>, shape: &[usize]) -> Result<()> {
        let Some(path) = &self.x0 else { return Ok(()) };
        let (file, count) = (ArrayFile::open(path)?, problem.rhs().len());
        let is_column = file.shape == [count, 1] || file.shape == [count];
        let initial = if is_column { file.read() } else { file.read_as(shape) }?;
        let pairs = problem.solution_mut().iter_mut().zip(initial.values);
        pairs.for_each(|(x, value)| *x = T::of(value));
        Ok(())
    }

    /// Solves. Also returns the seconds of the set-up and of the solve, without residual checks.
    fn converge<T: Real>(
        &self,
        backend: &mut Backend<T>,
        problem: &mut Poisson<T>,
        tolerance: f64,
    ) -> Result<(Outcome, [f64; 2])> {
        let (mut watch, progress) = (Stopwatch::new(backend), Progress::new(None));
        watch.prepare(problem.operator()).map_err(|cause| self.blame(cause))?;
        let (setup_seconds, start) = (watch.lap(), Instant::now());
        let mut rule = StopRule::tolerance(tolerance).capped(self.max_iters.unwrap_or(usize::MAX));
        // The given b was already checked, and its solvable part may be only rounding error.
        rule.least_squares = true;
        let outcome = solve_watched(&mut watch, problem, rule, &mut |taken, residual| {
            if start.elapsed() > Duration::from_millis(500) {
                progress.say(format!("{taken} iterations, residual {residual:.2e}"));
            }
            let is_late = self.time_budget.is_some_and(|budget| start.elapsed() >= budget);
            if is_late { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok((outcome, [setup_seconds, watch.lap()]))
    }

    /// Adds the matrix file's name to an error that the matrix caused.
    fn blame(&self, cause: Error) -> Failure {
        match (&self.matrix, &cause) {
            (Some(path), Error::Indefinite { .. }) => Failure::file(path, cause),
            _ => cause.into(),
        }
    }
}

/// Sets up and iterates on a copy, so that a GPU's shaders are compiled before anything is timed.
/// Returns the seconds that this took.
fn warm_up<T: Real>(backend: &mut Backend<T>, problem: &Poisson<T>) -> Result<f64> {
    let mut copy = problem.clone();
    // One iteration and several may take different kernels.
    let (done, seconds) = seconds_of(|| {
        backend.start(&mut copy).map(|()| [1, 2].map(|count| backend.step(&mut copy, count)))
    });
    backend.forget_set_up();
    Ok(done.map(|_| seconds)?)
}

/// Recomputes the residuals of x in f64, against the unrounded b.
fn recheck<T: Real>(outcome: &mut Outcome, mut given: Poisson<f64>, x: &[T], tolerance: f64) {
    given.solution_mut().iter_mut().zip(x).for_each(|(wide, x)| *wide = x.wide());
    outcome.relative_residual = given.relative_residual();
    outcome.scaled_residual = given.scaled_residual();
    let residual = outcome.relative_residual.max(outcome.scaled_residual);
    if outcome.stop == Stop::Converged && residual > tolerance {
        (outcome.stop, outcome.rounding_floor) = (Stop::Stagnated, Some(residual));
    }
}
