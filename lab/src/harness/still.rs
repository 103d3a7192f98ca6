//! A picture of a flow after some frames.

use eddylab_simulation::executor::{Clock, Platform, Scalar, StepInputs};
use eddylab_simulation::scene::{Picture, Scene};
use eddylab_solvers::Error;

use crate::record::{Case, Measurement, Still};

pub(super) async fn still<T: Scalar>(
    platform: Platform<'_>,
    scene: &Scene,
    case: &Case,
) -> Result<Measurement, Error> {
    let mut simulation = super::simulation::<T>(platform, scene, case)?;
    let limits = case.limits(simulation.scene.settings().time_step);
    for frame in 0..case.frames {
        let inputs = StepInputs { clock: Clock::Off, ..simulation.inputs(frame, limits) };
        simulation.session.step(&inputs).await?;
        // Reading the state finds an overflow, which a later frame could clamp away.
        if platform.is_half {
            simulation.session.read_state().await?;
        }
    }
    let picture = Some(Picture::of_flow(simulation.session.flow().await?));
    Ok(Measurement::Still(Still { case: case.clone(), picture }))
}
