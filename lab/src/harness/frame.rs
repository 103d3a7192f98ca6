//! One frame as an app runs it, with the time of each stage.

use eddylab_solvers::flow::Flow;
use eddylab_solvers::poisson::Backend;
use eddylab_solvers::{Cpu, Error, Real};
use web_time::Instant;

use super::Limits;
use crate::record::Stage;
use crate::scene::Cue;

/// What a frame took.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Laps {
    /// The seconds of each stage. The iterations include loading and any checks of the residual.
    pub seconds: [(Stage, f64); 8],
    /// Of the solver.
    pub iterations: usize,
}

/// Under a cap alone, no residual is computed.
pub(crate) fn timed_frame<T: Real>(
    flow: &mut Flow<T>,
    backend: &mut Backend<T>,
    cpu: &Cpu,
    cue: &Cue,
    limits: Limits,
) -> Result<Laps, Error> {
    let mut last = Instant::now();
    let mut lap = |stage| {
        let before = std::mem::replace(&mut last, Instant::now());
        (stage, (last - before).as_secs_f64())
    };
    cue.arrange(flow)?;
    let obstacles = lap(Stage::Obstacles);
    flow.advect(cpu);
    let advection = lap(Stage::Advection);
    flow.add_forces(cpu, &cue.touches);
    let forces = lap(Stage::Forces);
    let problem = flow.pose(cpu);
    let divergence = lap(Stage::Divergence);
    backend.prepare(problem.operator())?;
    let set_up = lap(Stage::SetUp);
    backend.predict(problem);
    let mut guess = lap(Stage::Guess);
    let (iterations, ..) = limits.iterate(backend, problem, &|| Ok(()))?;
    let solve = lap(Stage::Iterations);
    backend.remember(problem);
    guess.1 += lap(Stage::Guess).1;
    flow.project(cpu);
    let seconds =
        [obstacles, advection, forces, divergence, set_up, guess, solve, lap(Stage::Gradient)];
    Ok(Laps { seconds, iterations })
}
