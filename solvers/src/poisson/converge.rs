//! Drives a kernel to a tolerance, trusting only residuals recomputed from the problem.

use std::ops::ControlFlow;

use super::Poisson;
use crate::real::dot;
use crate::{Error, Halt, Kernel, Pace, Real};

/// When to stop iterating.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct StopRule {
    /// Stop once ‖b − A x‖₂ ≤ tolerance × ‖b‖₂.
    pub tolerance: f64,
    /// Stop after this many iterations.
    pub max_iterations: usize,
}

impl StopRule {
    /// Iterate to a relative residual, for as long as that takes.
    pub fn tolerance(tolerance: f64) -> Self {
        Self { tolerance, max_iterations: usize::MAX }
    }

    /// The same rule with a cap on the iterations.
    pub fn capped(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }
}

/// Why a solve ended.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Stop {
    /// The tolerance is met.
    Converged,
    /// The iterations are used up.
    IterationCap,
    /// The watcher ended it.
    TimeBudget,
    /// The residual no longer falls, as at the limit of the precision. x is the best one checked.
    Stagnated,
    /// The method diverged or could not continue. x is the best one checked.
    Breakdown(Error),
}

impl Stop {
    /// The name in JSON output and records.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Converged => "converged",
            Self::IterationCap => "iteration-cap",
            Self::TimeBudget => "time-budget",
            Self::Stagnated => "stagnated",
            Self::Breakdown(_) => "breakdown",
        }
    }
}

/// How a solve ended.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// Iterations taken.
    pub iterations: usize,
    /// Of the x that is left in the problem.
    pub relative_residual: f64,
    /// Why.
    pub stop: Stop,
}

/// Iterates from the problem's current x until `rule` is met.
///
/// A residual costs more than a tuned sweep, so a kernel that keeps no estimate is checked at
/// strides that halve the predicted distance to the tolerance. While convergence slows or is
/// steady, the count is the one that a check after every iteration would give.
pub fn converge<T: Real>(
    kernel: &mut dyn Kernel<Problem = Poisson<T>>,
    problem: &mut Poisson<T>,
    rule: StopRule,
) -> Result<Outcome, Error> {
    converge_watched(kernel, problem, rule, &mut |_, _| ControlFlow::Continue(()))
}

/// [`converge`], which also calls `watch(iterations, last residual checked)` between strides, to
/// show progress or to end the solve on a time budget.
#[inline(never)]
pub fn converge_watched<T: Real>(
    kernel: &mut dyn Kernel<Problem = Poisson<T>>,
    problem: &mut Poisson<T>,
    rule: StopRule,
    watch: &mut dyn FnMut(usize, f64) -> ControlFlow<()>,
) -> Result<Outcome, Error> {
    if problem.rhs_norm() == 0.0 {
        problem.solution_mut().fill(T::zero());
    }
    problem.set_target(rule.tolerance);
    kernel.start(problem)?;
    let mut history = History::new(problem);
    // About a tenth of a second of sweeps, so that the watcher hears from a long solve.
    let longest_stride = (200_000_000 / problem.rhs().len()).max(8);
    let (mut iterations, mut restart) = (0, false);
    let mut ended = None;
    let stop = loop {
        if history.last.residual <= rule.tolerance {
            break Stop::Converged;
        } else if let Some(stop) = ended {
            break stop;
        } else if iterations >= rule.max_iterations {
            break Stop::IterationCap;
        } else if std::mem::take(&mut restart) {
            kernel.start(problem)?;
        }
        let stride = match kernel.pace() {
            Pace::Unchecked => history.stride(rule.tolerance).min(longest_stride),
            Pace::SelfChecked => history.patience.min(longest_stride / 8),
            Pace::Uninterrupted => usize::MAX,
        };
        let progress = kernel.step(problem, stride.min(rule.max_iterations - iterations));
        iterations += progress.steps;
        let out_of_time = watch(iterations, history.last.residual).is_break();
        let halt = progress.halt.or((progress.steps == 0).then_some(Halt::Done));
        let must_check = halt.is_some() || out_of_time || iterations >= rule.max_iterations;
        // A kernel that checks itself is still checked now and then, in case it never halts.
        let is_trusted = kernel.pace() != Pace::Unchecked
            && iterations < history.patience.max(2 * history.last.iterations);
        if is_trusted && !must_check {
            continue;
        }
        kernel.finish(problem);
        let before = history.best.residual;
        history.check(problem, iterations);
        let residual = history.last.residual;
        restart = halt.is_some();
        ended = match halt {
            Some(Halt::Breakdown(cause)) => Some(Stop::Breakdown(cause)),
            _ if residual.is_nan() || residual > DIVERGED * history.first.max(1.0) => {
                Some(Stop::Breakdown(divergence(problem)))
            }
            // The kernel's estimate has drifted from the truth. A restart from the true residual
            // refines x, for as long as that helps.
            Some(Halt::Done) if residual > 0.9 * before => Some(Stop::Stagnated),
            Some(Halt::Exact) => Some(Stop::Stagnated),
            _ if out_of_time => Some(Stop::TimeBudget),
            None if history.has_stalled() => Some(Stop::Stagnated),
            _ => None,
        };
        if residual > rule.tolerance {
            history.keep_if_best(problem);
        }
    };
    let relative_residual = match stop {
        Stop::Stagnated | Stop::Breakdown(_) => history.restore_best(problem),
        _ => history.last.residual,
    };
    Ok(Outcome { iterations, relative_residual, stop })
}

/// [`converge_watched`], which leaves the unique solution: see [`Poisson::project_solution`].
#[inline(never)]
pub fn solve<T: Real>(
    kernel: &mut dyn Kernel<Problem = Poisson<T>>,
    problem: &mut Poisson<T>,
    rule: StopRule,
    watch: &mut dyn FnMut(usize, f64) -> ControlFlow<()>,
) -> Result<Outcome, Error> {
    let (mut iterations, mut attempts) = (0, 0);
    loop {
        let rest = rule.capped(rule.max_iterations - iterations);
        let outcome = converge_watched(kernel, problem, rest, &mut |taken, residual| {
            watch(iterations + taken, residual)
        })?;
        // Removing the mean rounds x again, which can undo a narrow success.
        problem.project_solution();
        let relative_residual = problem.relative_residual();
        (iterations, attempts) = (iterations + outcome.iterations, attempts + 1);
        let stop = match outcome.stop {
            Stop::Converged if relative_residual > rule.tolerance && attempts < 4 => continue,
            Stop::Converged if relative_residual > rule.tolerance => Stop::Stagnated,
            stop => stop,
        };
        return Ok(Outcome { iterations, relative_residual, stop });
    }
}

/// Why an iteration diverged. On an indefinite matrix, it grows along a negative direction.
fn divergence<T: Real>(problem: &Poisson<T>) -> Error {
    let (x, mut energy) = (problem.solution(), 0.0);
    problem.operator().for_products(x, &mut |first, products| {
        energy += dot(products, &x[first..first + products.len()])
    });
    if energy < 0.0 && problem.operator().domain().is_none() {
        Error::Indefinite {
            evidence: format!("the iteration grew along a direction x with x·Ax = {energy:.3e}"),
        }
    } else {
        Error::Failed { reason: "the iteration diverges".to_owned() }
    }
}

/// A residual this many times the first is taken as divergence.
const DIVERGED: f64 = 1e8;

#[derive(Clone, Copy)]
struct Check {
    iterations: usize,
    residual: f64,
}

/// The residuals checked so far.
struct History<T> {
    first: f64,
    earlier: Check,
    last: Check,
    best: Check,
    /// The x of `best`. Empty stands for zero, which spares a cold solve the copy.
    best_x: Vec<T>,
    /// Iterations that may pass without a new best, however early.
    patience: usize,
}

impl<T: Real> History<T> {
    fn new(problem: &Poisson<T>) -> Self {
        let cold = problem.solution().iter().all(|x| x.is_zero());
        let residual =
            if cold && problem.rhs_norm() > 0.0 { 1.0 } else { problem.relative_residual() };
        let check = Check { iterations: 0, residual };
        let best_x = if cold { Vec::new() } else { problem.solution().to_vec() };
        // Over-relaxation raises the residual until information has crossed the grid a few times.
        let across = problem
            .operator()
            .domain()
            .map_or(problem.rhs().len(), |domain| domain.shape().longest());
        Self {
            first: residual,
            earlier: check,
            last: check,
            best: check,
            best_x,
            patience: 100 + 4 * across,
        }
    }

    fn check(&mut self, problem: &Poisson<T>, iterations: usize) {
        self.earlier = self.last;
        self.last = Check { iterations, residual: problem.relative_residual() };
    }

    fn keep_if_best(&mut self, problem: &Poisson<T>) {
        if self.last.residual < self.best.residual {
            self.best = self.last;
            self.best_x.clear();
            self.best_x.extend_from_slice(problem.solution());
        }
    }

    fn restore_best(&self, problem: &mut Poisson<T>) -> f64 {
        match self.best_x.as_slice() {
            [] => problem.solution_mut().fill(T::zero()),
            x => problem.solution_mut().copy_from_slice(x),
        }
        self.best.residual
    }

    /// No new best for half as long again as it took to reach the last one.
    fn has_stalled(&self) -> bool {
        self.last.residual >= self.best.residual
            && self.last.iterations - self.best.iterations
                > self.patience.max(self.best.iterations / 2)
    }

    /// Half of the iterations that the latest rate of convergence says are left, but never more
    /// than have been taken.
    fn stride(&self, tolerance: f64) -> usize {
        let (earlier, last) = (self.earlier, self.last);
        let rate =
            (earlier.residual / last.residual).ln() / (last.iterations - earlier.iterations) as f64;
        let left = (last.residual / tolerance).ln() / rate;
        let stride = if rate > 0.0 { (left / 2.0) as usize } else { last.iterations / 8 };
        stride.min(last.iterations).max(1)
    }
}
