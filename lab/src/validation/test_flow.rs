//! A flow that a case sets up itself, and steps with a converged pressure.

use eddylab_simulation::block_on;
use eddylab_simulation::executor::{Limits, Session, StepInputs};
use eddylab_simulation::solids::lattice;
use eddylab_solvers::flow::{Droplet, Flow, FlowSettings, Matter};
use eddylab_solvers::grid::{Shape, Velocity};
use eddylab_solvers::{Cpu, Error};

use super::Study;

pub(super) const CONVERGED: Limits = Limits { tolerance: Some(1e-8), cap: Some(1_000_000) };

pub(super) struct TestFlow {
    /// Before the first step, the flow to start from. After it, a copy of the session's.
    pub flow: Flow<f64>,
    session: Box<dyn Session<f64>>,
    has_begun: bool,
    cpu: Cpu,
}

impl TestFlow {
    /// A square of gas with no buoyancy.
    pub fn gas(
        study: &Study,
        side: usize,
        advection: &str,
        mut settings: FlowSettings,
    ) -> Result<Self, Error> {
        (settings.advection, settings.buoyancy) =
            (study.platform.registry.advection(advection)?, 0.0);
        Self::new(study, side, settings)
    }

    /// A square tank with liquid at rest in the lower half of its cells, each particle moved to
    /// where `place` says.
    pub fn tank(
        study: &Study,
        side: usize,
        transfer: &str,
        place: impl Fn([f64; 2]) -> [f64; 2],
    ) -> Result<Self, Error> {
        let mut settings = FlowSettings::default();
        (settings.matter, settings.time_step) =
            (Matter::Liquid(study.platform.registry.transfer(transfer)?), 1.0 / 120.0);
        let mut test = Self::new(study, side, settings)?;
        let droplet = |point: [f64; 2]| {
            let [x, y] = place(point.map(|n| (n + 0.5) / (2 * side) as f64));
            Droplet::new([x, y, 0.0], [0.0; 3])
        };
        test.flow.pour(&mut lattice([2 * side, 2 * (side / 2)]).map(droplet)).map(|()| test)
    }

    /// The depth of the liquid in a [`tank`](Self::tank).
    pub fn depth(side: usize) -> f64 {
        (side / 2) as f64 / side as f64
    }

    fn new(study: &Study, side: usize, settings: FlowSettings) -> Result<Self, Error> {
        let (flow, cpu) = (Flow::new(Shape::new(&[side; 2])?, settings)?, study.cpu.clone());
        let session = study.platform.open(flow.clone(), &study.solver, &cpu)?;
        Ok(Self { flow, session, has_begun: false, cpu })
    }

    /// Runs some frames, and reads the flow after the last.
    pub fn run(&mut self, frames: usize) -> Result<(), Error> {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.session.write_state(self.flow.clone().into());
        }
        block_on(async {
            for _ in 0..frames {
                self.session.step(&StepInputs::new(CONVERGED)).await?;
            }
            self.session.flow().await.map(|flow| self.flow.clone_from(flow))
        })
    }

    fn side(&self) -> f64 {
        self.flow.domain().shape().longest() as f64
    }

    /// The middle of each cell.
    pub fn centres(&self) -> impl Iterator<Item = [f64; 2]> + use<> {
        let side = self.side();
        self.flow
            .domain()
            .shape()
            .positions()
            .map(move |at| [0, 1].map(|a| (at[a] as f64 + 0.5) / side))
    }

    /// Samples a velocity function on the faces of the grid.
    pub fn sampled(&self, velocity: impl Fn([f64; 2]) -> [f64; 2]) -> Velocity<f64> {
        let (shape, side) = (self.flow.domain().shape(), self.side());
        let mut sampled = Velocity::zero(shape);
        for axis in 0..2 {
            for (speed, at) in
                sampled.component_mut(axis).iter_mut().zip(shape.faces(axis).positions())
            {
                let place =
                    [0, 1].map(|a| (at[a] as f64 + if a == axis { 0.0 } else { 0.5 }) / side);
                *speed = side * velocity(place)[axis];
            }
        }
        sampled
    }

    /// A dye after some steps of advection alone, on the CPU, in a velocity that never changes.
    pub fn carry(
        &mut self,
        dye: &[f64],
        velocity: &Velocity<f64>,
        steps: usize,
        mut watch: impl FnMut(&[f64]),
    ) -> Vec<f64> {
        self.flow.fields_mut().take(1).for_each(|(_, red)| red.copy_from_slice(dye));
        for _ in 0..steps {
            self.flow.velocity_mut().clone_from(velocity);
            self.flow.advect(&self.cpu);
            watch(self.flow.field("red").unwrap_or_default());
        }
        self.flow.field("red").unwrap_or_default().to_vec()
    }
}

/// The mean absolute error.
pub(super) fn mean_error(found: &[f64], exact: &[f64]) -> f64 {
    crate::statistics::mean(found.iter().zip(exact).map(|(a, b)| (a - b).abs()))
}
