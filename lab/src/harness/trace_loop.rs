//! A real-time loop over the frames of a trace.

use std::ops::Range;

use eddylab_simulation::ExactSolver;
use eddylab_simulation::executor::{Platform, Scalar, State, StepInputs};
use eddylab_simulation::trace::Trace;
use eddylab_solvers::Error;
use eddylab_solvers::poisson::Poisson;

use super::live::Stepper;
use super::replay;
use crate::record::{Case, Code};

/// Some frames in a row, solved exactly and kept in memory, so that nothing else runs in the loop.
pub(super) struct SolvedFrames<T> {
    problems: Vec<Poisson<T>>,
    /// How many of the first only give the guess its history.
    lead_in: usize,
    time_step: f64,
    is_single: bool,
}

/// Exactly solves some frames of a trace. The user's x comes before frame 0.
pub(super) fn solved<T: Scalar>(
    trace: &dyn Trace,
    frames: Range<usize>,
    threads: usize,
) -> Result<Vec<Poisson<T>>, Error> {
    let first = replay::system::<T>(trace, frames.start, None)?;
    let mut all = Vec::from_iter(replay::initial(trace, &first).filter(|_| frames.start == 0));
    let mut exact = ExactSolver::new(first.clone(), &Code::Tuned.cpu(threads)?);
    all.push(exact.solve(first)?.clone());
    for frame in frames.skip(1) {
        let problem = replay::system(trace, frame, all.last().map(Poisson::operator))?;
        all.push(exact.solve(problem)?.clone());
    }
    Ok(all)
}

impl<T: Scalar> SolvedFrames<T> {
    /// As many as a case runs, within a `room` of cells. Its seed chooses where they start.
    pub fn new(trace: &dyn Trace, case: &Case, room: usize) -> Result<Self, Error> {
        let header = trace.header();
        let count =
            (case.lead_in + case.frames).min((room / case.cells()).max(2)).clamp(1, header.frames);
        let first = (case.seed as usize).wrapping_mul(count) % (header.frames - count + 1);
        let problems = solved(trace, first..first + count, case.threads)?;
        let lead_in = problems.len() - count + case.lead_in.min(count - 1);
        Ok(Self { problems, lead_in, time_step: header.time_step(), is_single: header.is_single() })
    }

    /// After the last frame it starts again, with the guess's history as it was at first.
    pub fn stepper<'a>(
        &'a self,
        platform: Platform,
        case: &Case,
    ) -> Result<impl Stepper + use<'a, T>, Error> {
        let (problems, limits) = (&self.problems, case.limits(self.time_step));
        let mut session =
            platform.open(problems[0].clone(), &case.backend, &Code::Tuned.cpu(case.threads)?)?;
        problems[..self.lead_in].iter().for_each(|own| session.remember(own));
        let history = session.history();
        Ok(async move |number: usize| {
            let frame = self.lead_in + number % (problems.len() - self.lead_in);
            if frame == self.lead_in {
                session.set_history(&history);
            }
            let (problem, before) = (&problems[frame], &problems[frame.saturating_sub(1)]);
            let is_new = self.is_single || !problem.operator().is(before.operator());
            session.write_state(State::System { problem: Box::new(problem.clone()), is_new });
            if !is_new {
                session.prepare()?;
            }
            let stats =
                session.step(&StepInputs { remembers: false, ..StepInputs::new(limits) }).await?;
            let left = replay::divergence(session.read_state().await?.pressure(), self.time_step);
            session.remember(problem);
            Ok((stats.seconds, stats.iterations, Some(left)))
        })
    }
}
