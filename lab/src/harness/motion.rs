//! Runs a solid's scene, and takes its totals after each frame.

use eddylab_simulation::executor::{InterruptCheck, Opened, Platform, Scalar, Session, StepInputs};
use eddylab_simulation::solids::FRAME_TIME;
use eddylab_solvers::mpm::{Grid, Particles, SolidSettings, Totals};
use eddylab_solvers::{Error, Real};

use super::live::Stepper;
use crate::record::{Case, Code, Measurement, Moment, Motion, Status};

/// A solid's scene starts again after this many frames, by when it has come to rest.
const SCENE_FRAMES: usize = 120;

/// A scene before its first frame.
#[derive(Clone)]
pub(super) struct Start<'a, T, const D: usize> {
    pub platform: Platform<'a>,
    pub grid: Grid<D>,
    pub particles: Particles<T, D>,
    pub settings: SolidSettings<D>,
}

/// A scene's frames, up to any that failed.
pub(super) struct Ran<T: Real> {
    pub session: Box<dyn Session<T>>,
    pub motion: Motion,
    pub seconds: f64,
    pub substeps: usize,
}

impl<T: Scalar, const D: usize> Start<'_, T, D> {
    pub fn open(&self, case: &Case) -> Opened<T> {
        let solid = (self.grid, self.particles.clone(), self.settings.clone());
        self.platform.open_solid(solid, &case.backend, &Code::Tuned.cpu(case.threads)?)
    }

    pub fn stepper(&self, case: Case) -> Result<impl Stepper, Error> {
        let mut session = self.open(&case)?;
        Ok(async move |number: usize| {
            let stats = session.step(&StepInputs::lasting(FRAME_TIME)).await?;
            if (number + 1).is_multiple_of(SCENE_FRAMES) {
                session = self.open(&case)?;
            }
            Ok((stats.seconds, stats.iterations, None))
        })
    }

    pub async fn measure(&self, case: &Case) -> Result<Measurement, Error> {
        Ok(Measurement::Motion(self.run(case, f64::INFINITY, &|| Ok(())).await?.motion))
    }

    /// The run is unstable, and ends, once it has more than some energy.
    pub async fn run(
        &self,
        case: &Case,
        most_energy: f64,
        check: InterruptCheck<'_>,
    ) -> Result<Ran<T>, Error> {
        let motion = Motion {
            case: case.clone(),
            status: Status::Completed,
            moments: Vec::new(),
            study: None,
        };
        let mut ran = Ran { session: self.open(case)?, motion, seconds: 0.0, substeps: 0 };
        for frame in 0..=case.frames {
            check()?;
            ran.motion.status = match ran.add_frame::<D>(frame).await {
                Ok(energy) if energy <= most_energy => continue,
                Ok(_) => Status::Unstable(frame),
                Err(cause) => Status::Failed(format!("in frame {frame}, {cause}")),
            };
            break;
        }
        Ok(ran)
    }
}

impl<T: Real> Ran<T> {
    /// Returns the energy after it. Frame 0 is the start.
    async fn add_frame<const D: usize>(&mut self, frame: usize) -> Result<f64, Error> {
        if frame > 0 {
            let stats = self.session.step(&StepInputs::lasting(FRAME_TIME)).await?;
            self.seconds += stats.seconds.iter().map(|own| own.1).sum::<f64>();
            self.substeps += stats.iterations;
        }
        let solid = self.session.solid::<D>().await?;
        let Totals {
            momentum,
            angular_momentum,
            kinetic_energy,
            elastic_energy,
            potential_energy,
            ..
        } = solid.totals();
        let (seconds, noise) = (frame as f64 * FRAME_TIME, solid.noise());
        let moment = Moment {
            seconds,
            momentum,
            angular_momentum,
            kinetic_energy,
            elastic_energy,
            potential_energy,
            noise: Some(noise),
        };
        let energy = moment.energy();
        if !(energy + noise).is_finite() {
            return Err(Error::Failed { reason: "the energy is NaN or infinite".to_owned() });
        }
        self.motion.moments.push(moment);
        Ok(energy)
    }
}
