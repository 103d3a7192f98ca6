//! One system A x = b, with its current answer.

use super::{Dropped, Operator};
use crate::grid::{Cell, Domain, Motion};
use crate::real::{norm_of, power_of_two, sum_pairs};
use crate::{Cpu, Error, Problem, Real, half};

/// The system A x = b. Its b always has a solution: see [`Operator::project`].
#[derive(Debug, Clone)]
pub struct Poisson<T> {
    operator: Operator,
    rhs: Vec<T>,
    rhs_norm: f64,
    dropped: Dropped,
    solution: Vec<T>,
    target: f64,
    /// Forces iterative refinement: methods solve for a correction to x, whatever the operator.
    pub(super) is_refining: bool,
    motion: Option<Motion<T>>,
    /// If b and x are stored in f16: the power of two by which they are multiplied there.
    half_scale: Option<f64>,
    /// The threads of its own passes, which are those of whatever last worked on it.
    pub(crate) cpu: Cpu,
}

/// How far x is from solving a system.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Residuals {
    pub relative: f64,
    pub scaled: f64,
}

impl Residuals {
    pub fn both(self) -> [f64; 2] {
        [self.relative, self.scaled]
    }

    /// The larger of the two, which a tolerance applies to. It is NaN if either is.
    pub fn larger(self) -> f64 {
        if self.relative > self.scaled || self.relative.is_nan() {
            self.relative
        } else {
            self.scaled
        }
    }
}

impl<T: Real> Poisson<T> {
    /// A system with x = 0. The right-hand side must be finite, and is projected.
    pub fn new(operator: Operator, rhs: Vec<T>) -> Result<Self, Error> {
        Error::check_length("the right-hand side", operator.unknowns(), rhs.len())?;
        // The first pass vectorises.
        let is_finite = rhs.iter().fold(true, |all, value| all & value.is_finite());
        if let Some(index) =
            (!is_finite).then(|| rhs.iter().position(|value| !value.is_finite())).flatten()
        {
            return Err(Error::value(
                format!("value {index} of the right-hand side"),
                rhs[index],
                "finite",
            ));
        }
        let solution = vec![T::zero(); rhs.len()];
        let mut problem = Self {
            operator,
            rhs,
            rhs_norm: 0.0,
            dropped: Dropped::default(),
            solution,
            target: 0.0,
            is_refining: false,
            motion: None,
            half_scale: None,
            cpu: Cpu::new(),
        };
        problem.update_rhs(|_, _| {});
        match problem.rhs_norm.is_finite() {
            true => Ok(problem),
            false => Err(Error::value("the sum of the right-hand side", "infinite", "finite")),
        }
    }

    /// A.
    pub fn operator(&self) -> &Operator {
        &self.operator
    }

    /// Replaces A with another of the same size, and projects b for it.
    pub fn set_operator(&mut self, operator: Operator) -> Result<(), Error> {
        Error::check_length("the new operator", self.rhs.len(), operator.unknowns())?;
        self.operator = operator;
        self.update_rhs(|_, _| {});
        Ok(())
    }

    /// b.
    pub fn rhs(&self) -> &[T] {
        &self.rhs
    }

    /// ‖b‖₂.
    pub fn rhs_norm(&self) -> f64 {
        self.rhs_norm
    }

    /// Everything removed from b: its means in sealed regions, and its values outside the fluid.
    pub fn dropped(&self) -> Dropped {
        self.dropped
    }

    /// Refuses a system whose solution would be meaningless: one with no fluid, or one where most
    /// of b was dropped.
    pub fn check_solvable(&self) -> Result<(), Error> {
        let cells = self.operator.domain().and_then(Domain::cells);
        let reason = if cells.is_some_and(|cells| !cells.contains(&Cell::Fluid)) {
            "the mask leaves no fluid. It may be inverted: 0 is fluid, 1 solid and 2 air".to_owned()
        } else if self.dropped.is_most() {
            self.dropped.to_string()
        } else {
            return Ok(());
        };
        Err(Error::NoSolution { reason })
    }

    /// Lets `write` change b, then projects it.
    pub fn update_rhs(&mut self, write: impl FnOnce(&Operator, &mut [T])) {
        write(&self.operator, &mut self.rhs);
        let outside = self.operator.norm_outside(&self.rhs);
        let means = self.project_rhs();
        self.dropped = Dropped::new(outside, means, self.rhs_norm);
    }

    /// Like [`Self::update_rhs`], for a caller that expects projection: nothing counts as dropped.
    #[doc(hidden)]
    pub fn update_projected_rhs(&mut self, write: impl FnOnce(&mut [T])) {
        write(&mut self.rhs);
        self.project_rhs();
        self.dropped = Dropped::default();
    }

    /// Projects b, and returns the norm of the means that were removed.
    fn project_rhs(&mut self) -> f64 {
        let means = self.operator.project_rhs(&self.cpu, &mut self.rhs);
        self.half_scale.inspect(|&scale| half::round(&self.cpu, &mut self.rhs, scale));
        self.rhs_norm = self.cpu.norm(&self.rhs);
        means
    }

    /// x.
    pub fn solution(&self) -> &[T] {
        &self.solution
    }

    /// x, to change.
    pub fn solution_mut(&mut self) -> &mut [T] {
        &mut self.solution
    }

    /// A, b and x at once, as a solver needs them.
    pub fn parts_mut(&mut self) -> (&Operator, &[T], &mut [T]) {
        (&self.operator, &self.rhs, &mut self.solution)
    }

    /// Sets x to zero outside the fluid.
    pub(super) fn clear_outside(&mut self) {
        self.operator.clear_outside(&self.cpu, &mut self.solution);
    }

    /// Lets its own passes, such as residuals, use these threads.
    pub(crate) fn use_threads(&mut self, cpu: &Cpu) {
        if !self.cpu.is(cpu) {
            self.cpu = cpu.clone();
        }
    }

    /// Makes x the unique solution: see [`Operator::project`].
    pub fn project_solution(&mut self) {
        self.operator.project_on(&self.cpu, &mut self.solution);
        self.round_solution();
    }

    /// From now on, stores b and x in f16, at a scale that suits this b.
    #[doc(hidden)]
    pub fn store_in_half(&mut self) {
        // x can exceed its estimate by the square of the grid's side.
        let side =
            self.operator.domain().map_or(self.rhs.len().isqrt(), |own| own.shape().longest());
        let largest_x = self.solution_size() * 4.0 * (side * side) as f64;
        let largest = self.rhs.iter().fold(largest_x, |most, b| most.max(b.wide().abs()));
        self.set_half_scale(if largest > 0.0 { half::scale_for(largest) } else { 1.0 });
    }

    pub(crate) fn set_half_scale(&mut self, scale: f64) {
        self.half_scale = Some(scale);
        half::round(&self.cpu, &mut self.rhs, scale);
        self.rhs_norm = self.cpu.norm(&self.rhs);
        self.round_solution();
    }

    /// If b and x are stored in f16: the power of two by which they are multiplied there.
    #[doc(hidden)]
    pub fn half_scale(&self) -> Option<f64> {
        self.half_scale
    }

    pub(super) fn round_solution(&mut self) {
        self.half_scale.inspect(|&scale| half::round(&self.cpu, &mut self.solution, scale));
    }

    /// Refuses a system that has overflowed f16.
    #[doc(hidden)]
    pub fn check_range(&self) -> Result<(), Error> {
        let Some(scale) = self.half_scale else { return Ok(()) };
        half::check("right-hand side", &self.rhs, scale)?;
        half::check("pressure", &self.solution, scale)
    }

    /// The relative residual that the caller wants, or 0. Kernels that estimate their own
    /// residual halt there.
    pub fn target(&self) -> f64 {
        self.target
    }

    /// Sets the [`target`](Self::target).
    pub fn set_target(&mut self, relative_residual: f64) {
        self.target = relative_residual;
    }

    /// The flow since the last system, if there is one.
    pub fn motion(&self) -> Option<&Motion<T>> {
        self.motion.as_ref()
    }

    /// The [`motion`](Self::motion), to change.
    pub fn motion_mut(&mut self) -> &mut Option<Motion<T>> {
        &mut self.motion
    }

    pub(crate) fn motion_and_solution(&mut self) -> (&Operator, Option<&Motion<T>>, &mut [T]) {
        (&self.operator, self.motion.as_ref(), &mut self.solution)
    }

    /// ‖b − A x‖₂ / ‖b‖₂, computed in f64, with 0 / 0 = 0.
    #[inline(never)]
    pub fn relative_residual(&self) -> f64 {
        let gain = power_of_two(self.rhs_norm).recip();
        let [squares] =
            self.operator.sum_products(&self.cpu, &self.solution, &|first, products| {
                let rhs = &self.rhs[first..first + products.len()];
                [sum_pairs(rhs, products, |b, product| ((b.wide() - product) * gain).powi(2))]
            });
        ratio(squares.sqrt(), self.rhs_norm * gain)
    }

    /// The relative residual with each row divided by its diagonal, which no scaling of the rows
    /// changes. The summed rows of a good conductor inside a poor one count as one more row. If the
    /// coefficients are within a factor of 32 of each other, it equals the relative residual.
    pub fn scaled_residual(&self) -> f64 {
        self.residuals().scaled
    }

    pub(super) fn residuals(&self) -> Residuals {
        if self.operator.row_scaling().is_none() {
            let relative = self.relative_residual();
            return Residuals { relative, scaled: relative };
        }
        self.residuals_of(&self.residual())
    }

    /// The sizes of a [`residual`](Self::residual).
    pub(super) fn residuals_of(&self, r: &[f64]) -> Residuals {
        let (operator, relative) = (&self.operator, ratio(self.cpu.norm(r), self.rhs_norm));
        let scaled = operator.row_scaling().map_or(relative, |scaling| {
            ratio(scaling.norm(operator, r), scaling.norm(operator, &self.rhs))
        });
        Residuals { relative, scaled }
    }

    /// b − A x.
    pub(super) fn residual(&self) -> Vec<f64> {
        let mut r = vec![0.0; self.rhs.len()];
        self.operator.write_residual(&self.cpu, [&self.rhs, &self.solution], &mut r);
        r
    }

    /// An estimate of the residuals that the exact x would have, once rounded to its precision.
    pub(super) fn rounding_floors(&self) -> Residuals {
        let (x, operator) = (&self.solution, &self.operator);
        let relative = ratio(norm_of(x, &operator.diagonal(), |x, d| x.wide() * d), self.rhs_norm);
        let scaled = operator.row_scaling().map_or(relative, |scaling| {
            ratio(norm_of(x, x, |x, _| x.wide()), scaling.norm(operator, &self.rhs))
        });
        // The root mean square of a rounding error, as it shows in a row and its neighbours.
        let error = 0.25 * self.half_scale.map_or(T::epsilon().wide(), |_| half::EPSILON);
        Residuals { relative: error * relative, scaled: error * scaled }
    }

    /// A rough lower bound on the size of x: the largest |bᵢ / aᵢᵢ|.
    pub(super) fn solution_size(&self) -> f64 {
        let size = |(b, d): (&T, f64)| if d == 0.0 { d } else { (b.wide() / d).abs() };
        self.rhs.iter().zip(self.operator.diagonal()).map(size).fold(0.0, f64::max)
    }
}

/// part / whole, with 0 / 0 = 0.
fn ratio(part: f64, whole: f64) -> f64 {
    if part == 0.0 { 0.0 } else { part / whole }
}

impl<T: Real> Problem for Poisson<T> {
    fn error(&self) -> f64 {
        self.relative_residual()
    }
}
