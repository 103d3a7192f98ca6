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

    /// Writes the component along `axis` in the middle of each cell.
    pub fn centre(&self, axis: usize, out: &mut [T]) {
        let (layer, count) = (self.shape.strides()[axis], self.shape.size()[axis]);
        let blocks = self.components[axis].chunks(layer * (count + 1));
        for (out, faces) in out.chunks_mut(layer * count).zip(blocks) {
            for ((out, &lower), &upper) in out.iter_mut().zip(faces).zip(&faces[layer..]) {
                *out = T::of(0.5) * (lower + upper);
            }
        }
    }

    /// The largest speed through any face. It is infinite if any is not a number.
    pub fn fastest(&self) -> f64 {
        let mut lanes = [T::zero(); 16];
        for speeds in self.components.iter().flat_map(|own| own.chunks(16)) {
            for (lane, speed) in lanes.iter_mut().zip(speeds) {
                let size = if speed.is_nan() { T::infinity() } else { speed.abs() };
                *lane = if size > *lane { size } else { *lane };
            }
        }
        lanes.into_iter().fold(T::zero(), T::max).wide()
    }

    /// Copies a velocity of the same shape, without allocating.
    pub(crate) fn assign(&mut self, other: &Self) {
        self.components.clone_from(&other.components);
    }

    /// The values on all faces, x first.
    pub fn values(&self) -> impl Iterator<Item = T> {
        self.components.iter().flatten().copied()
    }
}

/// How the fluid has moved in one step, for advection and for guesses that follow it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Motion<T> {
    /// The velocity that advected the fluid.
    pub velocity: Velocity<T>,
    /// The length of the step, in seconds.
    pub time_step: f64,
}

impl<T> Motion<T> {
    /// Motion with `velocity` for `time_step` seconds.
    pub fn new(velocity: Velocity<T>, time_step: f64) -> Self {
        Self { velocity, time_step }
    }
}
