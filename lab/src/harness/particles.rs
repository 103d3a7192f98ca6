//! Measures particle-grid transfers, and solids.

use eddylab_simulation::cpu::mean_seconds;
use eddylab_simulation::executor::{Opened, Scalar, Session, StepInputs};
use eddylab_simulation::solids::{FRAME_TIME, SolidScene, cloud, unit_grid};
use eddylab_solvers::mpm::{Cloud, Grid, Particles, Totals, Transfer};
use eddylab_solvers::{Error, Kernel, Problem, Real, Registry};

use super::live::Stepper;
use super::rounds::interleave_rounds;
use super::{Harness, Placed, RecordSink, nanoseconds};
use crate::plan::{Batch, Kind};
use crate::record::{Case, Code, Measurement, Moment, Motion, Pass, Status};
use crate::statistics::noise;

/// The scene of evenly spread particles on which transfers are timed by default.
pub(crate) const CLOUD: &str = "cloud";
/// A solid's scene starts again after this many frames, by when it has come to rest.
const SCENE_FRAMES: usize = 120;

impl Harness<'_> {
    /// With no scene, the particles are a cloud.
    pub(super) async fn particles<T: Scalar>(
        &self,
        batch: &Batch,
        scene: Option<&SolidScene>,
        keep: RecordSink<'_>,
    ) -> Result<(), Error> {
        match batch.first().grid.len() {
            2 => self.particles_in::<T, 2>(batch, scene, keep).await,
            _ => self.particles_in::<T, 3>(batch, scene, keep).await,
        }
    }

    async fn particles_in<T: Scalar, const D: usize>(
        &self,
        batch: &Batch,
        scene: Option<&SolidScene>,
        keep: RecordSink<'_>,
    ) -> Result<(), Error> {
        let (platform, first) = (self.platform, batch.first());
        let (grid, mut particles) = (unit_grid::<D>(first.shape()?)?, Particles::<T, D>::default());
        match scene {
            Some(scene) => scene.fill(&grid, first.seed, &mut particles)?,
            None => particles = cloud(&grid, first.particles.unwrap_or(1), first.seed)?,
        }
        let Some(scene) = scene.filter(|_| batch.kind != Kind::Pass) else {
            self.on_each_core(batch, keep, async || {
                passes(platform.registry, batch, grid, &particles).await
            })
            .await?;
            self.observer.advanced(batch.cases.len());
            return Ok(());
        };
        let start = &|case: &Case| {
            let solid = (grid, particles.clone(), scene.settings(&grid)?);
            platform.open_solid(solid, &case.backend, &Code::Tuned.cpu(case.threads)?)
        };
        match batch.kind {
            Kind::Live => {
                self.measure_loops(batch, keep, |case| stepper(case.clone(), start)).await
            }
            _ => {
                self.one_by_one(batch, keep, async |case| motion::<T, D>(start(case)?, case).await)
                    .await
            }
        }
    }
}

/// Times each case's transfer on the same particles: one warm-up pass, then interleaved rounds.
async fn passes<T: Real, const D: usize>(
    registry: &Registry,
    Batch { cases, timing, .. }: &Batch,
    grid: Grid<D>,
    particles: &Particles<T, D>,
) -> Result<Placed, Error> {
    let mut timed_cases = Vec::new();
    for (_, case) in cases {
        let (settings, cpu) = (registry.transfer(&case.backend)?, Code::Tuned.cpu(case.threads)?);
        let mut cloud = Cloud::new(particles.clone());
        let (transfer, peak_bytes) = super::memory::peak_of(async {
            let mut transfer = Transfer::new(grid, settings, &cpu)?;
            transfer.start(&mut cloud)?;
            transfer.step(&mut cloud, 1);
            Ok::<_, Error>(transfer)
        })
        .await;
        let case = Case { particles: Some(particles.len()), ..case.clone() };
        let pass =
            Pass { case, to_grid: Vec::new(), round_trip: Vec::new(), error: 0.0, peak_bytes };
        timed_cases.push((transfer?, cloud, pass));
    }
    let turn = async |(transfer, cloud, pass): &mut (Transfer<T, D>, Cloud<T, D>, Pass)| {
        pass.round_trip
            .push(nanoseconds(mean_seconds(timing.shortest, || _ = transfer.step(cloud, 1))));
        pass.to_grid.push(nanoseconds(mean_seconds(timing.shortest, || {
            transfer.to_grid(cloud.particles_mut())
        })));
    };
    interleave_rounds(&mut timed_cases, timing, turn, |own| {
        noise(own.2.to_grid.iter().map(|&time| time as f64).collect())
    })
    .await;
    let end = |(_, cloud, pass): (_, Cloud<T, D>, Pass)| {
        Measurement::Pass(Pass { error: cloud.error() as f32, ..pass })
    };
    Ok(cases.iter().map(|entry| entry.0).zip(timed_cases.into_iter().map(end)).collect())
}

fn stepper<T: Real>(
    case: Case,
    start: &impl Fn(&Case) -> Opened<T>,
) -> Result<impl Stepper, Error> {
    let mut session = start(&case)?;
    Ok(async move |number: usize| {
        let stats = session.step(&StepInputs::lasting(FRAME_TIME)).await?;
        if (number + 1).is_multiple_of(SCENE_FRAMES) {
            session = start(&case)?;
        }
        Ok((stats.seconds, stats.iterations, None))
    })
}

async fn motion<T: Real, const D: usize>(
    mut session: Box<dyn Session<T>>,
    case: &Case,
) -> Result<Measurement, Error> {
    let mut motion = Motion { case: case.clone(), status: Status::Completed, moments: Vec::new() };
    for frame in 0..=case.frames {
        if frame > 0 && session.step(&StepInputs::lasting(FRAME_TIME)).await.is_err() {
            motion.status = Status::Unstable(frame);
            break;
        }
        let Totals { momentum, angular_momentum, kinetic_energy, elastic_energy, .. } =
            session.solid::<D>().await?.totals();
        let seconds = frame as f64 * FRAME_TIME;
        motion.moments.push(Moment {
            seconds,
            momentum,
            angular_momentum,
            kinetic_energy,
            elastic_energy,
        });
    }
    Ok(Measurement::Motion(motion))
}
