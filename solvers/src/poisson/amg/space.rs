//! The vector operations of conjugate gradients, on the finest network and in its order.

use std::sync::Arc;

use super::network::Network;
use crate::poisson::space::{Norms, Space, update_direction};
use crate::real::{dot, sum_pairs};
use crate::{Cpu, Real};

pub(super) struct NetworkSpace<T> {
    network: Arc<Network<T>>,
    /// The place of each of the problem's unknowns. Empty if they keep theirs.
    places: Vec<u32>,
    /// A p.
    product: Vec<T>,
}

impl<T: Real> NetworkSpace<T> {
    pub fn new(network: Arc<Network<T>>, places: Vec<u32>) -> Self {
        Self { product: vec![T::zero(); network.len()], network, places }
    }

    fn place(&self, i: usize) -> usize {
        self.places.get(i).map_or(i, |&own| own as usize)
    }
}

impl<T: Real> Space<T> for NetworkSpace<T> {
    fn len(&self) -> usize {
        self.network.len()
    }

    fn threads(&self) -> (Cpu, usize) {
        (Cpu::new(), self.len())
    }

    fn load(&mut self, b: &[T], guess: &[T], x: &mut [T], r: &mut [T]) -> f64 {
        (0..b.len()).for_each(|i| (x[self.place(i)], r[self.place(i)]) = (guess[i], b[i]));
        self.network.apply(x, &mut self.product);
        r.iter_mut().zip(&self.product).for_each(|(r, &product)| *r -= product);
        dot(r, r)
    }

    fn store(&self, x: &[T], solution: &mut [T]) {
        solution.iter_mut().enumerate().for_each(|(i, own)| *own = x[self.place(i)]);
    }

    fn update_direction<Z: Real>(&mut self, z: &[Z], beta: f64, p: &mut [T]) -> f64 {
        update_direction(z, T::of(beta), p);
        self.network.apply(p, &mut self.product)
    }

    fn last_product(&self) -> &[T] {
        &self.product
    }

    fn advance(&mut self, alpha: f64, p: &[T], x: &mut [T], r: &mut [T]) -> Norms {
        let (alpha, mut norms) = (T::of(alpha), Norms { residual: 0.0, scaled_x: 0.0 });
        // In pieces, so that each is still in the cache for its norm.
        for (piece, (x, r)) in x.chunks_mut(1024).zip(r.chunks_mut(1024)).enumerate() {
            let [p, product, gains] =
                [p, &self.product, &self.network.gains].map(|own| &own[1024 * piece..][..x.len()]);
            x.iter_mut().zip(p).for_each(|(x, &p)| *x += alpha * p);
            r.iter_mut().zip(product).for_each(|(r, &product)| *r -= alpha * product);
            norms.residual += dot(r, r);
            norms.scaled_x +=
                sum_pairs(
                    x,
                    gains,
                    |x, gain| if gain.is_zero() { 0.0 } else { (x / gain).wide().powi(2) },
                );
        }
        norms
    }
}
