//! Runs one method on the system of `solve`.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use eddylab_lab::record::{Adapter, Provenance};
use eddylab_report::{ResidualCurve, ResidualPoint};
use eddylab_simulation::cpu::{Stopwatch, residual_history, seconds_of};
use eddylab_simulation::executor::{Limits, Platform};
use eddylab_solvers::poisson::{Backend, Outcome, Poisson, Stop, StopRule, solve_watched};
use eddylab_solvers::{Error, Kernel, Real};

use super::Solve;
use super::summary::Summary;
use crate::commands::Context;
use eddylab_formats::Array;
use eddylab_formats::console::{self, Progress};
use eddylab_formats::failure::{Failure, Result};

/// The iterations of a curve's points grow by this factor, so all of them cost a few solves.
const GROWTH: f64 = 1.4;
/// A point that takes fewer seconds than this is timed three times.
const QUICK: f64 = 0.02;

/// What all methods share.
pub(super) struct System {
    pub shape: Vec<usize>,
    pub dropped_share: f64,
    /// The system in f64, if it is solved in another precision.
    pub unrounded: Option<Poisson<f64>>,
}

impl Solve {
    /// Solves from the problem's x, and writes the answer if that was asked for.
    pub(super) fn solve_with<T: Real>(
        &self,
        (context, platform): (&Context, Platform),
        (name, mut backend): (&str, Backend<T>),
        mut problem: Poisson<T>,
        system: &mut System,
    ) -> Result<Summary> {
        let adapter = platform.executor.adapter();
        let warm_up_seconds =
            adapter.as_ref().map(|_| warm_up(&mut backend, &problem)).transpose()?;
        let start = (self.history || self.plot.is_some()).then(|| problem.clone());
        let relative =
            self.tol.unwrap_or(self.atol.map_or(self.precision.usual_tolerance(), |_| 0.0));
        let limits =
            Limits { absolute: self.atol.unwrap_or(0.0), ..Limits::new(Some(relative), None) };
        let tolerance = limits.relative(problem.rhs_norm()).unwrap_or(relative);
        let rule = StopRule::tolerance(tolerance).capped(self.max_iters.unwrap_or(usize::MAX));
        let (mut outcome, [setup_seconds, solve_seconds]) =
            self.converge(&mut backend, &mut problem, rule)?;
        let delegate = backend.delegate().map(str::to_owned);
        let (mut history, mut points) = (None, Vec::new());
        if let Some(mut start) = start {
            if outcome.is_guess_discarded {
                start.solution_mut().fill(T::zero());
            }
            if self.plot.is_some() {
                points = self.points(&mut backend, &start, rule.capped(outcome.iterations))?;
            }
            if self.history {
                history =
                    Some(residual_history(&mut backend, start, outcome.iterations, &|| false)?);
            }
        }
        drop(backend);
        problem.check_range()?;
        if let Some(given) = &mut system.unrounded {
            recheck(&mut outcome, given, problem.solution(), tolerance);
        }
        if let Some(path) = self.problem.x0.as_ref().filter(|_| outcome.is_guess_discarded) {
            let path = path.display();
            console::warn(format!(
                "{path} is a worse guess than zero, so the solve started from zero"
            ));
        }
        self.out.iter().try_for_each(|out| Array::write(out, &system.shape, problem.solution()))?;
        let origin = context.methods.origins().find(|own| own.is_part_of(name));
        if let Some(doubt) = origin.as_ref().and_then(|own| own.doubt.as_ref()) {
            console::warn(format!("the solver's times are in doubt: {doubt}"));
        }
        if let Stop::Breakdown(cause) = outcome.stop {
            outcome.stop = Stop::Breakdown(Error::Failed { reason: self.blame(cause).to_string() });
        }
        let shortfall = outcome.shortfall_of(&problem, tolerance);
        Ok(Summary {
            solver: name.to_owned(),
            delegate,
            recognised: problem.operator().conventions().to_vec(),
            dropped_share: system.dropped_share,
            precision: self.precision,
            tolerance,
            iterations: outcome.iterations,
            relative_residual: outcome.relative_residual,
            absolute_residual: outcome.relative_residual * problem.rhs_norm(),
            scaled_residual: outcome.scaled_residual,
            rounding_floor: outcome.rounding_floor,
            stop: outcome.stop.name(),
            warm_up_seconds,
            setup_seconds,
            solve_seconds,
            self_reported: origin.is_some(),
            caveat: adapter
                .as_ref()
                .filter(|own| own.software)
                .and_then(Adapter::caveat)
                .or(Provenance::unnamed().caveat().map(str::to_owned)),
            adapter,
            history,
            curve: ResidualCurve {
                backend: name.to_owned(),
                points,
                is_short: shortfall.is_some(),
            },
            shortfall,
        })
    }

    /// Each point is a whole solve with a lower cap, so its time is what that cap would cost.
    fn points<T: Real>(
        &self,
        backend: &mut Backend<T>,
        start: &Poisson<T>,
        rule: StopRule,
    ) -> Result<Vec<ResidualPoint>> {
        let (mut points, mut cap, mut set_up) = (Vec::new(), 0, f64::INFINITY);
        while cap < rule.max_iterations {
            cap = (cap + 1).max((GROWTH * cap as f64) as usize).min(rule.max_iterations);
            let mut solve = || -> Result<_> {
                backend.forget_set_up();
                let (outcome, seconds) =
                    self.converge(backend, &mut start.clone(), rule.capped(cap))?;
                set_up = set_up.min(seconds[0]);
                Ok((outcome, seconds[1]))
            };
            let (outcome, mut seconds) = solve()?;
            for _ in 0..if seconds < QUICK { 2 } else { 0 } {
                seconds = seconds.min(solve()?.1);
            }
            points.push(ResidualPoint {
                iterations: outcome.iterations,
                seconds,
                residual: outcome.relative_residual,
            });
        }
        // Noise only adds time, and each solve is the first part of the next, so it takes no longer.
        let mut least = f64::INFINITY;
        for point in points.iter_mut().rev() {
            least = least.min(point.seconds);
            point.seconds = set_up + least;
        }
        Ok(points)
    }

    /// Solves. Also returns the seconds of the set-up and of the solve, without residual checks.
    fn converge<T: Real>(
        &self,
        backend: &mut Backend<T>,
        problem: &mut Poisson<T>,
        mut rule: StopRule,
    ) -> Result<(Outcome, [f64; 2])> {
        let (mut watch, progress) = (Stopwatch::new(backend), Progress::new(None));
        watch.prepare(problem.operator()).map_err(|cause| self.blame(cause))?;
        let (setup_seconds, start) = (watch.lap(), Instant::now());

        // The given b was already checked, and its solvable part may be only rounding error.
        rule.least_squares = true;
        let outcome = solve_watched(&mut watch, problem, rule, &mut |taken, residual| {
            if start.elapsed() > Duration::from_millis(500) {
                progress.say(format!("{taken} iterations, residual {residual:.2e}"));
            }
            let is_late = self.time_budget.is_some_and(|budget| start.elapsed() >= budget);
            if is_late { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok((outcome, [setup_seconds, watch.lap()]))
    }

    /// Adds the matrix file's name to an error that the matrix caused.
    fn blame(&self, cause: Error) -> Failure {
        match (&self.problem.matrix, &cause) {
            (Some(path), Error::Indefinite { .. }) => Failure::file(path, cause),
            _ => cause.into(),
        }
    }
}

/// Sets up and iterates on a copy, so that a GPU's shaders are compiled before anything is timed.
/// Returns the seconds that this took.
fn warm_up<T: Real>(backend: &mut Backend<T>, problem: &Poisson<T>) -> Result<f64> {
    let mut copy = problem.clone();
    // One iteration and several may take different kernels.
    let (done, seconds) = seconds_of(|| {
        backend.start(&mut copy).map(|()| [1, 2].map(|count| backend.step(&mut copy, count)))
    });
    backend.forget_set_up();
    Ok(done.map(|_| seconds)?)
}

/// Recomputes the residuals of x in f64, against the unrounded b.
fn recheck<T: Real>(outcome: &mut Outcome, given: &mut Poisson<f64>, x: &[T], tolerance: f64) {
    given.solution_mut().iter_mut().zip(x).for_each(|(wide, x)| *wide = x.wide());
    outcome.relative_residual = given.relative_residual();
    outcome.scaled_residual = given.scaled_residual();
    let residual = outcome.relative_residual.max(outcome.scaled_residual);
    if outcome.stop == Stop::Converged && residual > tolerance {
        (outcome.stop, outcome.rounding_floor) = (Stop::Stagnated, Some(residual));
    }
}
