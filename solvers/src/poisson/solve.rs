//! One solve of a user's system, with every check that its answer needs. The command line and
//! Python both come through here.

use std::ops::ControlFlow;

use super::converge::{NEAR_FLOOR, converge_watched};
use super::{Outcome, Poisson, Stop, StopRule};
use crate::{Error, Kernel, Real};

/// Under an iteration cap, the caller may be studying the steps from a given x. So there, a guess
/// is kept unless its residual is this many times that of x = 0.
const WORST_CAPPED_GUESS: f64 = 1e3;

/// Solves from the problem's current x until `rule` is met, and leaves the unique solution: see
/// [`Poisson::project_solution`]. A guess that is worse than zero is replaced by zero.
///
/// It is an error if the problem fails [`Poisson::check_solvable`], unless the rule asks for the
/// least-squares answer, and if x is beyond the range of the precision.
pub fn solve<T: Real>(
    kernel: &mut dyn Kernel<Problem = Poisson<T>>,
    problem: &mut Poisson<T>,
    rule: StopRule,
) -> Result<Outcome, Error> {
    solve_watched(kernel, problem, rule, &mut |_, _| ControlFlow::Continue(()))
}

/// [`solve`], which also calls `watch(iterations, last residual checked)` now and then, to show
/// progress or to end the solve on a time budget.
#[inline(never)]
pub fn solve_watched<T: Real>(
    kernel: &mut dyn Kernel<Problem = Poisson<T>>,
    problem: &mut Poisson<T>,
    rule: StopRule,
    watch: &mut dyn FnMut(usize, f64) -> ControlFlow<()>,
) -> Result<Outcome, Error> {
    if !rule.least_squares {
        problem.check_solvable()?;
    }
    let is_guess_discarded = discard_bad_guess(problem, rule);
    let outcome = refine(kernel, problem, rule, watch);
    problem.is_refining = false;
    let outcome = Outcome { is_guess_discarded, ..outcome? };
    if matches!(outcome.stop, Stop::Stagnated | Stop::Breakdown(_))
        && outcome.rounding_floor.is_none()
    {
        check_range(problem)?;
    }
    Ok(outcome)
}

fn discard_bad_guess<T: Real>(problem: &mut Poisson<T>, rule: StopRule) -> bool {
    if problem.rhs_norm() == 0.0 || problem.solution().iter().all(|x| x.is_zero()) {
        return false;
    }
    problem.project_solution();
    let worst = match rule.max_iterations {
        0 => f64::MAX,
        usize::MAX => 1.0,
        _ => WORST_CAPPED_GUESS,
    };
    let is_useful = problem.residuals().larger() <= worst;
    if !is_useful {
        problem.solution_mut().fill(T::zero());
    }
    !is_useful
}

/// Converges, and goes on with iterative refinement if only rounding within the method has kept it
/// from a tolerance that x can meet.
fn refine<T: Real>(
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
        // Removing the mean rounds x again, which can lift the residual above the tolerance.
        problem.project_solution();
        let residuals = problem.residuals();
        (iterations, attempts) = (iterations + outcome.iterations, attempts + 1);
        let stop = match outcome.stop {
            Stop::Converged if residuals.larger() <= rule.tolerance => Stop::Converged,
            Stop::Converged if attempts < 4 => continue,
            Stop::Converged | Stop::Stagnated => {
                let floor = problem.rounding_floors().larger();
                let is_within_reach =
                    floor <= 1.5 * rule.tolerance && iterations < rule.max_iterations;
                let has_gained = outcome.relative_residual < 0.9;
                if is_within_reach
                    && has_gained
                    && !std::mem::replace(&mut problem.is_refining, true)
                {
                    continue;
                }
                let rounding_floor = (residuals.larger() <= NEAR_FLOOR * floor).then_some(floor);
                return Ok(Outcome {
                    rounding_floor,
                    ..Outcome::new(iterations, residuals, Stop::Stagnated)
                });
            }
            stop => stop,
        };
        return Ok(Outcome::new(iterations, residuals, stop));
    }
}

/// Explains a failure, if x is at the end of the range of its precision.
fn check_range<T: Real>(problem: &Poisson<T>) -> Result<(), Error> {
    let [least, most] = [T::min_positive_value(), T::max_value()].map(T::wide);
    // x can exceed its estimate by the square of the grid's side.
    match problem.solution_size() {
        size if (least * 1e3..most / 1e7).contains(&size) => Ok(()),
        size => Err(Error::value(
            "x",
            format!("of the order of {size:.0e}"),
            format!("well within the range of {}: use other units", T::NAME),
        )),
    }
}
