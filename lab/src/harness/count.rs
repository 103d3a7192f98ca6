//! The untimed pass over a case: iterations, errors, and snapshots for the timed pass.

use eddylab_simulation::ReferenceRun;
use eddylab_simulation::executor::{History, Platform, Scalar, State, StepInputs, StepStats};
use eddylab_simulation::scene::Scene;
use eddylab_simulation::trace::Trace;
use eddylab_solvers::{Error, Real};

use super::guard::Deadline;
use super::{replay, simulation};
use crate::record::{Case, Code, Frame, Protocol, Run, Status};

/// Where the systems of a run come from.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Scene(&'a Scene),
    Trace(&'a dyn Trace),
}

/// All that is needed to run one frame again.
pub(super) struct Snapshot<T: Real> {
    /// The index in [`Run::frames`].
    pub frame: usize,
    /// The state before the frame.
    pub state: State<T>,
    pub history: History,
}

/// The run so far and its snapshots, which the caller owns so that they survive a failure.
pub(super) type PartialRun<'a, T> = (&'a mut Run, &'a mut Vec<Snapshot<T>>);

/// Whether a frame is the next of `samples` that are evenly spread over a case.
pub(super) fn is_sampled(case: &Case, number: usize, taken: usize, samples: usize) -> bool {
    taken < samples && number == (2 * taken + 1) * case.frames / (2 * samples)
}

/// The record of one frame, or `None` if any of its errors is not finite.
pub(super) fn frame_of(
    solved: &StepStats,
    relative_residual: f64,
    divergence: f64,
    distance: f64,
) -> Option<Frame> {
    let frame = Frame {
        iterations: solved.iterations,
        stop: solved.stop.name().to_owned(),
        relative_residual: relative_residual as f32,
        divergence: divergence as f32,
        distance: distance as f32,
        dropped_share: None,
    };
    (frame.relative_residual + frame.divergence + frame.distance).is_finite().then_some(frame)
}

/// Runs a case beside the reference run, and keeps `samples` evenly spread frames.
pub(super) async fn count<T: Scalar>(
    platform: Platform<'_>,
    source: Source<'_>,
    (run, snapshots): PartialRun<'_, T>,
    samples: usize,
    deadline: Deadline<'_>,
) -> Result<Status, Error> {
    let scene = match source {
        Source::Scene(scene) => scene,
        Source::Trace(trace) => {
            return replay::count(platform, trace, (run, snapshots), samples, deadline).await;
        }
    };
    let Run { case, frames, delegate, .. } = run;
    let mut own = simulation::<T>(platform, scene, case)?;
    let mut exact = ReferenceRun::<T>::new(&own.scene, &Code::Tuned.cpu(case.threads)?)?;
    for frame in 0..case.lead_in {
        exact.advance(frame)?;
        own.session.remember(exact.flow().pressure());
        deadline.check()?;
    }
    let (is_replay, check) = (case.protocol == Protocol::Replay, &|| deadline.check());
    for (number, frame) in (case.lead_in..).take(case.frames).enumerate() {
        if number == 0 || is_replay {
            own.session.write_state(exact.flow().clone().into());
        }
        if is_sampled(case, number, snapshots.len(), samples) {
            let state = own.session.read_state().await?.clone();
            snapshots.push(Snapshot { frame: number, state, history: own.session.history() });
        }
        let inputs = StepInputs {
            check,
            remembers: !is_replay,
            ..own.inputs(frame, case.limits(own.scene.settings().time_step))
        };
        let stats = own.session.step(&inputs).await?;
        exact.advance(frame)?;
        if is_replay {
            own.session.remember(exact.flow().pressure());
        }
        delegate.clone_from(&stats.delegate);

        let flow = own.session.flow().await?;
        let residual = flow.pressure().relative_residual();
        let measured = frame_of(&stats, residual, flow.divergence(), exact.distance(flow));
        let Some(measured) = measured.filter(|_| !exact.finds_unstable(flow)) else {
            return Ok(Status::Unstable(frame));
        };
        frames.push(measured);
        deadline.check()?;
    }
    Ok(Status::Completed)
}
