//! A scene, driven by one backend.

use eddylab_solvers::{Cpu, Error};

use crate::executor::{DOWN, Limits, Platform, Scalar, Session, StepInputs, StepStats};
use crate::scene::Scene;

/// A scene of a flow, and the session that runs it.
pub struct Simulation<T> {
    pub scene: Scene,
    pub session: Box<dyn Session<T>>,
}

impl<T: Scalar> Simulation<T> {
    /// The scene before frame 0.
    pub fn new(platform: Platform, scene: Scene, backend: &str, cpu: &Cpu) -> Result<Self, Error> {
        Ok(Self { session: platform.open(scene.start()?, backend, cpu)?, scene })
    }

    /// The request for a frame of the scene.
    pub fn inputs(&self, frame: usize, limits: Limits) -> StepInputs<'static> {
        StepInputs { frame: self.scene.inputs(frame, DOWN), ..StepInputs::new(limits) }
    }

    /// Runs one frame.
    pub async fn advance(&mut self, frame: usize, limits: Limits) -> Result<StepStats, Error> {
        let inputs = self.inputs(frame, limits);
        self.session.step(&inputs).await
    }
}
