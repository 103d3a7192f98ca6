//! The systems of an export's test vector. All have the walls of the first.

use eddylab_simulation::Simulation;
use eddylab_simulation::executor::{Clock, Limits, Platform};
use eddylab_simulation::scene::Scene;
use eddylab_simulation::trace::Trace;
use eddylab_solvers::flow::Matter;
use eddylab_solvers::poisson::Poisson;
use eddylab_solvers::{Cpu, Error};

use super::Export;

/// The problem that a solver is exported for.
pub enum Systems<'a> {
    /// A gas, driven by that solver, with its obstacles held where they start.
    Scene(Box<Scene>),
    /// Its frames in turn, over and over.
    Trace(&'a dyn Trace),
}

pub(super) struct Source<'a> {
    origin: Origin<'a>,
    frame: usize,
}

enum Origin<'a> {
    Flow(Box<Simulation<f32>>, Limits),
    Trace { trace: &'a dyn Trace, is_half: bool },
}

impl<'a> Systems<'a> {
    /// Refuses a problem whose operator changes by itself.
    pub fn check(&self) -> Result<(), Error> {
        let is_fixed = match self {
            Self::Scene(scene) => {
                matches!(scene.settings().matter, Matter::Smoke | Matter::Fire(_))
            }
            Self::Trace(trace) if trace.header().is_matrix() => {
                return Err(Error::not_applicable(
                    "export",
                    "a GPU solves grids, and not matrices",
                ));
            }
            Self::Trace(trace) => {
                trace.frame(trace.header().frames - 1)?.has_operator(&trace.frame(0)?.operator)
            }
        };
        let reason =
            "the shaders hold one operator, and this problem's changes from frame to frame";
        is_fixed.then_some(()).ok_or_else(|| Error::not_applicable("export", reason))
    }

    pub(super) fn open(self, platform: Platform, export: &Export) -> Result<Source<'a>, Error> {
        self.check()?;
        let origin = match self {
            Self::Scene(scene) => Origin::Flow(
                Box::new(Simulation::new(platform, *scene, export.solver, &Cpu::new())?),
                Limits::iterations(export.iterations),
            ),
            Self::Trace(trace) => Origin::Trace { trace, is_half: platform.is_half },
        };
        Ok(Source { origin, frame: 0 })
    }
}

impl Source<'_> {
    pub async fn next(&mut self) -> Result<Poisson<f32>, Error> {
        self.frame += 1;
        match &mut self.origin {
            Origin::Flow(simulation, limits) => {
                let mut inputs = simulation.inputs(self.frame - 1, *limits);
                (inputs.frame.obstacles, inputs.clock) =
                    (simulation.inputs(0, *limits).frame.obstacles, Clock::Off);
                simulation.session.step(&inputs).await?;
                Ok(simulation.session.flow().await?.pressure().clone())
            }
            &mut Origin::Trace { trace, is_half } => {
                let system = |frame| trace.frame(frame)?.system(trace.header().time_step(), None);
                // Every frame goes into the first one's system, and so keeps its scale in f16.
                let (mut problem, mut own): (Poisson<f32>, Poisson<f32>) =
                    (system(0)?, system((self.frame - 1) % trace.header().frames)?);
                if is_half {
                    problem.store_in_half();
                }
                problem.update_rhs(|_, b| b.copy_from_slice(own.rhs()));
                *problem.motion_mut() = own.motion_mut().take();
                Ok(problem)
            }
        }
    }
}
