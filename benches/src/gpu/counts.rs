//! What does not depend on the adapter's speed: dispatches, copies and memory.

use eddylab_gpu::Counts;
use eddylab_lab::tune::USUAL_RECIPE;
use eddylab_simulation::block_on;
use eddylab_simulation::executor::{Clock, Limits, StepInputs};

use super::Card;
use crate::Result;
use crate::race::{digits, heading, problem, row};

const WARM_UP: usize = 6;
const FRAMES: usize = 3;

pub fn per_frame(card: &Card) -> Result {
    let columns =
        ["Dispatches", "Submissions", "Readbacks", "Bytes read", "Bytes written", "Allocations"];
    heading(
        "What an untimed frame asks of the device",
        &[&["Scene", "Solver", "Iterations"], &columns[..]].concat(),
    );
    let (recipe, converged) =
        ((USUAL_RECIPE.0, Limits::iterations(USUAL_RECIPE.1)), Limits::new(Some(1e-3), None));
    let solvers = [recipe, ("auto+previous", Limits::iterations(2)), ("auto+previous", converged)];
    let cases = ["128x128", "512x512", "128x128x128"]
        .into_iter()
        .flat_map(|grid| solvers.map(|own| ("obstacles", grid, own)));
    for (scene, grid, (backend, limits)) in cases.chain([("paddle", "512x512", solvers[1])]) {
        let (mut own, mut before, mut iterations) =
            (card.simulation(scene, grid, backend)?, Counts::default(), 0);
        for frame in 0..WARM_UP + FRAMES {
            if frame == WARM_UP {
                (before, iterations) = (card.gpu.counts()?, 0);
            }
            let inputs = StepInputs { clock: Clock::Off, ..own.inputs(frame, limits) };
            iterations += block_on(own.session.step(&inputs))?.iterations;
        }
        let listed = |own: Counts| {
            [
                own.dispatches,
                own.submissions,
                own.readbacks,
                own.bytes_read,
                own.bytes_written,
                own.allocations,
            ]
        };
        let each = |total: u64| {
            if total.is_multiple_of(FRAMES as u64) {
                (total / FRAMES as u64).to_string()
            } else {
                digits(total as f64 / FRAMES as f64)
            }
        };
        let counts = listed(card.gpu.counts()?)
            .into_iter()
            .zip(listed(before))
            .map(|(after, before)| each(after - before));
        let solver = format!(
            "`{backend}`{}",
            limits.tolerance.map(|own| format!(" to {own:e}")).unwrap_or_default()
        );
        row(&[
            &format!("{scene}, {grid}"),
            &solver,
            &each(iterations as u64),
            &Vec::from_iter(counts).join(" | "),
        ]);
    }
    println!("\nCompiling the shaders took {} s.", digits(card.gpu.counts()?.compile_seconds));
    Ok(())
}

pub fn memory(card: &Card) -> Result {
    heading("Device memory, with `mgpcg+previous`", &["Work", "Bytes a cell"]);
    let show = |work: String, bytes: Result<Option<u64>>, cells: usize| {
        let each = |bytes: Option<u64>| digits(bytes.unwrap_or(0) as f64 / cells as f64);
        row(&[&work, &bytes.map_or_else(|cause| cause.to_string(), each)]);
    };
    for side in [256, 512].into_iter().take(if card.adapter.software { 1 } else { 2 }) {
        let solve = || -> Result<_> {
            let system = problem::<f32>("bodies", &format!("{side}x{side}x{side}"))?;
            let mut session = card.platform().open(system, "mgpcg+previous", &card.cpu)?;
            Ok(block_on(session.step(&StepInputs::new(Limits::iterations(1))))?.device_bytes)
        };
        show(format!("A solve among bodies, {side}³"), solve(), side * side * side);
    }
    // A software adapter's buffers are too small for the velocity of 256³.
    let side: usize = if card.adapter.software { 192 } else { 256 };
    let frame = || -> Result<_> {
        let mut own =
            card.simulation("obstacles", &format!("{side}x{side}x{side}"), "mgpcg+previous")?;
        Ok(block_on(own.advance(0, Limits::iterations(1)))?.device_bytes)
    };
    show(format!("A frame of `obstacles`, {side}³"), frame(), side.pow(3));
    Ok(())
}
