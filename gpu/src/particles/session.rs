//! A solid that stays on the device.

use std::sync::Arc;

use eddylab_simulation::executor::{
    History, Pending, Session, Stage, State, StepInputs, StepStats,
};
use eddylab_solvers::mpm::gpu_form::StepRule;
use eddylab_solvers::poisson::{Poisson, Stop};
use eddylab_solvers::{Error, Registry};

use super::{Cloud, Control, FULL};
use crate::device::Context;

/// The most steps between two looks at how the device is doing.
const MOST_STEPS: f64 = 256.0;

pub struct SolidSession {
    context: Arc<Context>,
    state: State<f32>,
    is_state_current: bool,
    /// Or why the state could not be uploaded.
    device: Result<DeviceSolid, Error>,
}

struct DeviceSolid {
    cloud: Cloud,
    rule: StepRule,
    time: f64,
    /// The time that the device has worked on this frame.
    seconds: f64,

    /// Of the fastest wave and the fastest particle. `None` until the particles have been counted.
    speeds: Option<[f64; 2]>,
}

impl Control {
    fn speeds(&self) -> [f64; 2] {
        self.squares.map(|own| f64::from(own).sqrt())
    }
}

impl DeviceSolid {
    fn new(context: &Arc<Context>, state: &State<f32>) -> Result<Self, Error> {
        let ((cloud, solid), time) = match state {
            State::Solid2(own) => (own.gpu_form()?, own.time()),
            State::Solid3(own) => (own.gpu_form()?, own.time()),
            _ => panic!("a session on a solid was given a flow"),
        };
        let mut cloud = Cloud::new(context, cloud, Some(&solid))?;
        // A step of no length changes nothing, and compiles the kernels outside any timing.
        cloud.step(true);
        Ok(Self { cloud, rule: solid.rule, time, seconds: 0.0, speeds: None })
    }

    /// Returns the substeps.
    async fn advance(&mut self, inputs: &StepInputs<'_>) -> Result<usize, Error> {
        let (cloud, mut left, mut steps) = (&mut self.cloud, inputs.duration, 0);
        self.time += left;
        while left > 0.0 {
            let speeds = match self.speeds.take() {
                Some(speeds) => speeds,
                None => {
                    cloud.count_particles();
                    cloud.control().await?.speeds()
                }
            };
            let longest = self.rule.longest(speeds, inputs.duration)?;
            (cloud.params.end, cloud.params.duration) = (self.time as f32, left as f32);
            cloud.stream.time_as(Some(Stage::Particles));
            cloud.begin();
            // Steps past the end do nothing.
            (0..(1.05 * left / longest + 1.0).min(MOST_STEPS) as usize)
                .for_each(|_| cloud.step(true));
            let control = cloud.control().await?;
            self.seconds += cloud.stream.take_times().iter().map(|own| own.1).sum::<f64>();
            (left, steps) = (control.left.into(), steps + control.steps as usize);
            match control.status {
                0 => self.speeds = Some(control.speeds()),
                FULL => cloud.make_room(control.occupied)?,
                // The device stops in f32, within a rounding of where the rule does.
                _ => {
                    return self
                        .rule
                        .longest(control.speeds().map(|own| own * (1.0 + 1e-5)), inputs.duration)
                        .and(Err(crate::device::failure("no step is stable")));
                }
            }
            (inputs.check)()?;
        }
        self.speeds.iter().try_for_each(|&own| self.rule.stable(own).map(drop)).map(|()| steps)
    }
}

impl SolidSession {
    pub fn new(context: Arc<Context>, state: State<f32>) -> Result<Self, Error> {
        let device = Ok(DeviceSolid::new(&context, &state)?);
        Ok(Self { context, state, is_state_current: true, device })
    }
}

impl Session<f32> for SolidSession {
    fn step<'a>(&'a mut self, inputs: &'a StepInputs) -> Pending<'a, StepStats> {
        Box::pin(async move {
            let device = self.device.as_mut().map_err(|cause| cause.clone())?;
            self.is_state_current = false;
            let iterations = device.advance(inputs).await?;
            Ok(StepStats {
                seconds: vec![(Stage::Particles, std::mem::take(&mut device.seconds))],
                iterations,
                stop: Stop::Converged,
                delegate: None,
                is_self_timed: false,
                device_bytes: Some(device.cloud.stream.bytes()),
            })
        })
    }

    fn read_state(&mut self) -> Pending<'_, &mut State<f32>> {
        Box::pin(async move {
            if let (Ok(device), false) = (&mut self.device, self.is_state_current) {
                let (motions, strains) = device.cloud.download().await?;
                let now = [device.time, device.cloud.control().await?.speeds()[0]];
                match &mut self.state {
                    State::Solid2(own) => own.read_gpu_form(&motions, &strains, now),
                    State::Solid3(own) => own.read_gpu_form(&motions, &strains, now),
                    _ => {}
                }
                self.is_state_current = true;
            }
            Ok(&mut self.state)
        })
    }

    fn write_state(&mut self, state: State<f32>) {
        self.device = DeviceSolid::new(&self.context, &state);
        (self.state, self.is_state_current) = (state, true);
    }

    fn prepare(&mut self) -> Result<(), Error> {
        self.device.as_ref().map(drop).map_err(Error::clone)
    }

    fn set_backend(&mut self, _: &Registry, name: &str) -> Result<(), Error> {
        Err(Error::not_applicable(name, "it is a solid"))
    }

    fn remember(&mut self, _: &Poisson<f32>) {}

    fn history(&mut self) -> History {
        Box::new(())
    }

    fn set_history(&mut self, _: &History) {}
}
