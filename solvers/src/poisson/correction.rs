//! Iterative refinement (Wilkinson 1963): solve A e = b − A x from zero, and add e to x.
//!
//! The method sees the operator's standard form and a residual of unit size, so neither the user's
//! units nor a scaling of the rows affects it. The residual is computed in f64 from the user's own
//! system, so each restart also repairs the rounding errors of the one before.

use super::{Operator, Poisson};
use crate::real::power_of_two;
use crate::{Halt, Progress, Real};

/// The system for the correction, in precision `U`, of a problem in precision `T`.
pub struct Correction<T, U> {
    /// What the method solves.
    pub system: Poisson<U>,
    /// The x that it corrects. Empty stands for zero, which spares a cold solve the copy.
    base: Vec<T>,
    /// The factor that turns the solution of `system` into the correction.
    unit: f64,
}

impl<T: Real, U: Real> Correction<T, U> {
    /// Whether a method cannot be given the problem itself.
    pub fn is_needed(problem: &Poisson<T>) -> bool {
        let (operator, reach) = (problem.operator(), T::max_value().wide().powf(0.16));
        let size = problem.rhs_norm() / (operator.unknowns() as f64).sqrt();
        problem.is_refining
            || !operator.is_standard()
            || operator.row_scaling().is_some()
            || size != 0.0 && !(1.0 / reach..reach).contains(&size)
    }

    /// Allocates it for an operator.
    pub fn new(operator: &Operator) -> Self {
        let count = operator.unknowns();
        let system = Poisson::new(operator.standard_form().clone(), vec![U::zero(); count]);
        Self { system: system.expect("zero is a right-hand side"), base: Vec::new(), unit: 1.0 }
    }

    /// Sets up the correction equation for the problem's current x.
    pub fn pose(&mut self, problem: &mut Poisson<T>) {
        problem.clear_outside();
        let (operator, b, x) = problem.parts_mut();
        operator.satisfy_fixed(b, x);
        let cpu = &problem.cpu;
        let x = problem.solution();
        let is_cold = cpu.sum(x, x, |x, _| x.wide().abs()) == 0.0;
        cpu.copy(if is_cold { &[] } else { x }, &mut self.base);
        self.system.use_threads(cpu);
        let reduction = if is_cold {
            self.set_rhs(problem.operator(), problem.rhs());
            reduction(problem, None)
        } else {
            let residual = problem.residual();
            self.set_rhs(problem.operator(), &residual);
            reduction(problem, Some(residual))
        };
        cpu.clear(self.system.solution_mut());
        self.system.set_target(reduction);
    }

    /// Makes a residual the right-hand side, in standard form and at unit size.
    fn set_rhs<R: Real>(&mut self, operator: &Operator, residual: &[R]) {
        let factors = operator.row_factors();
        let scaled = |(i, r): (usize, &R)| r.wide() * factors.get(i).unwrap_or(&1.0);
        let values = || residual.iter().enumerate().map(scaled);
        let unit = power_of_two(values().fold(0.0, |most, r| r.abs().max(most)));
        self.unit = unit * operator.gain();
        self.system.update_projected_rhs(|b| {
            b.iter_mut().zip(values()).for_each(|(b, r)| *b = U::of(r / unit));
        });
    }

    /// Writes the corrected x.
    pub fn apply(&self, problem: &mut Poisson<T>) {
        let (operator, b, x) = problem.parts_mut();
        let (base, correction, unit) = (&self.base, self.system.solution(), self.unit);
        self.system.cpu.for_runs(x, |first, x| {
            let bases = base
                .get(first..)
                .unwrap_or_default()
                .iter()
                .map(|own| own.wide())
                .chain(std::iter::repeat(0.0));
            for ((x, base), e) in x.iter_mut().zip(bases).zip(&correction[first..]) {
                *x = T::of(base + unit * e.wide());
            }
        });
        operator.satisfy_fixed(b, x);
    }
}

/// Turns `Halt::Exact` into `Halt::Done`, because even a direct solve can be refined.
pub(super) fn refinable(progress: Progress) -> Progress {
    match progress.halt {
        Some(Halt::Exact) => Progress::halted(progress.steps, Halt::Done),
        _ => progress,
    }
}

/// The factor by which a method is asked to reduce its residual, or 0 for as far as it can. There is
/// no `residual` where x is zero.
fn reduction<T: Real>(problem: &Poisson<T>, residual: Option<Vec<f64>>) -> f64 {
    let target = problem.target();
    if target == 0.0 {
        return 0.0;
    }
    let is_cold = residual.is_none();
    let residuals = residual.map_or([1.0; 2], |r| problem.residuals_of(&r).both());
    if problem.operator().row_scaling().is_none() {
        return (target / residuals[0]).min(1.0);
    }
    // The method's own residual says little about the scaled one, so ask for a margin.
    let floors = if is_cold { [0.0; 2] } else { problem.rounding_floors().both() };
    let pairs = residuals.into_iter().zip(floors);
    pairs.map(|(residual, floor)| 0.3 * target.max(floor) / residual).fold(0.1, f64::min)
}
