//! A scene, driven by one backend.

use eddylab_solvers::flow::Flow;
use eddylab_solvers::poisson::{Backend, Outcome, Poisson, Stop, StopRule, converge};
use eddylab_solvers::{Cpu, Error, Halt, Kernel, Real, Registry};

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
        backend.predict(problem);
        let (iterations, stop, residual) = self.iterate(backend, problem)?;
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
    ) -> Result<(usize, Stop, Option<f64>), Error> {
        if let Some(tolerance) = self.tolerance {
            let rule = StopRule::tolerance(tolerance).capped(self.cap.unwrap_or(usize::MAX));
            return match converge(backend, problem, rule)? {
                Outcome { stop: Stop::Breakdown(cause), .. } => Err(cause),
                Outcome { iterations, relative_residual, stop, .. } => {
                    Ok((iterations, stop, Some(relative_residual)))
                }
            };
        }
        problem.set_target(0.0);
        backend.start(problem)?;
        let progress = backend.step(problem, self.cap.unwrap_or(1));
        backend.finish(problem);
        match progress.halt {
            Some(Halt::Breakdown(cause)) => Err(cause),
            Some(_) => Ok((progress.steps, Stop::Converged, None)),
            None => Ok((progress.steps, Stop::IterationCap, None)),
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
        let solved = self.advance_unseen(frame, limits)?;
        self.backend.remember(self.flow.pressure());
        Ok(solved)
    }

    /// The same, without showing the answer to the guess.
    pub(super) fn advance_unseen(&mut self, frame: usize, limits: Limits) -> Result<Solved, Error> {
        let problem = self.scene.pose(&mut self.flow, frame, &self.cpu)?;
        let solved = limits.solve(&mut self.backend, problem)?;
        self.flow.project(&self.cpu);
        Ok(solved)
    }
}

/// In what way a flow is beyond what its steps can follow, if it is.
pub fn wildness<T: Real>(flow: &Flow<T>) -> Option<String> {
    let boxes = flow.velocity().fastest() * flow.settings().time_step
        / flow.domain().shape().longest() as f64;
    match boxes < 1e6 {
        true => (boxes > 1.0)
            .then(|| format!("it moves {boxes:.2} times the length of the box in one step")),
        false => Some("its velocity has blown up".to_owned()),
    }
}
