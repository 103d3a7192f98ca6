//! Chooses how to measure a batch of transfers.

use eddylab_simulation::executor::{Platform, Scalar};
use eddylab_simulation::solids::{SolidScene, cloud, unit_grid};
use eddylab_solvers::Error;
use eddylab_solvers::mpm::Particles;

use super::motion::Start;
use super::{Harness, RecordSink, passes};
use crate::plan::{Batch, Kind};

/// The scene of evenly spread particles on which transfers are timed by default.
pub(crate) const CLOUD: &str = "cloud";

impl Harness<'_> {
    /// With no scene, the particles are a cloud.
    pub(super) async fn particles<T: Scalar>(
        &self,
        platform: Platform<'_>,
        batch: &Batch,
        scene: Option<&SolidScene>,
        keep: RecordSink<'_>,
    ) -> Result<(), Error> {
        match batch.first().grid.len() {
            2 => self.particles_in::<T, 2>(platform, batch, scene, keep).await,
            _ => self.particles_in::<T, 3>(platform, batch, scene, keep).await,
        }
    }

    async fn particles_in<T: Scalar, const D: usize>(
        &self,
        platform: Platform<'_>,
        batch: &Batch,
        scene: Option<&SolidScene>,
        keep: RecordSink<'_>,
    ) -> Result<(), Error> {
        let (first, guard) = (batch.first(), self.guard(batch));
        let (grid, mut particles) = (unit_grid::<D>(first.shape()?)?, Particles::<T, D>::default());
        match scene {
            Some(scene) => scene.fill(platform.registry, &grid, first.seed, &mut particles)?,
            None => particles = cloud(&grid, first.particles.unwrap_or(1), first.seed)?,
        }
        let Some(scene) = scene.filter(|_| batch.kind != Kind::Pass) else {
            self.on_each_core(batch, keep, async || {
                Ok(passes::measure(platform, batch, guard, grid, &particles).await)
            })
            .await?;
            self.observer.advanced(batch.cases.len());
            return Ok(());
        };
        let start = &Start {
            platform,
            grid,
            particles,
            settings: scene.settings(platform.registry, &grid)?,
        };
        match batch.kind {
            Kind::Live => self.measure_loops(batch, keep, |case| start.stepper(case.clone())).await,
            Kind::Study => self.studies(batch, start, keep).await,
            _ => self.one_by_one(batch, keep, async |case| start.measure(case).await).await,
        }
    }
}
