//! A scene, driven by one backend.

use std::ops::ControlFlow;

use eddylab_solvers::flow::Flow;
use eddylab_solvers::poisson::{Backend, Outcome, Poisson, Stop, StopRule, converge_watched};
use eddylab_solvers::{Cpu, Error, Halt, Kernel, Pace, Real, Registry};

use crate::record::Case;
use crate::scene::Scene;

/// When a frame's solve stops.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    /// At this relative residual.
    pub tolerance: Option<f64>,
    /// After this many iterations. With no tolerance either, it is one.
    pub cap: Option<usize>,
}

/// What a frame's solve did.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Solved {
    /// Iterations taken.
    pub iterations: usize,
    /// Recomputed in f64.
    pub relative_residual: f64,
    /// Never a breakdown, which is an error.
    pub stop: Stop,
}

/// Asked now and then during a long solve, which ends with its error.
pub type GoOn<'a> = &'a dyn Fn() -> Result<(), Error>;

/// The cells × iterations between two such calls under a cap.
const WORK_AT_ONCE: usize = 100_000_000;

impl Limits {
    /// A case's.
    pub fn of(case: &Case) -> Self {
        Self { tolerance: case.tolerance, cap: case.cap }
    }

    /// Solves from the backend's guess.
    pub fn solve<T: Real>(
        self,
        backend: &mut Backend<T>,
        problem: &mut Poisson<T>,
    ) -> Result<Solved, Error> {
        self.solve_while(backend, problem, &|| Ok(()))
    }

    pub(super) fn solve_while<T: Real>(
        self,
        backend: &mut Backend<T>,
        problem: &mut Poisson<T>,
        go_on: GoOn,
    ) -> Result<Solved, Error> {
        backend.predict(problem);
        let (iterations, stop, residual) = self.iterate(backend, problem, go_on)?;
        Ok(Solved {
            iterations,
            relative_residual: residual.unwrap_or_else(|| problem.relative_residual()),
            stop,
        })
    }

    /// Solves from the problem's x. It gives the residual only if a tolerance needed it.
    pub(super) fn iterate<T: Real>(
        self,
        backend: &mut Backend<T>,
        problem: &mut Poisson<T>,
        go_on: GoOn,
    ) -> Result<(usize, Stop, Option<f64>), Error> {
        if let Some(tolerance) = self.tolerance {
            let rule = StopRule::tolerance(tolerance).capped(self.cap.unwrap_or(usize::MAX));
            let mut ended = Ok(());
            let outcome = converge_watched(backend, problem, rule, &mut |_, _| {
                ended = go_on();
                if ended.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            return match ended.and(outcome)? {
                Outcome { stop: Stop::Breakdown(cause), .. } => Err(cause),
                Outcome { iterations, relative_residual, stop, .. } => {
                    Ok((iterations, stop, Some(relative_residual)))
                }
            };
        }
        problem.set_target(0.0);
        backend.start(problem)?;
        let at_once = match backend.pace() {
            Pace::Uninterrupted => usize::MAX,
            _ => (WORK_AT_ONCE / problem.rhs().len()).max(64),
        };
        let (cap, mut steps) = (self.cap.unwrap_or(1), 0);
        let halt = loop {
            let progress = backend.step(problem, at_once.min(cap - steps));
            steps += progress.steps;
            if progress.halt.is_some() || progress.steps < at_once || steps >= cap {
                break progress.halt;
            }
            go_on()?;
        };
        backend.finish(problem);
        match halt {
            Some(Halt::Breakdown(cause)) => Err(cause),
            Some(_) => Ok((steps, Stop::Converged, None)),
            None => Ok((steps, Stop::IterationCap, None)),
        }
    }
}

/// The flow of a scene, and the backend that solves for its pressure.
pub struct Simulation<T: Real> {
    scene: Scene,
    cpu: Cpu,
    pub(super) flow: Flow<T>,
    pub(super) backend: Backend<T>,
}

impl<T: Real> Simulation<T> {
    /// The scene before frame 0.
    pub fn new(
        scene: &Scene,
        registry: &Registry,
        backend: &str,
        cpu: &Cpu,
    ) -> Result<Self, Error> {
        let backend = registry.backend(backend, cpu)?;
        Ok(Self { scene: scene.clone(), cpu: cpu.clone(), flow: scene.start()?, backend })
    }

    /// The flow as it is now.
    pub fn flow(&mut self) -> &mut Flow<T> {
        &mut self.flow
    }

    /// The method that the backend hands its work to, if it does.
    pub fn delegate(&self) -> Option<&str> {
        self.backend.delegate()
    }

    /// Sets the backend up, or says why it does not apply to the scene.
    pub fn prepare(&mut self) -> Result<(), Error> {
        self.backend.prepare(self.flow.pressure().operator())
    }

    /// Runs one frame.
    pub fn advance(&mut self, frame: usize, limits: Limits) -> Result<Solved, Error> {
        self.advance_while(frame, limits, &|| Ok(()))
    }

    pub(super) fn advance_while(
        &mut self,
        frame: usize,
        limits: Limits,
        go_on: GoOn,
    ) -> Result<Solved, Error> {
        let solved = self.advance_unseen(frame, limits, go_on)?;
        self.backend.remember(self.flow.pressure());
        Ok(solved)
    }

    /// The same, without showing the answer to the guess.
    pub(super) fn advance_unseen(
        &mut self,
        frame: usize,
        limits: Limits,
        go_on: GoOn,
    ) -> Result<Solved, Error> {
        let problem = self.scene.pose(&mut self.flow, frame, &self.cpu)?;
        let solved = limits.solve_while(&mut self.backend, problem, go_on)?;
        self.flow.project(&self.cpu);
        Ok(solved)
    }
}
