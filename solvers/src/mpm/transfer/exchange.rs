//! The two operations that every scheme is made of: a scatter to the nodes and a gather from them.

use crate::Real;
use crate::mpm::Particles;
use crate::mpm::matrix::Matrix;

/// A vector in the first `D` entries, and a mass in the last.
pub(in crate::mpm) type Node<T> = [T; 4];
pub(in crate::mpm) const MASS: usize = 3;

/// Which vector u, between a particle p and a node i, a particle's matrix multiplies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::mpm) enum Basis {
    /// w_ip (x_i − x_p).
    Moment,
    /// w_ip D⁻¹ (x_i − x_p), for the D of APIC.
    Affine,

    /// ∇w_ip.
    Gradient,
}

/// What a particle adds to a node: w × `node` + `matrix` × u.
#[derive(Clone, Copy)]
pub(in crate::mpm) struct Load<T, const D: usize> {
    pub node: Node<T>,
    pub matrix: Matrix<T, D>,
}

/// Writes the loads of the particles with some indices, of which there are at most [`BATCH`].
pub(in crate::mpm) type Loads<'a, T, const D: usize> =
    &'a (dyn Fn(&[u32], &mut [Load<T, D>]) + Sync);

impl<T: Real, const D: usize> Load<T, D> {
    pub fn zero() -> Self {
        Self { node: [T::zero(); 4], matrix: [[T::zero(); D]; D] }
    }
}

/// What a gather gives a particle: Σ w node, and Σ node uᵀ if it was asked for.
#[derive(Debug, Clone, Copy)]
pub(in crate::mpm) struct Sample<T, const D: usize> {
    pub value: Node<T>,
    pub matrix: Matrix<T, D>,
}

/// Callers gather this many samples at a time.
pub(in crate::mpm) const BATCH: usize = 128;

impl<T: Real, const D: usize> Sample<T, D> {
    pub fn batch() -> [Self; BATCH] {
        [Self { value: [T::zero(); 4], matrix: [[T::zero(); D]; D] }; BATCH]
    }
}

/// A plain or tuned scatter and gather. A *field* has a [`Node`] for each node that it stores.
pub(in crate::mpm) trait Exchange<T: Real, const D: usize>: Send + Sync {
    /// Prepares for the particles where they are now. It may reorder them.
    fn locate(&mut self, particles: &mut Particles<T, D>);

    /// The length of a field.
    fn nodes(&self) -> usize;

    /// The index of a field's node along each axis, from −1. It may lie beyond the last ghost.
    fn node(&self, number: usize) -> [isize; D];

    /// The numbers of the nodes at some offsets from one, where the field has them. No offset is more than 1.
    fn neighbours(&self, number: usize, offsets: &[[isize; D]], out: &mut [Option<usize>]);

    /// Adds the loads of located particles to `field`. With no basis, their matrices are left out.
    fn scatter(
        &mut self,
        positions: &[[T; D]],
        loads: Loads<T, D>,
        basis: Option<Basis>,
        field: &mut [Node<T>],
    );

    /// Makes `field` the one that gathers read.
    fn set_gather_field(&mut self, field: &[Node<T>]);

    /// Interpolates the exposed field at the positions of up to [`BATCH`] located particles.
    fn gather(&self, positions: &[[T; D]], basis: Option<Basis>, out: &mut [Sample<T, D>]);
}
