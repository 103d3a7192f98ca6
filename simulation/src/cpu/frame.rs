//! The sequence of a frame on the CPU.

use eddylab_solvers::flow::Flow;
use eddylab_solvers::poisson::{Backend, Stop};
use eddylab_solvers::{Cpu, Error, Real};

use super::solve::solve;
use super::{CpuSession, mean_seconds, seconds_of};
use crate::executor::{Clock, Stage, State, StepInputs, StepStats};

impl<T: Real> CpuSession<T> {
    pub fn run_frame(&mut self, inputs: &StepInputs) -> Result<StepStats, Error> {
        let stats = match (&mut self.state, &mut self.backend) {
            (State::Flow(flow), Some(backend)) => flow_frame(flow, backend, &self.cpu, inputs),
            (State::System { problem, is_new }, Some(backend)) => {
                if std::mem::take(is_new) {
                    backend.forget_set_up();
                }
                solve(backend, problem, inputs)
            }
            (State::Solid2(solid), _) => solid_frame(|| solid.advance(inputs.duration)),
            (State::Solid3(solid), _) => solid_frame(|| solid.advance(inputs.duration)),
            (_, None) => panic!("a session on a solid was given a flow"),
        };
        self.state.check_range().and(stats)
    }
}

/// Moves the obstacles, advects, adds forces, and projects.
fn flow_frame<T: Real>(
    flow: &mut Flow<T>,
    backend: &mut Backend<T>,
    cpu: &Cpu,
    inputs: &StepInputs,
) -> Result<StepStats, Error> {
    // A coarse clock needs each stage repeated, and the repeats must not move the real flow.
    let mut spare = match inputs.clock {
        Clock::Kernel { shortest } if shortest > 0.0 => Some((shortest, flow.clone())),
        _ => None,
    };
    let mut time = |flow: &mut Flow<T>, stage: &dyn Fn(&mut Flow<T>)| {
        let once = seconds_of(|| stage(flow)).1;
        spare.as_mut().map_or(once, |(shortest, spare)| mean_seconds(*shortest, || stage(spare)))
    };

    flow.use_threads(cpu);
    let (moved, obstacles) = seconds_of(|| inputs.frame.apply_to(flow));
    moved?;
    let advection = time(flow, &|flow| flow.advect(cpu));
    let forces = time(flow, &|flow| flow.add_forces(cpu, &inputs.frame.touches));
    let divergence = time(flow, &|flow| _ = flow.pose(cpu));
    let mut stats = solve(backend, flow.pressure_mut(), inputs)?;
    let gradient = time(flow, &|flow| flow.project(cpu));

    stats.seconds.extend([
        (Stage::Obstacles, obstacles),
        (Stage::Advection, advection),
        (Stage::Forces, forces),
        (Stage::Divergence, divergence),
        (Stage::Gradient, gradient),
    ]);
    Ok(stats)
}

fn solid_frame(advance: impl FnOnce() -> Result<usize, Error>) -> Result<StepStats, Error> {
    let (substeps, seconds) = seconds_of(advance);
    Ok(StepStats {
        seconds: vec![(Stage::Particles, seconds)],
        iterations: substeps?,
        stop: Stop::Converged,
        delegate: None,
        is_self_timed: false,
        device_bytes: None,
    })
}
