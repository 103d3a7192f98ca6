//! A simulation that stops once it has gone unstable, for `simulate` and for Python.

use eddylab_solvers::flow::Flow;
use eddylab_solvers::poisson::Stop;
use eddylab_solvers::{Cpu, Error, Real};

use crate::executor::{InterruptCheck, Limits, Platform, Scalar, StepInputs};
use crate::reference::ReferenceRun;
use crate::scene::Scene;
use crate::simulation::Simulation;

/// What a frame's solve did.
#[derive(Debug, Clone, PartialEq)]
pub struct Solved {
    pub iterations: usize,
    /// Recomputed in f64.
    pub relative_residual: f64,
    pub stop: Stop,
    /// The method that did the work, if the backend delegated to another.
    pub delegate: Option<String>,
}

/// A [`Simulation`], each of whose frames is checked.
pub struct CheckedSimulation<T: Real> {
    simulation: Simulation<T>,
    backend: String,
    limits: Limits,
    /// Only an exact run can tell whether a capped solve is the cause of an instability.
    reference: Option<ReferenceRun<T>>,
}

impl<T: Scalar> CheckedSimulation<T> {
    /// The scene before frame 0, unless the backend does not apply to it.
    pub fn new(
        platform: Platform,
        scene: &Scene,
        (backend, limits): (&str, Limits),
        cpu: &Cpu,
    ) -> Result<Self, Error> {
        let mut simulation = Simulation::new(platform, scene.clone(), backend, cpu)?;
        simulation.session.prepare()?;
        let reference = limits.cap.map(|_| ReferenceRun::new(scene, cpu)).transpose()?;
        Ok(Self { simulation, backend: backend.to_owned(), limits, reference })
    }

    /// Reads the flow.
    pub async fn flow(&mut self) -> Result<&mut Flow<T>, Error> {
        self.simulation.session.flow().await
    }

    /// Makes the same change to the flow and to the reference run.
    pub async fn change(&mut self, mut change: impl FnMut(&mut Flow<T>)) -> Result<(), Error> {
        let mut flow = self.flow().await?.clone();
        change(&mut flow);
        self.simulation.session.write_state(flow.into());
        self.reference.iter_mut().for_each(|own| change(own.flow()));
        Ok(())
    }

    /// Runs one frame. If that is unstable, the error gives the cause and a flag that would help.
    pub async fn advance(
        &mut self,
        frame: usize,
        check: InterruptCheck<'_>,
    ) -> Result<Solved, Error> {
        let inputs = StepInputs { check, ..self.simulation.inputs(frame, self.limits) };
        let stats = self.simulation.session.step(&inputs).await;
        check()?;
        // A reference that has blown up too says nothing about the solver.
        self.reference
            .take_if(|own| own.advance(frame).is_err() || instability(own.flow()).is_some());
        let flow = &*self.simulation.session.flow().await?;
        let (settings, instability) = (flow.settings(), instability(flow));
        let is_loose = self.limits.tolerance.is_some_and(|tolerance| tolerance > 1e-2);
        let is_solver_to_blame = match instability {
            Some(_) => is_loose || self.reference.is_some(),
            None => self.reference.as_ref().is_some_and(|reference| reference.finds_unstable(flow)),
        };
        let reason = match instability {
            _ if is_solver_to_blame => format!(
                "`{}` is unstable: what it leaves unsolved grows. Give it {} or another guess",
                self.backend,
                if is_loose { "a lower --tol" } else { "more iterations (--max-iters)" }
            ),
            None => {
                return stats.map(|stats| Solved {
                    iterations: stats.iterations,
                    relative_residual: flow.pressure().relative_residual(),
                    stop: stats.stop,
                    delegate: stats.delegate,
                });
            }
            Some(how) if settings.vorticity * settings.time_step > 0.5 => format!(
                "the flow is unstable: {how}. Vorticity confinement feeds it: try --vorticity {:.2}",
                0.2 / settings.time_step
            ),
            Some(how) => format!(
                "the flow is unstable: {how}. Try a shorter step, as with --dt 1/{}",
                (4.0 / settings.time_step).ceil()
            ),
        };
        Err(Error::Failed { reason })
    }
}

/// Describes the problem if a flow is too fast for its time step.
pub(crate) fn instability<T: Real>(flow: &Flow<T>) -> Option<String> {
    let boxes = flow.velocity().fastest() * flow.settings().time_step
        / flow.domain().shape().longest() as f64;
    match boxes < 1e6 {
        true => (boxes > 1.0)
            .then(|| format!("it moves {boxes:.2} times the length of the box in one step")),
        false => Some("its velocity has blown up".to_owned()),
    }
}
