//! The pressure solve of one frame, with the time of each of its stages.

use std::ops::ControlFlow;

use eddylab_solvers::poisson::{Backend, Poisson, Stop, StopRule, converge_watched};
use eddylab_solvers::{Error, Halt, Kernel, Pace, Real};
use web_time::Instant;

use super::Stopwatch;
use crate::executor::{Clock, Stage, StepInputs, StepStats};

/// The cells × iterations between two checks for an interruption, under a cap.
const WORK_AT_ONCE: usize = 100_000_000;

/// Sets the backend up if the operator has changed, makes the guess, and iterates.
pub(super) fn solve<T: Real>(
    backend: &mut Backend<T>,
    problem: &mut Poisson<T>,
    inputs: &StepInputs,
) -> Result<StepStats, Error> {
    let (mut watch, shortest) = match inputs.clock {
        Clock::Wall | Clock::Off => (Stopwatch::wall(backend), 0.0),
        Clock::Kernel { shortest } => (Stopwatch::new(backend), shortest),
    };
    watch.prepare(problem.operator())?;
    let (set_up, start) = (watch.lap(), Instant::now());

    // The errors of a coarse clock's readings average out over the repeats.
    let (mut guess, mut load, mut whole, mut repeats) = (0.0, 0.0, 0.0, 0.0);
    let (iterations, stop) = loop {
        watch.predict(problem);
        guess += watch.lap();
        let ended = match inputs.limits.relative(problem.rhs_norm()) {
            Some(tolerance) => to_tolerance(&mut watch, problem, tolerance, inputs)?,
            None => to_cap(&mut watch, problem, inputs)?,
        };
        load += watch.take_loading();
        whole += watch.lap();
        repeats += 1.0;
        if shortest == 0.0 || start.elapsed().as_secs_f64() >= shortest {
            break ended;
        }
    };
    if inputs.remembers {
        watch.remember(problem);
    }

    let mut seconds = vec![
        (Stage::SetUp, set_up),
        (Stage::Guess, guess / repeats + watch.lap()),
        (Stage::Iterations, (whole - load) / repeats),
    ];
    seconds.extend(
        (matches!(inputs.clock, Clock::Kernel { .. })).then_some((Stage::Load, load / repeats)),
    );
    let (delegate, is_self_timed) = (watch.delegate().map(str::to_owned), watch.is_self_timed());
    Ok(StepStats { seconds, iterations, stop, delegate, is_self_timed, device_bytes: None })
}

fn to_tolerance<T: Real>(
    kernel: &mut Stopwatch<T>,
    problem: &mut Poisson<T>,
    tolerance: f64,
    inputs: &StepInputs,
) -> Result<(usize, Stop), Error> {
    let rule = StopRule::tolerance(tolerance).capped(inputs.limits.cap.unwrap_or(usize::MAX));
    let mut checked = Ok(());
    let outcome = converge_watched(kernel, problem, rule, &mut |_, _| {
        checked = (inputs.check)();
        if checked.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    let outcome = checked.and(outcome)?;
    match outcome.stop {
        Stop::Breakdown(cause) => Err(cause),
        stop => Ok((outcome.iterations, stop)),
    }
}

/// Iterates up to the cap, without computing a residual.
fn to_cap<T: Real>(
    kernel: &mut Stopwatch<T>,
    problem: &mut Poisson<T>,
    inputs: &StepInputs,
) -> Result<(usize, Stop), Error> {
    problem.set_target(0.0);
    kernel.start(problem)?;
    let at_once = match kernel.pace() {
        Pace::Uninterrupted => usize::MAX,
        _ => (WORK_AT_ONCE / problem.rhs().len()).max(64),
    };
    let (cap, mut steps) = (inputs.limits.cap.unwrap_or(1), 0);
    let halt = loop {
        let progress = kernel.step(problem, at_once.min(cap - steps));
        steps += progress.steps;
        if progress.halt.is_some() || progress.steps < at_once || steps >= cap {
            break progress.halt;
        }
        (inputs.check)()?;
    };
    kernel.finish(problem);
    match halt {
        Some(Halt::Breakdown(cause)) => Err(cause),
        Some(_) => Ok((steps, Stop::Converged)),
        None => Ok((steps, Stop::IterationCap)),
    }
}
