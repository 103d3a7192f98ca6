//! What a harness refuses before any work.

use eddylab_solvers::Error;

use super::{Harness, particles};
use crate::plan::{Batch, Kind};
use crate::record::{Code, Live, Precision, Protocol, Technique};
use eddylab_simulation::library::SceneSource;
use eddylab_simulation::scene::Scene;

impl Harness<'_> {
    /// Refuses a batch with an unknown name or a value out of range, before any work.
    pub fn check(&self, batch: &Batch) -> Result<(), Error> {
        let first = batch.first();
        if self.library.trace(&first.scene).is_none() {
            first.shape()?;
        }
        let is_cloud = batch.kind == Kind::Pass && first.scene == particles::CLOUD;
        let source = (!is_cloud).then(|| first.source(self.library)).transpose()?;
        let has_particles = match (&source, batch.kind) {
            (None, _) => true,
            (
                Some(SceneSource::Solid(scene)),
                Kind::Pass | Kind::Motion | Kind::Study | Kind::Live,
            ) => scene.materials(self.platform.registry).map(|_| true)?,
            (Some(SceneSource::Flow(base, options)), kind)
                if !matches!(kind, Kind::Pass | Kind::Motion | Kind::Study) =>
            {
                Scene::check(self.platform.registry, base, first.shape()?, options)
                    .map(|()| false)?
            }
            (Some(SceneSource::Trace(_)), Kind::Run | Kind::Curve | Kind::Live)
                if batch.cases().all(|case| case.protocol == Protocol::Replay) =>
            {
                false
            }
            (Some(source), kind) => {
                let expected = match source {
                    SceneSource::Flow(..) => {
                        "a solid; for a flow, use pressure solvers as the backends"
                    }
                    SceneSource::Solid(_) => "one of a flow, or the backends must be transfers",
                    SceneSource::Trace(_) => {
                        "one that can be simulated: a trace can only be replayed"
                    }
                };
                let what = format!("the scene to measure a `{}` of", kind.name());
                return Err(Error::value(what, format!("`{}`", first.scene), expected));
            }
        };
        if first.precision == Precision::F16 && (has_particles || batch.kind == Kind::Draw) {
            return Err(Error::value(
                "the precision of particles or of a render pass",
                "f16",
                "f32 or f64",
            ));
        } else if first.device.is_some() && batch.kind == Kind::Draw {
            return Err(Error::value("the device of a render pass", first.device(), "`cpu`"));
        } else if first.device.is_some() && has_particles && first.precision != Precision::F32 {
            return Err(Error::value(
                "the precision of particles on a GPU",
                first.precision.name(),
                "f32",
            ));
        } else if first.device.is_some() && first.is_matrix() {
            return Err(Error::value(
                format!("the device of the matrix `{}`", first.scene),
                first.device(),
                "`cpu`: a GPU solves grids",
            ));
        } else if first.device.is_some() && batch.timing.implementations.contains(&Code::Plain) {
            return Err(Error::value(
                "the implementation on a GPU",
                "`plain`",
                "`tuned`: the plain code is the CPU's",
            ));
        }
        let runs_every_frame = batch.timing.rate.is_some() || batch.timing.seconds == 0.0;
        for case in batch.cases() {
            if batch.kind == Kind::Live && runs_every_frame && case.frames > Live::MAX_FRAMES {
                let what = format!("a real-time loop of {} frames", case.frames);
                return Err(Error::TooLarge {
                    what,
                    limit: format!("{} frames", Live::MAX_FRAMES),
                });
            }
            case.advection
                .iter()
                .try_for_each(|name| self.platform.registry.advection(name).map(drop))?;
            case.transfer
                .iter()
                .try_for_each(|name| self.platform.registry.transfer(name).map(drop))?;
        }
        batch.cases().try_for_each(|case| match batch.kind {
            Kind::Draw => Technique::named(&case.backend).map(drop),
            _ if has_particles => self.platform.registry.transfer(&case.backend).map(drop),
            _ => {
                self.platform.registry.backend::<f32>(&case.backend, &Code::Tuned.cpu(1)?).map(drop)
            }
        })
    }
}
