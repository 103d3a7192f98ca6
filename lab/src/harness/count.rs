//! The untimed pass over a case: iterations, errors, and snapshots for the timed pass.

use eddylab_solvers::flow::Flow;
use eddylab_solvers::poisson::{Guess, Poisson};
use eddylab_solvers::{Error, Real, Registry};

use super::guard::Deadline;
use super::{Limits, Simulation, Solved, Twin, replay};
use crate::plan::Trace;
use crate::record::{Case, Code, Frame, Protocol, Run, Status};
use crate::scene::Scene;

/// Where the systems of a run come from.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Scene(&'a Scene),
    Trace(&'a dyn Trace),
}

/// All that is needed to run one frame again.
pub(super) struct Snapshot<T: Real> {
    /// The place in [`Run::frames`].
    pub frame: usize,
    pub state: State<T>,
    pub guess: Box<dyn Guess<T>>,
}

#[derive(Clone)]
pub(super) enum State<T: Real> {
    /// Before the frame.
    Flow(Box<Flow<T>>),
    /// The frame's system, and whether its operator is new.
    System(Poisson<T>, bool),
}

/// The run so far, and its snapshots. They outlive a failure.
pub(super) type Tally<'a, T> = (&'a mut Run, &'a mut Vec<Snapshot<T>>);

/// Whether a frame is the next of `samples` that are evenly spread over a case.
pub(super) fn is_sampled(case: &Case, number: usize, taken: usize, samples: usize) -> bool {
    taken < samples && number == (2 * taken + 1) * case.frames / (2 * samples)
}

/// What a frame left, unless it is not finite.
pub(super) fn frame_of(solved: &Solved, divergence: f64, distance: f64) -> Option<Frame> {
    let frame = Frame {
        iterations: solved.iterations,
        stop: solved.stop.name().to_owned(),
        relative_residual: solved.relative_residual as f32,
        divergence: divergence as f32,
        distance: distance as f32,
        dropped_share: None,
    };
    (frame.relative_residual + frame.divergence + frame.distance).is_finite().then_some(frame)
}

/// Runs a case beside an exactly solved twin, and keeps `samples` evenly spread frames.
pub(super) fn count<T: Real>(
    registry: &Registry,
    source: Source,
    (run, snapshots): Tally<T>,
    samples: usize,
    deadline: Deadline,
) -> Result<Status, Error> {
    let scene = match source {
        Source::Scene(scene) => &scene.varied(&run.case)?,
        Source::Trace(trace) => {
            return replay::count(registry, trace, (run, snapshots), samples, deadline);
        }
    };
    let Run { case, frames, delegate, .. } = run;
    let cpu = Code::Tuned.cpu(case.threads)?;
    let mut own = Simulation::<T>::new(scene, registry, &case.backend, &cpu)?;
    let mut exact = Twin::<T>::new(scene, &cpu)?;
    for frame in 0..case.lead_in {
        exact.advance(frame)?;
        own.backend.remember(exact.flow().pressure());
        deadline.check()?;
    }
    for (number, frame) in (case.lead_in..).take(case.frames).enumerate() {
        if number == 0 || case.protocol == Protocol::Replay {
            own.flow.clone_from(exact.flow());
        }
        if is_sampled(case, number, snapshots.len(), samples) {
            let (state, guess) =
                (State::Flow(Box::new(own.flow.clone())), own.backend.guess_mut().fork());
            snapshots.push(Snapshot { frame: number, state, guess });
        }
        let solved = own.advance_unseen(frame, Limits::of(case), &|| deadline.check())?;
        exact.advance(frame)?;
        own.backend.remember(match case.protocol {
            Protocol::ClosedLoop => own.flow.pressure(),
            Protocol::Replay => exact.flow().pressure(),
        });
        *delegate = own.delegate().map(str::to_owned);
        let measured = frame_of(&solved, own.flow.divergence(), exact.distance(&own.flow));
        let Some(measured) = measured.filter(|_| !exact.finds_unstable(&own.flow)) else {
            return Ok(Status::Unstable(frame));
        };
        frames.push(measured);
        deadline.check()?;
    }
    Ok(Status::Completed)
}
