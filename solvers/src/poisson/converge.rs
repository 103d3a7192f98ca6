//! Drives a kernel to a tolerance, trusting only residuals recomputed from the problem.

use std::ops::ControlFlow;

use super::checks::Checks;
use super::problem::Residuals;
use super::{Outcome, Poisson, Stop, StopRule};
use crate::real::dot;
use crate::{Error, Halt, Kernel, Pace, Real};

/// Iterates from the problem's current x until `rule` is met, as one frame of a loop does. Unlike
/// [`solve`](super::solve), it takes b and the guess as they are. In a sealed region, x may be off
/// by a constant, which no pressure gradient sees.
///
/// A residual costs more than a tuned sweep, so a [`Pace::Unchecked`] kernel is checked at
/// strides that halve the predicted distance to the tolerance. While convergence slows or is
/// steady, the count is the one that a check after every iteration would give.
pub fn converge<T: Real>(
    kernel: &mut dyn Kernel<Problem = Poisson<T>>,
    problem: &mut Poisson<T>,
    rule: StopRule,
) -> Result<Outcome, Error> {
    converge_watched(kernel, problem, rule, &mut |_, _| ControlFlow::Continue(()))
}

/// [`converge`], with the `watch` callback of [`solve_watched`](super::solve_watched).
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
    let mut checks = Checks::new(problem);
    // About a tenth of a second of sweeps, so that `watch` is called during a long solve.
    let longest_stride = (200_000_000 / problem.rhs().len()).max(8);
    let (mut iterations, mut restart, mut restarts) = (0, false, Restarts::default());
    let mut ended = None;
    let stop = loop {
        if checks.trend.last.residual <= rule.tolerance {
            break Stop::Converged;
        } else if let Some(stop) = ended {
            break stop;
        } else if iterations >= rule.max_iterations {
            break Stop::IterationCap;
        } else if std::mem::take(&mut restart) {
            // A guess that was far too large leaves a constant in x that takes up all its digits.
            if checks.trend.first > 1.0 {
                problem.project_solution();
            }
            kernel.start(problem)?;
        }
        let stride = match kernel.pace() {
            Pace::Stepwise => 1,
            Pace::Unchecked => checks.trend.stride(rule.tolerance).min(longest_stride),
            Pace::SelfChecked => checks.trend.patience.min(longest_stride / 8),
            Pace::Uninterrupted => usize::MAX,
        };
        let progress = kernel.step(problem, stride.min(rule.max_iterations - iterations));
        iterations += progress.steps;
        let out_of_time = watch(iterations, checks.trend.last.residual).is_break();
        let halt = progress.halt.or((progress.steps == 0).then_some(Halt::Done));
        let must_check = halt.is_some() || out_of_time || iterations >= rule.max_iterations;
        // A kernel that checks itself is still checked now and then, in case it never halts.
        let is_trusted = !matches!(kernel.pace(), Pace::Stepwise | Pace::Unchecked)
            && iterations < checks.trend.patience.max(2 * checks.trend.last.iterations);
        if is_trusted && !must_check {
            continue;
        }
        kernel.finish(problem);
        let before = checks.trend.best.residual;
        checks.check(problem, iterations);
        let residual = checks.trend.last.residual;
        restart = halt.is_some();
        ended = match halt {
            Some(Halt::Breakdown(cause)) => Some(Stop::Breakdown(cause)),
            _ if checks.trend.has_diverged() => Some(Stop::Breakdown(blow_up_error(problem))),
            // The kernel's estimate has drifted from the truth. A restart from the true residual
            // refines x, for as long as that helps.
            Some(Halt::Done) if !restarts.may_help(problem, checks.last, before) => {
                Some(Stop::Stagnated)
            }
            Some(Halt::Exact) => Some(Stop::Stagnated),
            _ if out_of_time => Some(Stop::TimeBudget),
            None if checks.trend.has_stalled() => Some(Stop::Stagnated),
            _ => None,
        };
        if residual > rule.tolerance {
            checks.keep_if_best(problem);
        }
    };
    let residuals = match stop {
        Stop::Stagnated | Stop::Breakdown(_) => checks.restore_best(problem),
        _ => checks.last,
    };
    Ok(Outcome::new(iterations, residuals, stop))
}

#[derive(Default)]
struct Restarts {
    /// The restarts that did not cut the residual by a tenth.
    fruitless: usize,
}

impl Restarts {
    /// Whether another restart is worth taking. `before` is the best residual before the last one.
    fn may_help<T: Real>(&mut self, problem: &Poisson<T>, now: Residuals, before: f64) -> bool {
        let has_gained = now.larger() <= 0.9 * before;
        if problem.operator().row_scaling().is_none() {
            return has_gained;
        }
        let (floors, target) = (problem.rounding_floors(), problem.target());
        let is_settled = |(residual, floor): (f64, f64)| {
            residual <= target || residual <= 1.5 * floor && target < floor / 1.5
        };
        // Where rows differ in size, a method may so far have reduced only the large ones.
        self.fruitless += usize::from(!has_gained);
        let is_patient = self.fruitless <= 3 && now.larger() > NEAR_FLOOR * floors.larger();
        !now.both().into_iter().zip(floors.both()).all(is_settled) && (has_gained || is_patient)
    }
}

/// Why an iteration diverged. On an indefinite matrix, it grows along a negative direction.
fn blow_up_error<T: Real>(problem: &Poisson<T>) -> Error {
    let (x, mut energy) = (problem.solution(), 0.0);
    problem.operator().for_products(x, &mut |first, products| {
        energy += dot(products, &x[first..first + products.len()])
    });
    if energy < 0.0
        && problem.operator().domain().is_none()
        && problem.operator().row_factors().is_empty()
    {
        Error::Indefinite {
            evidence: format!("the iteration grew along a direction x with x·Ax = {energy:.3e}"),
        }
    } else {
        Error::Failed { reason: "the iteration diverges".to_owned() }
    }
}

/// A residual within this many times the estimate of the rounding floor is at that floor.
pub(super) const NEAR_FLOOR: f64 = 10.0;
