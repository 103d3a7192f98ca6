//! A picture of a flow after some frames.

use eddylab_simulation::executor::{Platform, Scalar};
use eddylab_simulation::scene::{Picture, Scene};
use eddylab_solvers::Error;

use crate::record::{Case, Measurement, Still};

pub(super) async fn still<T: Scalar>(
    platform: Platform<'_>,
    scene: &Scene,
    case: &Case,
) -> Result<Measurement, Error> {
    let mut simulation = super::simulation::<T>(platform, scene, case)?;
    for frame in 0..case.frames {
        simulation.advance(frame, case.limits()).await?;
    }
    let picture = Some(Picture::of_flow(simulation.session.flow().await?));
    Ok(Measurement::Still(Still { case: case.clone(), picture }))
}
