//! A simulation that stops once it has gone unstable, for `simulate` and for Python.

use eddylab_solvers::flow::Flow;
use eddylab_solvers::{Cpu, Error, Real, Registry};

use super::{GoOn, Limits, Simulation, Solved, Twin};
use crate::scene::Scene;

/// A [`Simulation`], each of whose frames is checked.
pub struct CheckedSimulation<T: Real> {
    /// The simulation itself.
    pub simulation: Simulation<T>,
    backend: String,
    limits: Limits,
    /// It takes an exact run to tell whether a solve that is cut short is to blame.
    twin: Option<Twin<T>>,
}

impl<T: Real> CheckedSimulation<T> {
    /// The scene before frame 0, unless the backend does not apply to it.
    pub fn new(
        scene: &Scene,
        registry: &Registry,
        (backend, limits): (&str, Limits),
        cpu: &Cpu,
    ) -> Result<Self, Error> {
        let mut simulation = Simulation::new(scene, registry, backend, cpu)?;
        simulation.prepare()?;
        let twin = limits.cap.map(|_| Twin::new(scene, cpu)).transpose()?;
        Ok(Self { simulation, backend: backend.to_owned(), limits, twin })
    }

    /// Changes the flow, and the exact run alike.
    pub fn change(&mut self, mut change: impl FnMut(&mut Flow<T>)) {
        change(self.simulation.flow());
        self.twin.iter_mut().for_each(|twin| change(twin.flow_mut()));
    }

    /// Runs one frame. If that is unstable, the error gives the cause and a flag that would help.
    pub fn advance(&mut self, frame: usize, go_on: GoOn) -> Result<Solved, Error> {
        let solved = self.simulation.advance_while(frame, self.limits, go_on);
        go_on()?;
        // A twin that has blown up too has nothing to say.
        self.twin.take_if(|twin| twin.advance(frame).is_err() || wildness(twin.flow()).is_some());
        let flow = &self.simulation.flow;
        let (settings, wildness) = (flow.settings(), wildness(flow));
        let is_loose = self.limits.tolerance.is_some_and(|tolerance| tolerance > 1e-2);
        let is_solver_to_blame = match wildness {
            Some(_) => is_loose || self.twin.is_some(),
            None => self.twin.as_ref().is_some_and(|twin| twin.finds_unstable(flow)),
        };
        let reason = match wildness {
            _ if is_solver_to_blame => format!(
                "`{}` is unstable: what it leaves unsolved grows. Give it {} or another guess",
                self.backend,
                if is_loose { "a lower --tol" } else { "more iterations (--max-iters)" }
            ),
            None => return solved,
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

/// In what way a flow is beyond what its steps can follow, if it is.
pub(crate) fn wildness<T: Real>(flow: &Flow<T>) -> Option<String> {
    let boxes = flow.velocity().fastest() * flow.settings().time_step
        / flow.domain().shape().longest() as f64;
    match boxes < 1e6 {
        true => (boxes > 1.0)
            .then(|| format!("it moves {boxes:.2} times the length of the box in one step")),
        false => Some("its velocity has blown up".to_owned()),
    }
}
