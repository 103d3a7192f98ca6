//! Drives a method to a cap or to a tolerance, with as few readbacks as it can.

use eddylab_simulation::executor::InterruptCheck;
use eddylab_solvers::poisson::Stop;
use eddylab_solvers::poisson::gpu_form::{GpuMethod, Trend};
use eddylab_solvers::{Error, Pace};

use super::chebyshev::Chebyshev;
use super::jacobi::Jacobi;
use super::krylov::Krylov;
use super::method::{self, Method, Status};
use super::red_black::RedBlack;
use super::tiles::Vectors;
use crate::device::{Stream, failure};
use crate::grid::{self, Grid};

/// The most dispatches, and cells × iterations, between two looks at the status or checks for an
/// interruption.
const DISPATCHES_AT_ONCE: usize = 1800;
const WORK_AT_ONCE: usize = 1 << 30;
/// The device aims this much below a tolerance, so that the residual still meets it in f64.
const MARGIN: f64 = 0.9999;

pub struct Solver {
    method: Box<dyn Method>,
    grid: Grid,
    /// The iterations of the last solve to a tolerance, which the next is likely to need too.
    pub expected: usize,
    /// The method that does the work, if the backend chose another.
    pub delegate: Option<&'static str>,
}

impl Solver {
    /// Sets a method up, on a grid that has been uploaded.
    pub fn new(stream: &mut Stream, grid: Grid, form: GpuMethod) -> Result<Self, Error> {
        Status::reset(stream)?;
        let vectors = Vectors { x: "x", b: "b", storage: stream.storage };
        let method: Box<dyn Method> = match form {
            GpuMethod::Jacobi { omega, uniform_diagonal } => {
                Box::new(Jacobi::new(stream, grid, omega, uniform_diagonal)?)
            }
            GpuMethod::Delegated(name, form) => {
                return Ok(Self { delegate: Some(name), ..Self::new(stream, grid, *form)? });
            }
            GpuMethod::Chebyshev(weights) => Box::new(Chebyshev::new(stream, grid, weights)?),
            GpuMethod::RedBlack { omega } => Box::new(RedBlack::new(stream, grid, vectors, omega)?),
            GpuMethod::Krylov { step, preconditioner } => {
                Box::new(Krylov::new(stream, grid, step, preconditioner)?)
            }
        };
        Ok(Self { method, grid, expected: 2, delegate: None })
    }

    pub fn pace(&self) -> Pace {
        self.method.pace()
    }

    /// Whether the device counts its iterations and stops them, for which it needs
    /// [`measure_rhs`](super::measure_rhs) first.
    pub fn checks_itself(&self) -> bool {
        self.pace() == Pace::SelfChecked
    }

    fn most_at_once(&self) -> usize {
        (DISPATCHES_AT_ONCE / self.method.dispatches())
            .min((WORK_AT_ONCE / self.grid.cells()).max(64))
            .max(1)
    }

    pub fn start(&mut self, stream: &mut Stream, target: f64) {
        self.method.start(stream, MARGIN * target);
    }

    /// Takes up to `count` iterations, the first `at_first` of them without looking at the status.
    pub async fn iterate(
        &mut self,
        stream: &mut Stream,
        [count, at_first]: [usize; 2],
        check: InterruptCheck<'_>,
    ) -> Result<(), Error> {
        let (mut left, mut batch) = (count, at_first);
        loop {
            batch = batch.min(left).min(self.most_at_once());
            self.method.iterate(stream, batch);
            (left, batch) = (left - batch, 2 * batch);
            // What is recorded must not depend on b.
            let may_stop = self.checks_itself() && !stream.is_recording();
            if left == 0 || may_stop && Status::read(stream).await?.is_done() {
                self.method.finish(stream);
                return Ok(());
            }
            check()?;
        }
    }

    /// Iterates from the start until the true residual meets a tolerance.
    pub async fn converge(
        &mut self,
        stream: &mut Stream,
        (tolerance, cap): (f64, usize),
        check: InterruptCheck<'_>,
    ) -> Result<(usize, Stop), Error> {
        let (mut trend, mut iterations) = (None::<Trend>, 0);
        // A method that checks itself looks at its guess on the device.
        let mut stride = if self.checks_itself() { self.expected.max(1) } else { 0 };
        let mut at_restart = f64::INFINITY;
        let stop = loop {
            stride = stride.min(cap - iterations).min(self.most_at_once());
            self.method.iterate(stream, stride);
            self.method.finish(stream);
            method::check(stream, self.grid);
            let status = Status::read(stream).await?;
            check()?;
            if status.has_zero_rhs() {
                grid::clear(stream, ("x", stream.storage), self.grid.cells());
                return Ok((0, Stop::Converged));
            }
            iterations =
                if self.checks_itself() { status.iterations as usize } else { iterations + stride };
            let residual = status.relative_residual();
            let trend =
                trend.get_or_insert_with(|| Trend::new(residual, self.grid.shape.longest()));
            trend.add(iterations, residual);
            if residual <= MARGIN * tolerance {
                break Stop::Converged;
            } else if trend.has_diverged() || !residual.is_finite() {
                return Err(failure("the iteration diverges"));
            } else if iterations >= cap {
                break Stop::IterationCap;
            } else if trend.has_stalled() || status.is_done() && residual > 0.9 * at_restart {
                break Stop::Stagnated;
            } else if status.is_done() {
                // Its own estimate has drifted from the truth, and a restart refines x.
                at_restart = residual;
                self.start(stream, tolerance);
            }
            trend.keep_if_best();
            stride = match self.pace() {
                Pace::Unchecked => trend.stride(tolerance),
                Pace::SelfChecked => (iterations / 4).max(1),
                _ => 1,
            };
        };
        self.expected = iterations;
        Ok((iterations, stop))
    }
}
