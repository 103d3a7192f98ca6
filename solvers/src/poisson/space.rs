//! The vector operations of Krylov methods, and their plain form.

use super::rows::{AnyRows, Rows};
use crate::real::dot;
use crate::{Cpu, Real};

/// Squared norms after a step.
pub(crate) struct Norms {
    /// ‖r‖².
    pub residual: f64,
    /// ‖D x‖², for the diagonal D. Rounding x leaves a residual in proportion to its root.
    pub scaled_x: f64,
}

/// An operator, with vectors in the layout that suits it.
pub(crate) trait Space<T: Real>: Send + 'static {
    /// The number of values in a vector.
    fn len(&self) -> usize;

    /// The processor that the operations use, and the cells that they pass over.
    fn threads(&self) -> (Cpu, usize);

    /// x ← guess and r ← b − A x. Returns ‖r‖².
    fn load(&mut self, b: &[T], guess: &[T], x: &mut [T], r: &mut [T]) -> f64;

    /// Copies x back into the problem's layout.
    fn store(&self, x: &[T], solution: &mut [T]);

    /// p ← z + β p. Returns p · A p.
    fn update_direction<Z: Real>(&mut self, z: &[Z], beta: f64, p: &mut [T]) -> f64;

    /// A p of the last direction, if the space keeps it.
    fn last_product(&self) -> &[T] {
        &[]
    }

    /// x ← x + α p and r ← r − α A p.
    fn advance(&mut self, alpha: f64, p: &[T], x: &mut [T], r: &mut [T]) -> Norms;
}

/// p ← z + β p. With β = 0 it overwrites p, even a p that is not finite.
#[inline(always)]
pub(crate) fn update_direction<Z: Real, T: Real>(z: &[Z], beta: T, p: &mut [T]) {
    let pairs = p.iter_mut().zip(z);
    if beta.is_zero() {
        pairs.for_each(|(p, z)| *p = T::of(z.wide()));
    } else {
        pairs.for_each(|(p, z)| *p = T::of(z.wide()) + beta * *p);
    }
}

/// Vectors in the problem's own order.
pub(crate) struct PlainSpace<T> {
    rows: AnyRows<T>,
    /// A p.
    product: Vec<T>,
}

impl<T: Real> PlainSpace<T> {
    pub fn new(rows: AnyRows<T>) -> Self {
        Self { product: vec![T::zero(); rows.diagonal().len()], rows }
    }
}

impl<T: Real> Space<T> for PlainSpace<T> {
    fn len(&self) -> usize {
        self.product.len()
    }

    fn threads(&self) -> (Cpu, usize) {
        (Cpu::new(), self.len())
    }

    fn load(&mut self, b: &[T], guess: &[T], x: &mut [T], r: &mut [T]) -> f64 {
        x.copy_from_slice(guess);
        r.iter_mut().enumerate().for_each(|(i, r)| *r = self.rows.residual(i, b[i], x));
        dot(r, r)
    }

    fn store(&self, x: &[T], solution: &mut [T]) {
        solution.copy_from_slice(x);
    }

    fn update_direction<Z: Real>(&mut self, z: &[Z], beta: f64, p: &mut [T]) -> f64 {
        update_direction(z, T::of(beta), p);
        for (i, product) in self.product.iter_mut().enumerate() {
            *product = -self.rows.residual(i, T::zero(), p);
        }
        dot(p, &self.product)
    }

    fn last_product(&self) -> &[T] {
        &self.product
    }

    fn advance(&mut self, alpha: f64, p: &[T], x: &mut [T], r: &mut [T]) -> Norms {
        let alpha = T::of(alpha);
        x.iter_mut().zip(p).for_each(|(x, &p)| *x += alpha * p);
        r.iter_mut().zip(&self.product).for_each(|(r, &product)| *r -= alpha * product);
        let scaled_x =
            crate::real::sum_pairs(self.rows.diagonal(), x, |d, x| (d * x).wide().powi(2));
        Norms { residual: dot(r, r), scaled_x }
    }
}
