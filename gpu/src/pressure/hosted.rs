//! A method on the device, as a kernel for a system that the host holds.

use std::sync::{Arc, Mutex};

use eddylab_simulation::block_on;
use eddylab_solvers::poisson::gpu_form::Correction;
use eddylab_solvers::poisson::{self, Method, Operator, Poisson};
use eddylab_solvers::registry::GpuSetUp;
use eddylab_solvers::{Cpu, Error, Halt, Kernel, Pace, Progress, Real};

use super::{Regions, Solver, Status, measure_rhs};
use crate::device::{Context, Storage, Stream};
use crate::grid::{self, Grid};

/// Chebyshev's iteration starts again from the true residual once that has fallen by this factor,
/// which is well short of the limit of f32.
const RESTART: f64 = 1e-2;

/// The device solves in f32 for corrections to x, whose residual the host computes in f64
/// (Wilkinson 1963). So x reaches the limit of its own precision. In f16 it works on x itself.
pub struct Hosted {
    context: Arc<Context>,
    storage: Storage,
    set_up: GpuSetUp,
    /// The stream of the last set-up, whose buffers the next can use.
    idle: Arc<Mutex<Option<Stream>>>,
}

impl Hosted {
    pub fn new(context: Arc<Context>, storage: Storage, set_up: GpuSetUp) -> Self {
        Self { context, storage, set_up, idle: Arc::default() }
    }
}

impl Method for Hosted {
    fn set_up<T: Real>(&self, operator: &Operator, cpu: &Cpu) -> Result<poisson::Solver<T>, Error> {
        let idle = self.idle.lock().ok().and_then(|mut own| own.take());
        let mut stream = idle.map_or_else(|| Stream::new(&self.context, self.storage), Ok)?;
        let Some(grid) = operator.domain().map(Grid::of) else {
            return Err((self.set_up)(operator, cpu).err().expect("a matrix has no GPU form"));
        };
        grid.check_room(&stream, 4 * if grid.is_weighted { grid.faces() } else { grid.cells() })?;
        Regions::upload(&mut stream, operator, cpu)?;
        for name in ["x", "b"] {
            stream.reserve(name, self.storage.bytes() * grid.cells())?;
        }
        let solver = Solver::new(&mut stream, grid, (self.set_up)(operator, cpu)?)?;
        stream.synchronise()?;
        Ok(Box::new(HostedKernel {
            stream: Lent { stream: Some(stream), owner: self.idle.clone() },
            solver,
            grid,
            cpu: cpu.clone(),
            correction: (self.storage == Storage::Single).then(|| Correction::new(operator)),
            iterations: 0,
            target: 0.0,
            at_start: 0.0,
            is_finished: false,
            failure: None,
        }))
    }
}

/// A stream that goes back to its owner at the end.
struct Lent {
    stream: Option<Stream>,
    owner: Arc<Mutex<Option<Stream>>>,
}

impl Lent {
    fn get(&mut self) -> &mut Stream {
        self.stream.as_mut().expect("it has not been dropped")
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        self.owner.lock().into_iter().for_each(|mut owner| *owner = self.stream.take());
    }
}

struct HostedKernel<T> {
    stream: Lent,
    solver: Solver,
    grid: Grid,
    cpu: Cpu,
    /// `None` in f16.
    correction: Option<Correction<T, f32>>,
    /// Since the last start.
    iterations: usize,
    /// What the device was asked to reduce its residual to.
    target: f64,
    /// The relative residual at that start, for a method that needs it.
    at_start: f64,
    /// The problem has the latest x.
    is_finished: bool,
    /// An error in `finish`, which the next call reports.
    failure: Option<Error>,
}

impl<T: Real> HostedKernel<T> {
    fn relax(&mut self, problem: &mut Poisson<T>, count: usize) -> Result<Progress, Error> {
        // A relaxation never says that f32 has stopped it, so it is refined as it goes.
        let is_due = || {
            self.pace() == Pace::Unchecked || problem.relative_residual() < RESTART * self.at_start
        };
        if self.is_finished && self.correction.is_some() && is_due() {
            self.start(problem)?;
        }
        self.is_finished = false;
        block_on(self.solver.iterate(self.stream.get(), [count; 2], &|| Ok(())))?;
        self.stream.get().synchronise().map(|()| Progress::took(count))
    }

    /// Takes up to `count` iterations, and refines x whenever f32 stops them short of the target.
    fn converge(&mut self, problem: &mut Poisson<T>, count: usize) -> Result<Progress, Error> {
        let (mut steps, mut best, mut fruitless) = (0, f64::INFINITY, 0);
        loop {
            let (stream, left) = (self.stream.get(), count - steps);
            let at_first = if problem.target() > 0.0 { self.solver.expected.max(1) } else { left };
            self.is_finished = false;
            block_on(self.solver.iterate(stream, [left, at_first], &|| Ok(())))?;
            let status = block_on(Status::read(stream))?;
            self.solver.expected = status.iterations as usize;
            steps += self.solver.expected
                - std::mem::replace(&mut self.iterations, self.solver.expected);
            if !status.is_done() {
                return Ok(Progress::took(steps));
            } else if size_of::<T>() == size_of::<f32>() || status.has_met(self.target) {
                return Ok(Progress::halted(steps, Halt::Done));
            }
            // Rounding a large correction can raise the residual, which the next one then removes.
            self.finish(problem);
            let residual = problem.relative_residual();
            (fruitless, best) =
                if residual < 0.5 * best { (0, residual) } else { (fruitless + 1, best) };
            if residual <= problem.target() || fruitless == 2 {
                return Ok(Progress::halted(steps, Halt::Done));
            }
            self.start(problem)?;
            if steps == count {
                return Ok(Progress::took(steps));
            }
        }
    }
}

impl<T: Real> Kernel for HostedKernel<T> {
    type Problem = Poisson<T>;

    fn start(&mut self, problem: &mut Poisson<T>) -> Result<(), Error> {
        self.failure.clone().map_or(Ok(()), Err)?;
        (self.iterations, self.is_finished) = (0, false);
        let (grid, stream, mut target) = (self.grid, self.stream.get(), problem.target());
        if let Some(correction) = &mut self.correction {
            correction.pose(problem);
            // The residual may meet the tolerance in one norm only, so ask for some progress.
            target = correction.system.target().min(0.9);
            grid.upload_vector(stream, "b", (correction.system.rhs(), 1.0), &self.cpu)?;
            grid::clear(stream, ("x", Storage::Single), grid.cells());
        } else {
            let scale = problem.half_scale().unwrap_or(1.0);
            grid.upload_vector(stream, "b", (problem.rhs(), scale), &self.cpu)?;
            grid.upload_vector(stream, "x", (problem.solution(), scale), &self.cpu)?;
        }
        match self.solver.pace() {
            Pace::SelfChecked => measure_rhs(stream, grid),
            Pace::Stepwise => self.at_start = problem.relative_residual(),
            _ => {}
        }
        self.solver.start(stream, target);
        self.target = target;
        Ok(())
    }

    fn step(&mut self, problem: &mut Poisson<T>, count: usize) -> Progress {
        let step = if self.solver.checks_itself() { Self::converge } else { Self::relax };
        self.failure
            .clone()
            .map_or_else(|| step(self, problem, count), Err)
            .unwrap_or_else(|cause| Progress::halted(0, Halt::Breakdown(cause)))
    }

    fn finish(&mut self, problem: &mut Poisson<T>) {
        if std::mem::replace(&mut self.is_finished, true) {
            return;
        }
        match (
            block_on(grid::read_stored(self.stream.get(), "x", self.grid.cells())),
            &mut self.correction,
        ) {
            (Ok(slots), Some(correction)) => {
                self.grid.unpack((&slots, 1.0), correction.system.solution_mut(), &self.cpu);
                correction.apply(problem);
            }
            (Ok(slots), None) => {
                let scale = problem.half_scale().unwrap_or(1.0);
                self.grid.unpack((&slots, scale), problem.solution_mut(), &self.cpu);
            }
            (Err(cause), _) => {
                // So that no caller takes the guess for an answer.
                problem.solution_mut().fill(T::nan());
                self.failure = Some(cause);
            }
        }
    }

    fn pace(&self) -> Pace {
        self.solver.pace()
    }

    fn delegate(&self) -> Option<&str> {
        self.solver.delegate
    }
}
