//! The untimed pass over a trace. Only one of its frames is in memory at a time.

use eddylab_simulation::ExactSolver;
use eddylab_simulation::executor::{Platform, Scalar, State, StepInputs};
use eddylab_simulation::trace::{Trace, check_range};
use eddylab_solvers::poisson::{Operator, Poisson};
use eddylab_solvers::{Error, Real};

use super::count::{PartialRun, Snapshot, frame_of, is_sampled};
use super::guard::Deadline;
use crate::record::{Code, Frame, Run, Status};

/// A frame's system. It shares the `last` operator if it can, so that solvers keep their set-up.
pub(super) fn system<T: Real>(
    trace: &dyn Trace,
    frame: usize,
    last: Option<&Operator>,
) -> Result<Poisson<T>, Error> {
    let (header, frame) = (trace.header(), trace.frame(frame)?);
    if header.is_single() {
        check_range::<T>(&frame.rhs)?;
    }
    frame.system(header.time_step(), last)
}

/// What guesses see before a trace's `first` frame: the user's x, if there is one.
pub(super) fn initial<T: Real>(trace: &dyn Trace, first: &Poisson<T>) -> Option<Poisson<T>> {
    let (x, mut problem) = (trace.initial()?, first.clone());
    problem.solution_mut().iter_mut().zip(x).for_each(|(own, &x)| *own = T::of(x));
    Some(problem)
}

/// The root mean square of the divergence that an answer leaves.
pub(super) fn divergence<T: Real>(answer: &Poisson<T>, time_step: f64) -> f64 {
    time_step * answer.relative_residual() * answer.rhs_norm() / (answer.rhs().len() as f64).sqrt()
}

/// The root mean square of the gradient of a problem's error, which is √(e · A e) over the cells.
fn gradient_error<T: Real>(own: &Poisson<T>, exact: &Poisson<T>, matrix: &sprs::CsMat<f64>) -> f64 {
    let error = |i: usize| own.solution()[i].wide() - exact.solution()[i].wide();
    let energy: f64 = matrix.iter().map(|(a, (i, j))| error(i) * a * error(j)).sum();
    (energy.abs() / matrix.rows() as f64).sqrt()
}

pub(super) async fn count<T: Scalar>(
    platform: Platform<'_>,
    trace: &dyn Trace,
    (Run { case, frames, delegate, .. }, snapshots): PartialRun<'_, T>,
    samples: usize,
    deadline: Deadline<'_>,
) -> Result<Status, Error> {
    let (cpu, time_step) = (Code::Tuned.cpu(case.threads)?, trace.header().time_step());
    let mut problem = system::<T>(trace, 0, None)?;
    let mut own = platform.open(problem.clone(), &case.backend, &cpu)?;
    initial(trace, &problem).iter().for_each(|first| own.remember(first));
    let mut exact = ExactSolver::new(problem.clone(), &cpu);
    let mut matrix = problem.operator().assemble();
    let inputs = StepInputs {
        check: &|| deadline.check(),
        remembers: false,
        ..StepInputs::new(case.limits(time_step))
    };
    for frame in 0..case.lead_in + case.frames {
        let before = problem.operator().clone();
        if frame > 0 {
            problem = system(trace, frame, Some(&before))?;
        }
        let is_new = !before.is(problem.operator());
        if is_new {
            matrix = problem.operator().assemble();
        }
        let solved = exact.solve(problem.clone())?;
        if let Some(number) = frame.checked_sub(case.lead_in) {
            let is_new = is_new || trace.header().is_single();
            let state = State::System { problem: Box::new(problem.clone()), is_new };
            if is_sampled(case, number, snapshots.len(), samples) {
                snapshots.push(Snapshot {
                    frame: number,
                    state: state.clone(),
                    history: own.history(),
                });
            }
            own.write_state(state);
            let stats = own.step(&inputs).await?;
            delegate.clone_from(&stats.delegate);

            let answer = own.read_state().await?.pressure();
            let residual = answer.relative_residual();

            let distance = time_step * gradient_error(answer, solved, &matrix);
            let Some(measured) =
                frame_of(&stats, residual, divergence(answer, time_step), distance)
            else {
                return Ok(Status::Unstable(frame));
            };
            frames
                .push(Frame { dropped_share: Some(problem.dropped().share() as f32), ..measured });
        }
        own.remember(solved);
        deadline.check()?;
    }
    Ok(Status::Completed)
}
