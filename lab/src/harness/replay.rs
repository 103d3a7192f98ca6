//! The untimed pass over a trace. Only one of its frames is in memory at a time.

use eddylab_solvers::grid::Velocity;
use eddylab_solvers::poisson::{Motion, Operator, Poisson};
use eddylab_solvers::{Error, Real, Registry};

use super::Limits;
use super::count::{Snapshot, State, Tally, frame_of, is_sampled};
use super::guard::Deadline;
use super::twin::{EXACT, EXACT_BACKEND};
use crate::plan::{Trace, TraceFrame};
use crate::record::{Code, Frame, Run, Status};

/// A frame's system. It shares the `last` operator if it can, so that solvers keep their set-up.
fn system<T: Real>(
    frame: TraceFrame,
    time_step: f64,
    last: Option<&Operator>,
) -> Result<Poisson<T>, Error> {
    let same = last.filter(|last| last.domain() == Some(&frame.domain)).cloned();
    let operator = same.unwrap_or_else(|| Operator::grid(frame.domain));
    let mut problem = Poisson::new(operator, frame.rhs.into_iter().map(T::of).collect())?;
    *problem.motion_mut() = frame.velocity.map(|wide| {
        let mut velocity = Velocity::zero(wide.shape());
        for axis in 0..wide.shape().dimensions() {
            let pairs = velocity.component_mut(axis).iter_mut().zip(wide.component(axis));
            pairs.for_each(|(own, &value)| *own = T::of(value));
        }
        Motion::new(velocity, time_step)
    });
    Ok(problem)
}

/// The root mean square of the gradient of a problem's error, which is √(e · A e) over the cells.
fn gradient_error<T: Real>(own: &Poisson<T>, exact: &Poisson<T>, matrix: &sprs::CsMat<f64>) -> f64 {
    let error = |i: usize| own.solution()[i].wide() - exact.solution()[i].wide();
    let energy: f64 = matrix.iter().map(|(a, (i, j))| error(i) * a * error(j)).sum();
    (energy.abs() / matrix.rows() as f64).sqrt()
}

pub(super) fn count<T: Real>(
    registry: &Registry,
    trace: &dyn Trace,
    (Run { case, frames, delegate, .. }, snapshots): Tally<T>,
    samples: usize,
    deadline: Deadline,
) -> Result<Status, Error> {
    let (cpu, time_step) = (Code::Tuned.cpu(case.threads)?, trace.time_step());
    let mut own = registry.backend::<T>(&case.backend, &cpu)?;
    let mut exact = Registry::standard().backend::<T>(EXACT_BACKEND, &cpu)?;
    let mut last: Option<(Operator, sprs::CsMat<f64>)> = None;
    for frame in 0..case.lead_in + case.frames {
        let mut problem =
            system::<T>(trace.frame(frame)?, time_step, last.as_ref().map(|last| &last.0))?;
        let operator = problem.operator().clone();
        let has_changed = last.take_if(|last| !last.0.is(&operator)).is_some();
        let matrix = &last.get_or_insert_with(|| (operator.clone(), operator.assemble())).1;
        let mut solved = problem.clone();
        EXACT.solve(&mut exact, &mut solved)?;
        exact.remember(&solved);
        if let Some(number) = frame.checked_sub(case.lead_in) {
            if is_sampled(case, number, snapshots.len(), samples) {
                let (state, guess) =
                    (State::System(problem.clone(), has_changed), own.guess_mut().fork());
                snapshots.push(Snapshot { frame: number, state, guess });
            }
            let outcome =
                Limits::of(case).solve_while(&mut own, &mut problem, &|| deadline.check())?;
            *delegate = eddylab_solvers::Kernel::delegate(&own).map(str::to_owned);
            let left =
                outcome.relative_residual * problem.rhs_norm() / (matrix.rows() as f64).sqrt();
            let distance = time_step * gradient_error(&problem, &solved, matrix);
            let Some(measured) = frame_of(&outcome, time_step * left, distance) else {
                return Ok(Status::Unstable(frame));
            };
            frames
                .push(Frame { dropped_share: Some(problem.dropped().share() as f32), ..measured });
        }
        own.remember(&solved);
        deadline.check()?;
    }
    Ok(Status::Completed)
}
