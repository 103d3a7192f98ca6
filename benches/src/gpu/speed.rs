//! Sweeps, solves and frames in f32, beside `benches/peers/cuda_smoke.py`.

use std::time::Instant;

use eddylab_simulation::executor::{Limits, Session, Stage, State, StepInputs, StepStats};
use eddylab_simulation::{Simulation, block_on};
use eddylab_solvers::grid::Cell;
use eddylab_solvers::poisson::{Poisson, Stop};

use super::Card;
use crate::race::{Contender, Lap, Laps, heading, problem, race, ratio, row};
use crate::{Result, flows, program};

const FILE: &str = "target/peers/cuda.bin";
/// With the warm-up, there is an even number of turns, which the peer needs.
const ROUNDS: usize = 7;
/// The repeats or frames of a turn.
const STEPS: usize = 10;

fn seconds(stats: &StepStats, stages: &[Stage]) -> f64 {
    stats.seconds.iter().filter(|own| stages.contains(&own.0)).map(|own| own.1).sum()
}

/// Races ours against some work of the peer, whose seconds are multiplied by `share`. Also returns
/// what the peer left, if it ran.
fn against_cuda(
    ours: Contender,
    (work, share): (&str, f64),
    (system, values): (&Poisson<f32>, &[f32]),
    tolerance: f64,
) -> Result<([Laps; 2], Option<Vec<f32>>)> {
    let domain = system.operator().domain().ok_or("no grid")?;
    let fluid = Vec::from_iter(
        (0..domain.shape().cells()).map(|cell| f32::from(domain.cell(cell) == Cell::Fluid)),
    );
    std::fs::write(FILE, bytemuck::cast_slice(&[&fluid[..], values].concat()))?;
    let arguments = format!("cuda_smoke.py {work} {} {FILE} {tolerance} {STEPS}", domain.shape());
    let (mut child, peer) = program::start(&arguments, share / STEPS as f64)?;
    let laps = race(ROUNDS, [ours, peer]);
    let left = child.wait()?.success().then(|| std::fs::read(FILE)).transpose()?;
    Ok((
        laps,
        left.map(|bytes| bytes.as_chunks().0.iter().map(|own| f32::from_ne_bytes(*own)).collect()),
    ))
}

fn distance(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(a, b)| f64::from(a - b).powi(2)).sum::<f64>().sqrt()
}

/// A turn is some sweeps in each of [`STEPS`] solves, and its time is that of one sweep.
fn sweeping(session: &mut dyn Session<f32>, count: usize) -> Contender<'_> {
    Box::new(move || {
        let mut total = 0.0;
        for _ in 0..STEPS {
            total += seconds(
                &block_on(session.step(&StepInputs::new(Limits::iterations(count))))?,
                &[Stage::Iterations],
            );
        }
        Ok(Lap { solve: total / (STEPS * count) as f64, ..Lap::default() })
    })
}

pub fn sweeps(card: &Card) -> Result {
    let columns = [
        "Grid",
        "Alone",
        "A copy of 12 bytes a cell",
        "Share",
        "Each of 20",
        "Plain CUDA",
        "Speed-up",
    ];
    heading("One Jacobi sweep of an empty box", &columns);
    for grid in ["4096x4096", "256x256x256"].map(|own| card.sized(own)) {
        let system = problem::<f32>("box", &grid)?;
        let open = || card.platform().open(system.clone(), "jacobi+previous", &card.cpu);
        // A copy moves 8 bytes a cell, and the peer sweeps twice.
        let ([alone, copy], _) =
            against_cuda(sweeping(&mut *open()?, 1), ("copy", 1.5), (&system, &[]), 0.0)?;
        let ([fused, plain], x) = against_cuda(
            sweeping(&mut *open()?, 20),
            ("sweep", 0.5),
            (&system, system.rhs()),
            0.0,
        )?;
        let mut same = open()?;
        block_on(same.step(&StepInputs::new(Limits::iterations(2 * STEPS * (ROUNDS + 1)))))?;
        let ours = block_on(same.read_state())?.pressure().solution();
        if x.is_some_and(|x| distance(&x, ours) > 1e-3 * distance(ours, &vec![0.0; ours.len()])) {
            return Err("the peer's sweeps are not ours".into());
        }
        let [share, speed] = [(&alone, &copy), (&fused, &plain)]
            .map(|(own, other)| ratio(own.speed(other, Lap::total)));
        row(&[&grid, &alone.show(), &copy.show(), &share, &fused.show(), &plain.show(), &speed]);
    }
    Ok(())
}

/// A turn is [`STEPS`] converged frames, and its time is that of the solve or of all of one.
fn stepping(own: &mut Simulation<f32>, tolerance: f64, is_whole: bool) -> Contender<'_> {
    let mut frames = 0..;
    Box::new(move || {
        let (start, mut lap) = (Instant::now(), Lap::default());
        for frame in frames.by_ref().take(STEPS) {
            let stats = block_on(own.advance(frame, Limits::new(Some(tolerance), None)))?;
            if stats.stop != Stop::Converged {
                return Err(format!("frame {frame}: {}", stats.stop.name()).into());
            }
            (lap.solve, lap.iterations) =
                (lap.solve + seconds(&stats, Stage::SOLVE), stats.iterations);
        }
        let total = if is_whole { start.elapsed().as_secs_f64() } else { lap.solve };
        Ok(Lap { solve: total / STEPS as f64, ..lap })
    })
}

pub fn solves(card: &Card) -> Result {
    heading(
        "Set-up + solve (iterations) from zero to 1e-4",
        &["Problem", "`auto`", "`mgpcg`", "Residual"],
    );
    for (geometry, grid) in ["bodies", "walls"]
        .into_iter()
        .flat_map(|own| ["128x128x128", "256x256x256"].map(|grid| (own, card.sized(grid))))
    {
        let (system, worst) = (problem::<f32>(geometry, &grid)?, std::cell::Cell::new(0.0_f64));
        let contender = |backend| -> Result<Contender> {
            let (mut session, system, worst) =
                (card.platform().open(system.clone(), backend, &card.cpu)?, &system, &worst);
            Ok(Box::new(move || {
                session.write_state(State::System { problem: system.clone().into(), is_new: true });
                let stats =
                    block_on(session.step(&StepInputs::new(Limits::new(Some(1e-4), None))))?;
                worst.set(
                    worst.get().max(block_on(session.read_state())?.pressure().relative_residual()),
                );
                let set_up = seconds(&stats, &[Stage::SetUp]);
                Ok(Lap {
                    set_up,
                    solve: seconds(&stats, Stage::SOLVE) - set_up,
                    iterations: stats.iterations,
                })
            }))
        };
        let [auto, usual] = race(ROUNDS, [contender("auto")?, contender("mgpcg")?]);
        row(&[
            &format!("{geometry}, {grid}"),
            &auto.show(),
            &usual.show(),
            &format!("{:.1e}", worst.get()),
        ]);
    }

    heading(
        "A warm converged solve of `obstacles`",
        &["Grid", "Tolerance", "`auto+previous`", "The usual recipe in CUDA", "Speed-up"],
    );
    for grid in ["128x128", "256x256", "512x512", "1024x1024"].map(|own| card.sized(own)) {
        let (mut own, tolerance) = (
            card.simulation("obstacles", &grid, "auto+previous")?,
            flows::converged("obstacles", &grid)?,
        );
        block_on(own.advance(0, Limits::iterations(9)))?;
        let system = block_on(own.session.flow())?.pressure().clone();
        let ([ours, theirs], _) = against_cuda(
            stepping(&mut own, tolerance, false),
            ("recipe", 1.0),
            (&system, system.rhs()),
            0.0,
        )?;
        row(&[
            &grid,
            &format!("{tolerance:.1e}"),
            &ours.show(),
            &theirs.show(),
            &ratio(ours.speed(&theirs, Lap::total)),
        ]);
    }
    Ok(())
}

pub fn frames(card: &Card) -> Result {
    let columns = [
        "Grid",
        "Tolerance",
        "`auto+previous`",
        "Plain CUDA with MGPCG",
        "Speed-up",
        "Difference in smoke",
    ];
    heading("A whole converged frame of `obstacles`", &columns);
    for grid in ["512x512", "128x128x128"].map(|own| card.sized(own)) {
        let (mut own, tolerance) = (
            card.simulation("obstacles", &grid, "auto+previous")?,
            flows::converged("obstacles", &grid)?,
        );
        let start = block_on(own.session.flow())?.clone();
        let first = flows::colours(&start);
        let ([ours, theirs], smoke) = against_cuda(
            stepping(&mut own, tolerance, true),
            ("frame", 1.0),
            (start.pressure(), &first),
            tolerance,
        )?;
        // Only ours keeps smoke out of the solids, and from passing through the shelf.
        let is_fluid = |cell: usize| start.domain().cell(cell % (first.len() / 3)) == Cell::Fluid;
        let in_fluid = |values: &[f32]| {
            Vec::from_iter((0..).zip(values).filter(|own| is_fluid(own.0)).map(|own| *own.1))
        };
        let last = in_fluid(&flows::colours(block_on(own.session.flow())?));
        let apart = smoke.map(|smoke| {
            format!(
                "{:.1e}",
                distance(&in_fluid(&smoke), &last) / distance(&in_fluid(&first), &last)
            )
        });
        let speed = ratio(ours.speed(&theirs, Lap::total));
        row(&[
            &grid,
            &format!("{tolerance:.1e}"),
            &ours.show(),
            &theirs.show(),
            &speed,
            &apart.unwrap_or_default(),
        ]);
    }
    Ok(())
}
