//! Measures transfers.

use eddylab_solvers::mpm::{Cloud, Grid, Particles, Solid, Totals, Transfer};
use eddylab_solvers::{Error, Kernel, Problem, Real, Registry};

use super::live::Stepper;
use super::rounds::take_turns;
use super::stopwatch::{mean_seconds, seconds_of};
use super::{Harness, Keep, Placed, nanoseconds};
use crate::plan::{Batch, Kind};
use crate::record::{Case, Code, Measurement, Moment, Motion, Pass, Stage, Status};
use crate::solids::{FRAME_TIME, SolidScene, cloud, unit_grid};
use crate::statistics::noise;

/// The scene of evenly spread particles on which transfers are timed by default.
pub(crate) const CLOUD: &str = "cloud";
/// A solid's scene starts again after this many frames, by when it has come to rest.
const SCENE_FRAMES: usize = 120;

impl Harness<'_> {
    /// With no scene, the particles are a cloud.
    pub(super) fn particles<T: Real>(
        &self,
        batch: &Batch,
        scene: Option<&SolidScene>,
        keep: Keep,
    ) -> Result<(), Error> {
        match batch.first().grid.len() {
            2 => self.particles_in::<T, 2>(batch, scene, keep),
            _ => self.particles_in::<T, 3>(batch, scene, keep),
        }
    }

    fn particles_in<T: Real, const D: usize>(
        &self,
        batch: &Batch,
        scene: Option<&SolidScene>,
        keep: Keep,
    ) -> Result<(), Error> {
        let (registry, first) = (self.registry, batch.first());
        let (grid, mut particles) = (unit_grid::<D>(first.shape()?)?, Particles::<T, D>::default());
        match scene {
            Some(scene) => scene.fill(&grid, first.seed, &mut particles)?,
            None => particles = cloud(&grid, first.particles.unwrap_or(1), first.seed)?,
        }
        let Some(scene) = scene.filter(|_| batch.kind != Kind::Pass) else {
            self.on_each_core(batch, keep, &|_| passes(registry, batch, grid, &particles))?;
            self.observer.advanced(batch.cases.len());
            return Ok(());
        };
        let start = &|case: &Case| {
            let (transfer, cpu) =
                (registry.transfer(&case.backend)?, Code::Tuned.cpu(case.threads)?);
            Solid::new(grid, particles.clone(), transfer, scene.settings(&grid)?, &cpu)
        };
        match batch.kind {
            Kind::Live => self.lives(batch, keep, &|case| stepper(case.clone(), start)),
            _ => self.one_by_one(batch, keep, &|case| {
                Ok(Measurement::Motion(motion(start(case)?, case)))
            }),
        }
    }
}

/// Each starts from the same particles. Starting is the warm-up, and then they take turns.
fn passes<T: Real, const D: usize>(
    registry: &Registry,
    Batch { cases, timing, .. }: &Batch,
    grid: Grid<D>,
    particles: &Particles<T, D>,
) -> Result<Placed, Error> {
    let mut entrants = Vec::new();
    for (_, case) in cases {
        let (settings, cpu) = (registry.transfer(&case.backend)?, Code::Tuned.cpu(case.threads)?);
        let mut cloud = Cloud::new(particles.clone());
        let (transfer, peak_bytes) = super::memory::peak_of(|| {
            let mut transfer = Transfer::new(grid, settings, &cpu)?;
            transfer.start(&mut cloud)?;
            transfer.step(&mut cloud, 1);
            Ok::<_, Error>(transfer)
        });
        let case = Case { particles: Some(particles.len()), ..case.clone() };
        let pass =
            Pass { case, to_grid: Vec::new(), round_trip: Vec::new(), error: 0.0, peak_bytes };
        entrants.push((transfer?, cloud, pass));
    }
    let turn = |(transfer, cloud, pass): &mut (Transfer<T, D>, Cloud<T, D>, Pass)| {
        pass.round_trip
            .push(nanoseconds(mean_seconds(timing.shortest, || _ = transfer.step(cloud, 1))));
        pass.to_grid.push(nanoseconds(mean_seconds(timing.shortest, || {
            transfer.to_grid(cloud.particles_mut())
        })));
    };
    take_turns(&mut entrants, timing, turn, |own| {
        noise(own.2.to_grid.iter().map(|&time| time as f64).collect())
    });
    let end = |(_, cloud, pass): (_, Cloud<T, D>, Pass)| {
        Measurement::Pass(Pass { error: cloud.error() as f32, ..pass })
    };
    Ok(cases.iter().map(|entry| entry.0).zip(entrants.into_iter().map(end)).collect())
}

fn stepper<'a, T: Real, const D: usize>(
    case: Case,
    start: &'a dyn Fn(&Case) -> Result<Solid<T, D>, Error>,
) -> Result<Stepper<'a>, Error> {
    let mut solid = start(&case)?;
    Ok(Box::new(move |number| {
        let (substeps, seconds) = seconds_of(|| solid.advance(FRAME_TIME));
        if (number + 1) % SCENE_FRAMES == 0 {
            solid = start(&case)?;
        }
        Ok((vec![(Stage::Particles, seconds)], substeps?, None))
    }))
}

fn motion<T: Real, const D: usize>(mut solid: Solid<T, D>, case: &Case) -> Motion {
    let mut motion = Motion { case: case.clone(), status: Status::Completed, moments: Vec::new() };
    for frame in 0..=case.frames {
        if frame > 0 && solid.advance(FRAME_TIME).is_err() {
            motion.status = Status::Unstable(frame);
            break;
        }
        let Totals { momentum, angular_momentum, kinetic_energy, elastic_energy, .. } =
            solid.totals();
        let seconds = frame as f64 * FRAME_TIME;
        motion.moments.push(Moment {
            seconds,
            momentum,
            angular_momentum,
            kinetic_energy,
            elastic_energy,
        });
    }
    motion
}
