//! A picture of a flow after some frames.

use eddylab_solvers::{Error, Real, Registry};

use super::{Limits, Simulation};
use crate::record::{Case, Code, Measurement, Still};
use crate::scene::{Picture, Scene};

pub(super) fn still<T: Real>(
    registry: &Registry,
    scene: &Scene,
    case: &Case,
) -> Result<Measurement, Error> {
    let cpu = Code::Tuned.cpu(case.threads)?;
    let mut simulation = Simulation::<T>::new(&scene.varied(case)?, registry, &case.backend, &cpu)?;
    for frame in 0..case.frames {
        simulation.advance(frame, Limits::of(case))?;
    }
    let picture = Some(Picture::of_flow(simulation.flow()));
    Ok(Measurement::Still(Still { case: case.clone(), picture }))
}
