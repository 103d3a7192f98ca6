//! Velocities on a staggered (marker-and-cell) grid.

use super::Shape;
use crate::{Cpu, Real};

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

    /// The same in another precision.
    pub fn converted<U: Real>(&self) -> Velocity<U> {
        let mut other = Velocity::zero(self.shape());
        for (axis, component) in other.components_mut().enumerate() {
            component
                .iter_mut()
                .zip(self.component(axis))
                .for_each(|(to, from)| *to = U::of(from.wide()));
        }
        other
    }

    pub(crate) fn components_mut(&mut self) -> impl ExactSizeIterator<Item = &mut [T]> + Send {
        self.components.iter_mut().map(Vec::as_mut_slice)
    }

    /// Writes the component along `axis` in the middle of each cell.
    pub fn centre(&self, axis: usize, out: &mut [T]) {
        self.centre_on(&Cpu::new(), axis, out);
    }

    pub(crate) fn centre_on(&self, cpu: &Cpu, axis: usize, out: &mut [T]) {
        let (layer, count) = (self.shape().strides()[axis], self.shape().size()[axis]);
        cpu.for_layers(
            out,
            [layer, count],
            #[inline(always)]
            |block, first, out| {
                let faces = &self.component(axis)[block * layer * (count + 1) + first..];
                for ((out, &lower), &upper) in out.iter_mut().zip(faces).zip(&faces[layer..]) {
                    *out = T::of(0.5) * (lower + upper);
                }
            },
        );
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
    pub(crate) fn assign(&mut self, cpu: &Cpu, other: &Self) {
        self.components
            .iter_mut()
            .zip(&other.components)
            .for_each(|(own, other)| cpu.copy(other, own));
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
