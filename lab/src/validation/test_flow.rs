//! A flow that a case sets up itself, and steps with a converged pressure.

use eddylab_simulation::block_on;
use eddylab_simulation::executor::{Clock, DOWN, FrameInputs, Limits, Session, StepInputs};
use eddylab_simulation::scene::Scene;
use eddylab_simulation::solids::lattice;
use eddylab_solvers::flow::{Droplet, Flow, FlowSettings, Matter};
use eddylab_solvers::grid::{Shape, Velocity};
use eddylab_solvers::{Cpu, Error, Real};

use super::Study;

pub(super) const CONVERGED: Limits = Limits::new(Some(1e-8), Some(1_000_000));

/// What f32 can reach on these grids.
const CONVERGED_IN_F32: Limits = Limits { tolerance: Some(1e-4), ..CONVERGED };

enum AnySession {
    Double(Box<dyn Session<f64>>),
    /// A gas on a GPU, with the flow that is written to it.
    Single(Box<dyn Session<f32>>, Box<Flow<f32>>),
}

/// Copies the velocity and the fields to another precision.
fn convert<A: Real, B: Real>(from: &Flow<A>, to: &mut Flow<B>) {
    let copy = |to: &mut [B], from: &[A]| {
        to.iter_mut().zip(from).for_each(|(to, from)| *to = B::of(from.wide()))
    };
    (0..2).for_each(|axis| {
        copy(to.velocity_mut().component_mut(axis), from.velocity().component(axis))
    });
    to.fields_mut().zip(from.fields()).for_each(|(to, from)| copy(to.1, from.1));
}

async fn run_frames<T: Real>(
    session: &mut (dyn Session<T> + 'static),
    (frames, inputs): (usize, &FrameInputs),
    limits: Limits,
) -> Result<(), Error> {
    for _ in 0..frames {
        session
            .step(&StepInputs {
                frame: inputs.clone(),
                clock: Clock::Off,
                ..StepInputs::new(limits)
            })
            .await?;
    }
    Ok(())
}

pub(super) struct TestFlow {
    /// Before the first step, the flow to start from. After it, a copy of the session's.
    pub flow: Flow<f64>,
    session: AnySession,
    /// The same for every frame.
    inputs: FrameInputs,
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
        let (shape, cpu) = (Shape::new(&[side; 2])?, study.cpu.clone());
        let flow = Flow::new(shape, settings.clone())?;
        let session = if study.is_on_gpu() && settings.matter == Matter::Smoke {
            let single = Flow::new(shape, settings)?;
            AnySession::Single(
                study.platform.open(single.clone(), &study.solver, &cpu)?,
                single.into(),
            )
        } else {
            AnySession::Double(study.platform.open(flow.clone(), &study.solver, &cpu)?)
        };
        Ok(Self { flow, session, inputs: StepInputs::new(CONVERGED).frame, has_begun: false, cpu })
    }

    /// A scene in which nothing moves but the flow.
    pub fn of_scene(study: &Study, scene: &Scene) -> Result<Self, Error> {
        let (flow, cpu) = (scene.start()?, study.cpu.clone());
        let session = AnySession::Double(study.platform.open(flow.clone(), &study.solver, &cpu)?);
        Ok(Self { flow, session, inputs: scene.inputs(0, DOWN), has_begun: false, cpu })
    }

    /// Runs some frames, and reads the flow after the last.
    pub fn run(&mut self, frames: usize) -> Result<(), Error> {
        block_on(self.run_with(frames, CONVERGED_IN_F32))
    }

    async fn run_with(&mut self, frames: usize, in_f32: Limits) -> Result<(), Error> {
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        match &mut self.session {
            AnySession::Double(session) => {
                if is_first {
                    session.write_state(self.flow.clone().into());
                }
                run_frames(&mut **session, (frames, &self.inputs), CONVERGED).await?;
                session.flow().await.map(|flow| self.flow.clone_from(flow))
            }
            AnySession::Single(session, single) => {
                if is_first {
                    convert(&self.flow, single);
                    session.write_state((**single).clone().into());
                }
                run_frames(&mut **session, (frames, &self.inputs), in_f32).await?;
                session.flow().await.map(|flow| convert(flow, &mut self.flow))
            }
        }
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

    /// A dye after some steps of advection alone, in a velocity that never changes.
    pub fn carry(
        &mut self,
        dye: &[f64],
        velocity: &Velocity<f64>,
        steps: usize,
        mut watch: impl FnMut(&[f64]),
    ) -> Result<Vec<f64>, Error> {
        self.flow.fields_mut().take(1).for_each(|(_, red)| red.copy_from_slice(dye));
        for _ in 0..steps {
            self.flow.velocity_mut().clone_from(velocity);
            match self.session {
                AnySession::Double(_) => self.flow.advect(&self.cpu),
                // A frame advects first, and the rest of it changes only the velocity.
                AnySession::Single(..) => {
                    self.has_begun = false;
                    block_on(self.run_with(1, Limits::iterations(0)))?;
                }
            }
            watch(self.flow.field("red").unwrap_or_default());
        }
        Ok(self.flow.field("red").unwrap_or_default().to_vec())
    }
}

/// The mean absolute error.
pub(super) fn mean_error(found: &[f64], exact: &[f64]) -> f64 {
    crate::statistics::mean(found.iter().zip(exact).map(|(a, b)| (a - b).abs()))
}
