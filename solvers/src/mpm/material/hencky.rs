//! St Venant-Kirchhoff elasticity in the Hencky strain ε = ln σ, which sand and metal share.

use std::array::from_fn;

use super::{Lame, exp, ln};
use crate::Real;

/// A Hencky strain, as its change of volume and its change of shape.
pub(super) struct Hencky<T, const D: usize> {
    pub trace: T,
    deviator: [T; D],
    /// ‖dev ε‖, which is never zero.
    pub shear: T,
}

impl<T: Real, const D: usize> Hencky<T, D> {
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "`map` would not be inlined")]
    pub fn of(mut strains: [T; D]) -> Self {
        let (mut trace, mut squares) = (T::zero(), T::of(1e-30));
        for a in 0..D {
            strains[a] = ln(strains[a]);
            trace += strains[a];
        }
        for a in 0..D {
            strains[a] -= trace * T::of(1.0 / D as f64);
            squares += strains[a] * strains[a];
        }
        Self { trace, deviator: strains, shear: squares.sqrt() }
    }

    /// The stretches of a strain with the same direction of shear.
    #[inline(always)]
    pub fn stretches(&self, trace: T, shear: T) -> [T; D] {
        let (mut stretches, share) = (self.deviator, shear / self.shear);
        for stretch in &mut stretches {
            *stretch = exp(trace * T::of(1.0 / D as f64) + share * *stretch);
        }
        stretches
    }

    #[inline(always)]
    pub fn stress(&self, lame: Lame) -> [T; D] {
        let mean = T::of(bulk_modulus::<D>(lame)) * self.trace;
        from_fn(|a| mean + T::of(2.0 * lame.mu) * self.deviator[a])
    }

    pub fn energy(&self, lame: Lame) -> f64 {
        lame.mu * self.shear.wide().powi(2)
            + bulk_modulus::<D>(lame) / 2.0 * self.trace.wide().powi(2)
    }
}

/// The mean stress for each unit of the strain's trace.
#[inline(always)]
pub(super) fn bulk_modulus<const D: usize>(lame: Lame) -> f64 {
    lame.lambda + 2.0 * lame.mu / D as f64
}
