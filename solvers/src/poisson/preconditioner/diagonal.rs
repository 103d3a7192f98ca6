//! The diagonal, or Jacobi, preconditioner.

use std::sync::Arc;

use super::Preconditioner;
use crate::Real;
use crate::poisson::rows::Rows;
use crate::poisson::tuned::{Buffer, Gains, Stencil, TunedSpace};
use crate::real::dot;

/// M = the diagonal of A.
pub(crate) struct Diagonal<T> {
    inverse: Vec<T>,
    z: Vec<T>,
}

impl<T: Real> Diagonal<T> {
    pub fn new(rows: &impl Rows<T>) -> Self {
        let inverse: Vec<T> =
            rows.diagonal().iter().map(|&d| if d.is_zero() { d } else { d.recip() }).collect();
        Self { z: inverse.clone(), inverse }
    }
}

impl<T: Real> Preconditioner<T> for Diagonal<T> {
    type Output = T;

    fn apply<'a>(&'a mut self, r: &'a [T], _: f64) -> (&'a [T], f64) {
        self.z
            .iter_mut()
            .zip(&self.inverse)
            .zip(r)
            .for_each(|((z, &inverse), &r)| *z = inverse * r);
        (&self.z, dot(r, &self.z))
    }
}

/// [`Diagonal`] in the layout of a stencil.
pub(crate) struct TunedDiagonal<T> {
    space: TunedSpace<T>,
    inverse: Gains<T>,
    z: Buffer<T>,
}

impl<T: Real> TunedDiagonal<T> {
    pub fn new(stencil: Arc<Stencil<T>>) -> Self {
        Self {
            inverse: stencil.gains(T::recip),
            z: stencil.zeros(),
            space: TunedSpace::new(stencil),
        }
    }
}

impl<T: Real> Preconditioner<T> for TunedDiagonal<T> {
    type Output = T;

    fn apply<'a>(&'a mut self, r: &'a [T], _: f64) -> (&'a [T], f64) {
        let rho = self.space.scale(&self.inverse, r, &mut self.z);
        (&self.z, rho)
    }
}
