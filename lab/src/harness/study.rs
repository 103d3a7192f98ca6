//! What a transfer costs on a scene, how long a step it can take, and how far it is from a finer run.

use std::array::from_fn;

use eddylab_simulation::executor::{InterruptCheck, Scalar, StepInputs};
use eddylab_simulation::solids::{FRAME_TIME, lattice};
use eddylab_solvers::Error;
use eddylab_solvers::mpm::{Grid, Particles};

use super::motion::{Ran, Start};
use super::{Harness, RecordSink, failed};
use crate::plan::Batch;
use crate::record::{Case, Measurement, Moment, Motion, StableStep, Status, Study};

/// The search for the largest CFL number covers this factor, above the usual one or else below it.
const SPAN: f64 = 16.0;
const HALVINGS: usize = 5;

impl Harness<'_> {
    /// One case at a time, as each is timed.
    pub(super) async fn studies<T: Scalar, const D: usize>(
        &self,
        batch: &Batch,
        start: &Start<'_, T, D>,
        keep: RecordSink<'_>,
    ) -> Result<(), Error> {
        let (guard, mut references) = (self.guard(batch), Vec::new());
        for (place, case) in &batch.cases {
            if references.iter().all(|own: &(usize, _)| own.0 != case.frames) {
                let finer = Case {
                    backend: Study::REFERENCE.to_owned(),
                    threads: self.jobs,
                    ..case.clone()
                };
                let ends = guard.run(*place, async |deadline| {
                    start.finer_ends(&finer, &|| deadline.check()).await
                });
                references.push((case.frames, ends.await.ok()));
            }
            let ends =
                references.iter().find(|own| own.0 == case.frames).and_then(|own| own.1.as_deref());
            let work = async || {
                let made = guard
                    .run(*place, async |deadline| {
                        start.study(case, ends, &|| deadline.check()).await
                    })
                    .await;
                Ok(vec![(
                    *place,
                    made.map_or_else(
                        |reason| failed(batch.kind, case, reason),
                        Measurement::Motion,
                    ),
                )])
            };
            self.on_each_core(batch, keep, work).await?;
            self.observer.advanced(1);
        }
        Ok(())
    }
}

impl<T: Scalar, const D: usize> Start<'_, T, D> {
    /// Runs the scene on a grid that is twice as fine, with each particle split in two along each
    /// axis. Returns where the middle of each one's parts ends.
    async fn finer_ends(
        &self,
        case: &Case,
        check: InterruptCheck<'_>,
    ) -> Result<Vec<[f64; D]>, Error> {
        let grid = Grid::new(
            self.grid.origin(),
            self.grid.size(),
            self.grid.counts().map(|count| 2 * count),
        )?;
        let (own, mut particles, share) =
            (&self.particles, Particles::<T, D>::default(), 0.5_f64.powi(D as i32));
        for p in own.places() {
            for corner in lattice([2; D]) {
                let arm: [f64; D] = from_fn(|a| (corner[a] - 0.5) * self.grid.spacing()[a] / 4.0);
                let position = grid.clamp(from_fn(|a| own.positions()[p][a].wide() + arm[a]));
                let velocity = from_fn(|a| {
                    own.velocities()[p][a].wide()
                        + (0..D).map(|b| own.affines()[p][a][b].wide() * arm[b]).sum::<f64>()
                });
                particles.push(&grid, position, velocity, share * own.masses()[p].wide())?;
                let last = particles.len() - 1;
                particles.volumes_mut()[last] = T::of(share) * own.volumes()[p];
                particles.affines_mut()[last] = own.affines()[p];
                particles.materials_mut()[last] = own.materials()[p];
            }
        }
        let mut session =
            Self { platform: self.platform, grid, particles, settings: self.settings.clone() }
                .open(case)?;
        for _ in 0..case.frames {
            check()?;
            session.step(&StepInputs::lasting(FRAME_TIME)).await?;
        }
        let ended = session.solid::<D>().await?.particles();
        let middle = |parts: &[usize]| {
            from_fn(|a| share * parts.iter().map(|&p| ended.positions()[p][a].wide()).sum::<f64>())
        };
        Ok(ended.places().chunks(1 << D).map(middle).collect())
    }

    async fn study(
        &self,
        case: &Case,
        ends: Option<&[[f64; D]]>,
        check: InterruptCheck<'_>,
    ) -> Result<Motion, Error> {
        let mut ran = self.run(case, f64::INFINITY, check).await?;
        if ran.motion.status != Status::Completed {
            return Ok(ran.motion);
        }
        let own = ran.session.solid::<D>().await?.particles();
        let error = ends.map(|ends| {
            let squared = |p: usize| {
                (0..D)
                    .map(|a| {
                        (own.positions()[p][a].wide() - ends[own.numbers()[p] as usize][a]).powi(2)
                    })
                    .sum::<f64>()
            };
            let weighed = |value: &dyn Fn(usize) -> f64| {
                (0..own.len()).map(|p| own.masses()[p].wide() * value(p)).sum::<f64>()
            };
            (weighed(&squared) / weighed(&|_| 1.0)).sqrt()
        });
        let stable = self.largest_step(case, &ran, check).await?;
        Ok(Motion {
            study: Some(Study { seconds: ran.seconds, substeps: ran.substeps, error, stable }),
            ..ran.motion
        })
    }

    /// Bisects the CFL number, from the run at the usual one.
    async fn largest_step(
        &self,
        case: &Case,
        usual: &Ran<T>,
        check: InterruptCheck<'_>,
    ) -> Result<Option<StableStep>, Error> {
        let energies = || usual.motion.moments.iter().map(Moment::energy);
        // A collider that moves does work, so there the usual run shows how much energy is due.
        let is_driven = self.settings.colliders.iter().any(|own| !own.motion.is_still());
        let most = (1.0 + Study::GAIN)
            * energies().take(if is_driven { usize::MAX } else { 1 }).fold(0.0, f64::max);
        let (first, mut trial) = (self.settings.courant, self.clone());
        let mut best = energies().all(|own| own <= most).then_some((first, usual.substeps));
        let [mut low, mut high] =
            if best.is_some() { [first, first * SPAN] } else { [first / SPAN, first] };
        for _ in 0..HALVINGS {
            trial.settings.courant = (low * high).sqrt();
            match trial.run(case, most, check).await? {
                ran if ran.motion.status == Status::Completed => {
                    (low, best) =
                        (trial.settings.courant, Some((trial.settings.courant, ran.substeps)))
                }
                _ => high = trial.settings.courant,
            }
        }
        Ok(best.filter(|own| own.1 > 0).map(|(courant, substeps)| StableStep {
            courant,
            seconds: case.frames as f64 * FRAME_TIME / substeps as f64,
            is_bound: high == first * SPAN || substeps == case.frames,
        }))
    }
}
