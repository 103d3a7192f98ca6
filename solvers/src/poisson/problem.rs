//! One system A x = b, with its current answer.

use super::Operator;
use crate::grid::Velocity;
use crate::real::{dot, sum_pairs};
use crate::{Error, Problem, Real};

/// The system A x = b. Its b always has a solution: see [`Operator::project`].
#[derive(Debug, Clone)]
pub struct Poisson<T> {
    operator: Operator,
    rhs: Vec<T>,
    rhs_norm: f64,
    removed_norm: f64,
    solution: Vec<T>,
    target: f64,
    motion: Option<Motion<T>>,
}

/// How the fluid has moved since the last system, for guesses that follow it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Motion<T> {
    /// The velocity that carried it.
    pub velocity: Velocity<T>,
    /// For how long, in seconds.
    pub time_step: f64,
}

impl<T> Motion<T> {
    /// By a velocity, for so many seconds.
    pub fn new(velocity: Velocity<T>, time_step: f64) -> Self {
        Self { velocity, time_step }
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
            removed_norm: 0.0,
            solution,
            target: 0.0,
            motion: None,
        };
        problem.update_rhs(|_, _| {});
        Ok(problem)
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

    /// The norm of the means that were taken from b to give it a solution, as a share of its norm
    /// before.
    pub fn removed_share(&self) -> f64 {
        if self.removed_norm == 0.0 {
            0.0
        } else {
            self.removed_norm / self.removed_norm.hypot(self.rhs_norm)
        }
    }

    /// Lets `write` change b, then projects it.
    pub fn update_rhs(&mut self, write: impl FnOnce(&Operator, &mut [T])) {
        write(&self.operator, &mut self.rhs);
        self.removed_norm = self.operator.project(&mut self.rhs);
        self.rhs_norm = dot(&self.rhs, &self.rhs).sqrt();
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

    /// Makes x the unique solution: see [`Operator::project`].
    pub fn project_solution(&mut self) {
        self.operator.project(&mut self.solution);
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
        let mut squares = 0.0;
        self.operator.for_products(&self.solution, &mut |first, products| {
            let rhs = &self.rhs[first..first + products.len()];
            squares += sum_pairs(rhs, products, |b, product| (b.wide() - product).powi(2));
        });
        if squares == 0.0 { 0.0 } else { squares.sqrt() / self.rhs_norm }
    }
}

impl<T: Real> Problem for Poisson<T> {
    fn error(&self) -> f64 {
        self.relative_residual()
    }
}
