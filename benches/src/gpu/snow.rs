//! A step of snow that stays on the device, beside `benches/peers/cuda_snow.py`, and its memory.

use eddylab_simulation::block_on;
use eddylab_simulation::executor::{Session, StepInputs};
use eddylab_solvers::mpm::Particles;

use super::Card;
use crate::Result;
use crate::particles::{each, snow};
use crate::race::{Contender, Lap, digits, heading, race, ratio, row};
use crate::snow::Peer;

type Started = (Box<dyn Session<f32>>, Particles<f32, 3>, f64);

/// A session on a block of snow, with its particles and its time step.
fn start(card: &Card, side: usize, cells: usize) -> Result<Started> {
    let time_step = 0.006 / cells as f64;
    let solid = snow::<3>(side, cells, 1, Some(time_step))?;
    let particles = solid.particles().clone();
    Ok((card.platform().open(solid, "mls", &card.cpu)?, particles, time_step))
}

pub fn snow_steps(card: &Card) -> Result {
    const STEPS: usize = 8;
    let divisor = if card.adapter.software { 4 } else { 1 };
    heading(
        "An MLS snow step with its sorting, for each particle",
        &["Particles", "Grid", "eddylab", "Plain CUDA", "Speed-up", "Difference in motion"],
    );
    let cells = 128 / divisor;
    let (mut session, first, time_step) = start(card, 100 / divisor, cells)?;
    let (peer, theirs) =
        Peer::start("cuda_snow.py", &first, &format!("{cells} {time_step} {STEPS}"), STEPS)?;
    let ours: Contender = Box::new(|| {
        let stats = block_on(session.step(&StepInputs::lasting(STEPS as f64 * time_step)))?;
        Ok(Lap {
            solve: stats.seconds[0].1 / (stats.iterations * first.len()) as f64,
            ..Lap::default()
        })
    });
    let [ours, theirs] = race(7, [ours, theirs]);
    let difference = peer.difference(&first, block_on(session.solid())?.particles())?;
    let (speed, difference) =
        (ratio(ours.speed(&theirs, Lap::total)), difference.unwrap_or("none".to_owned()));
    row(&[
        &first.len().to_string(),
        &format!("{cells}³"),
        &each(&ours),
        &each(&theirs),
        &speed,
        &difference,
    ]);
    Ok(())
}

pub fn snow_memory(card: &Card) -> Result {
    heading("The memory of MLS snow on the device", &["Particles", "Grid", "Bytes a particle"]);
    for (side, cells) in [(100, 128), (216, 256)] {
        let bytes = start(card, side, cells).and_then(|(mut session, first, time_step)| {
            let stats = block_on(session.step(&StepInputs::lasting(2.0 * time_step)))?;
            Ok(digits(stats.device_bytes.ok_or("it is on the host")? as f64 / first.len() as f64))
        });
        row(&[
            &side.pow(3).to_string(),
            &format!("{cells}³"),
            &bytes.unwrap_or_else(|cause| cause.to_string()),
        ]);
    }
    Ok(())
}
