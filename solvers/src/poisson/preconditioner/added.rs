//! A preconditioner from another crate.

use std::sync::Arc;

use super::Preconditioner;
use crate::poisson::pcg::Iteration;
use crate::poisson::rows::AnyRows;
use crate::poisson::space::PlainSpace;
use crate::poisson::{Method, Operator, Solver};
use crate::real::dot;
use crate::{Cpu, Error, Real};

/// Writes z = M⁻¹ r, called as `precondition(r, z)`. It need not be linear. Both
/// vectors are in the problem's own order, and what it writes outside the fluid is ignored.
pub type Precondition<T> = Box<dyn FnMut(&[T], &mut [T]) + Send>;

/// A preconditioner for [`Registry::add_preconditioner`](crate::Registry::add_preconditioner).
pub trait PreconditionerMethod: Send + Sync + 'static {
    /// Does the work that depends on A alone, or says why it does not apply.
    fn set_up<T: Real>(&self, operator: &Operator, cpu: &Cpu) -> Result<Precondition<T>, Error>;
}

/// Flexible conjugate gradients with such a preconditioner, on the plain vector operations.
pub(crate) struct Preconditioned<P>(pub Arc<P>);

impl<P: PreconditionerMethod> Method for Preconditioned<P> {
    fn set_up<T: Real>(&self, operator: &Operator, cpu: &Cpu) -> Result<Solver<T>, Error> {
        let (precondition, z) =
            (self.0.set_up(operator, cpu)?, vec![T::zero(); operator.unknowns()]);
        let added = Added { operator: operator.clone(), precondition, z };
        Ok(Iteration::conjugate(PlainSpace::new(AnyRows::new(operator)), added))
    }
}

struct Added<T> {
    operator: Operator,
    precondition: Precondition<T>,
    z: Vec<T>,
}

impl<T: Real> Preconditioner<T> for Added<T> {
    type Output = T;
    const IS_LINEAR: bool = false;

    fn apply<'a>(&'a mut self, r: &'a [T], _: f64) -> (&'a [T], f64) {
        (self.precondition)(r, &mut self.z);
        self.operator.clear_outside(&Cpu::new(), &mut self.z);
        (&self.z, dot(r, &self.z))
    }
}
