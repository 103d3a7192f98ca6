//! The untimed pass over a case: iterations, errors, and snapshots for the timed pass.

use eddylab_solvers::flow::Smoke;
use eddylab_solvers::poisson::Guess;
use eddylab_solvers::{Error, Real, Registry};

use super::{Limits, Simulation, Twin};
use crate::record::{Case, Code, Frame, Protocol, Run, Status};
use crate::scene::Scene;

/// All that is needed to run one frame again.
pub(super) struct Snapshot<T: Real> {
    /// The place in [`Run::frames`].
    pub frame: usize,
    pub smoke: Smoke<T>,
    pub guess: Box<dyn Guess<T>>,
}

/// Runs a case beside an exactly solved twin, and keeps `samples` evenly spread frames.
pub(super) fn count<T: Real>(
    registry: &Registry,
    scene: &Scene,
    case: &Case,
    samples: usize,
) -> (Run, Vec<Snapshot<T>>) {
    let (case, status) = (case.clone(), Status::Completed);
    let mut run = Run { case, status, delegate: None, frames: Vec::new(), samples: Vec::new() };
    let mut snapshots = Vec::new();
    run.status = follow(registry, scene, samples, &mut run, &mut snapshots)
        .unwrap_or_else(|cause| Status::Failed(cause.to_string()));
    snapshots.retain(|_| run.status == Status::Completed);
    (run, snapshots)
}

fn follow<T: Real>(
    registry: &Registry,
    scene: &Scene,
    samples: usize,
    Run { case, frames, delegate, .. }: &mut Run,
    snapshots: &mut Vec<Snapshot<T>>,
) -> Result<Status, Error> {
    let cpu = Code::Tuned.cpu(case.threads)?;
    let mut own = Simulation::<T>::new(scene, registry, &case.backend, &cpu)?;
    let mut exact = Twin::<T>::new(scene, &cpu)?;
    let limits = Limits { tolerance: case.tolerance, cap: case.cap };
    for frame in 0..case.lead_in {
        exact.advance(frame)?;
        own.backend.remember(exact.smoke().pressure());
    }
    let sampled = |n: usize| (2 * n + 1) * case.frames / (2 * samples);
    for (number, frame) in (case.lead_in..).take(case.frames).enumerate() {
        if number == 0 || case.protocol == Protocol::Replay {
            own.smoke.clone_from(exact.smoke());
        }
        if snapshots.len() < samples && number == sampled(snapshots.len()) {
            let (smoke, guess) = (own.smoke.clone(), own.backend.guess_mut().fork());
            snapshots.push(Snapshot { frame: number, smoke, guess });
        }
        let solved = own.advance_unseen(frame, limits)?;
        exact.advance(frame)?;
        own.backend.remember(match case.protocol {
            Protocol::ClosedLoop => own.smoke.pressure(),
            Protocol::Replay => exact.smoke().pressure(),
        });
        *delegate = own.delegate().map(str::to_owned);
        let measured = Frame {
            iterations: solved.iterations,
            stop: solved.stop.name().to_owned(),
            relative_residual: solved.relative_residual as f32,
            divergence: own.smoke.divergence() as f32,
            distance: exact.distance(&own.smoke) as f32,
        };
        let all = measured.relative_residual + measured.divergence + measured.distance;
        if !all.is_finite() || exact.finds_unstable(&own.smoke) {
            return Ok(Status::Unstable(frame));
        }
        frames.push(measured);
    }
    Ok(Status::Completed)
}
