//! Measures transfers.

use eddylab_solvers::mpm::{Cloud, Particles, Solid, Totals, Transfer};
use eddylab_solvers::{Error, Kernel, Problem, Real, Registry};

use super::stopwatch::seconds_of;
use super::{Batch, Kind, nanoseconds};
use crate::record::{Case, Code, Measurement, Moment, Motion, Pass, Status};
use crate::solids::{FRAME_TIME, SolidScene, cloud, unit_grid};

pub(super) fn measure<T: Real, const D: usize>(
    registry: &Registry,
    batch: &Batch,
    tick: &dyn Fn(),
) -> Result<Vec<Measurement>, Error> {
    let measurements = match batch.kind {
        Kind::Pass => passes::<T, D>(registry, batch),
        _ => batch
            .cases
            .iter()
            .map(|case| motion::<T, D>(registry, case).map(Measurement::Motion))
            .collect(),
    };
    batch.cases.iter().for_each(|_| tick());
    measurements
}

/// Each starts from the same particles. Starting is the warm-up, and then they take turns.
fn passes<T: Real, const D: usize>(
    registry: &Registry,
    Batch { cases, timing, .. }: &Batch,
) -> Result<Vec<Measurement>, Error> {
    let grid = unit_grid::<D>(cases[0].shape()?)?;
    let particles = cloud::<T, D>(&grid, cases[0].particles.unwrap_or(1), cases[0].seed)?;
    let mut entrants = Vec::new();
    for case in cases {
        let mut transfer = Transfer::new(
            grid,
            registry.transfer(&case.backend)?,
            &Code::Tuned.cpu(case.threads)?,
        )?;
        let mut cloud = Cloud::new(particles.clone());
        transfer.start(&mut cloud)?;
        entrants.push((
            transfer,
            cloud,
            Pass { case: case.clone(), to_grid: Vec::new(), round_trip: Vec::new(), error: 0.0 },
        ));
    }
    for _ in 0..timing.rounds {
        for (transfer, cloud, pass) in &mut entrants {
            pass.round_trip.push(nanoseconds(seconds_of(|| transfer.step(cloud, 1)).1));
            pass.to_grid
                .push(nanoseconds(seconds_of(|| transfer.to_grid(cloud.particles_mut())).1));
        }
    }
    Ok(entrants
        .into_iter()
        .map(|(_, cloud, pass)| Measurement::Pass(Pass { error: cloud.error() as f32, ..pass }))
        .collect())
}

fn motion<T: Real, const D: usize>(registry: &Registry, case: &Case) -> Result<Motion, Error> {
    let (scene, grid, mut particles) = (
        SolidScene::new(&case.scene)?,
        unit_grid::<D>(case.shape()?)?,
        Particles::<T, D>::default(),
    );
    scene.fill(&grid, case.seed, &mut particles)?;
    let (transfer, cpu) = (registry.transfer(&case.backend)?, Code::Tuned.cpu(case.threads)?);
    let mut solid = Solid::new(grid, particles, transfer, scene.settings(&grid)?, &cpu)?;
    let mut motion = Motion { case: case.clone(), status: Status::Completed, moments: Vec::new() };
    for frame in 0..=case.frames {
        if frame > 0 && solid.advance(FRAME_TIME).is_err() {
            motion.status = Status::Unstable(frame);
            break;
        }
        let Totals { momentum, angular_momentum, kinetic_energy, elastic_energy, .. } =
            solid.totals();
        motion.moments.push(Moment {
            seconds: frame as f64 * FRAME_TIME,
            momentum,
            angular_momentum,
            kinetic_energy,
            elastic_energy,
        });
    }
    Ok(motion)
}
