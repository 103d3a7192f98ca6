//! Velocities on a staggered (marker-and-cell) grid.

use super::Shape;
use crate::Real;

/// One component for each axis, stored on the faces across that axis ([`Shape::faces`]), in
/// cells per second.
#[derive(Debug, Clone, PartialEq)]
pub struct Velocity<T> {
    shape: Shape,
    components: Vec<Vec<T>>,
}

impl<T: Real> Velocity<T> {
    /// Fluid at rest.
    pub fn zero(shape: Shape) -> Self {
        let components =
            (0..shape.dimensions()).map(|axis| vec![T::zero(); shape.faces(axis).cells()]);
        Self { shape, components: components.collect() }
    }

    /// The cells that the faces belong to.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The component along `axis`.
    pub fn component(&self, axis: usize) -> &[T] {
        &self.components[axis]
    }

    /// The component along `axis`, to change.
    pub fn component_mut(&mut self, axis: usize) -> &mut [T] {
        &mut self.components[axis]
    }

    /// The values on all faces, x first.
    pub fn values(&self) -> impl Iterator<Item = T> {
        self.components.iter().flatten().copied()
    }
}
