//! B-splines, by their definition and as polynomials over a particle's nodes.

use crate::Real;

/// The weight N(x) of a node x cells from a particle (Steffen, Kirby and Berzins 2008).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spline {
    /// Over 2 nodes. Its gradient jumps between cells, so a solid on it can blow up.
    Linear,
    /// Over 3 nodes.
    Quadratic,
    /// Over 4 nodes.
    Cubic,
}

impl Spline {
    /// Each with its name.
    pub const ALL: [(&str, Self); 3] =
        [("cubic", Self::Cubic), ("quadratic", Self::Quadratic), ("linear", Self::Linear)];

    /// The nodes along an axis that can have weight.
    pub(crate) fn support(self) -> usize {
        match self {
            Self::Linear => 2,
            Self::Quadratic => 3,
            Self::Cubic => 4,
        }
    }

    /// APIC's D / h², where it is the same for every particle.
    pub(super) fn inertia(self) -> Option<f64> {
        match self {
            Self::Linear => None,
            Self::Quadratic => Some(1.0 / 4.0),
            Self::Cubic => Some(1.0 / 3.0),
        }
    }

    /// N(x).
    #[inline]
    pub(crate) fn value<T: Real>(self, x: T) -> T {
        let (x, c) = (x.abs(), T::of);
        match self {
            Self::Linear if x < c(1.0) => c(1.0) - x,
            Self::Quadratic if x < c(0.5) => c(0.75) - x * x,
            Self::Quadratic if x < c(1.5) => c(0.5) * (c(1.5) - x).powi(2),
            Self::Cubic if x < c(1.0) => c(0.5) * x.powi(3) - x * x + c(2.0 / 3.0),
            Self::Cubic if x < c(2.0) => (c(2.0) - x).powi(3) * c(1.0 / 6.0),
            _ => T::zero(),
        }
    }

    /// N′(x), for a node `beyond` nodes past the first of the particle's cell. That settles the
    /// linear spline's slope for a particle on a face.
    #[inline]
    pub(super) fn slope<T: Real>(self, x: T, beyond: isize) -> T {
        let (size, sign, c) = (x.abs(), x.signum(), T::of);
        match self {
            Self::Linear if beyond == 0 => c(-1.0),
            Self::Linear if beyond == 1 => c(1.0),
            Self::Quadratic if size < c(0.5) => c(-2.0) * x,
            Self::Quadratic if size < c(1.5) => sign * (size - c(1.5)),
            Self::Cubic if size < c(1.0) => x * (c(1.5) * size - c(2.0)),
            Self::Cubic if size < c(2.0) => c(-0.5) * sign * (c(2.0) - size).powi(2),
            _ => T::zero(),
        }
    }
}

/// For the spline with a support of `S`, the coefficients of 1, t, t² and t³ in the weight of each
/// node, where t runs from 0 to 1 while the first node stays the same.
#[inline(always)]
pub(super) const fn polynomials<const S: usize>() -> [[f64; 4]; 4] {
    const SIXTH: f64 = 1.0 / 6.0;
    match S {
        2 => [[1.0, 0.0, 0.0, 0.0], [-1.0, 1.0, 0.0, 0.0], [0.0; 4], [0.0; 4]],
        3 => [[0.5, 0.5, 0.0, 0.0], [-1.0, 1.0, 0.0, 0.0], [0.5, -1.0, 0.5, 0.0], [0.0; 4]],
        _ => [
            [SIXTH, 4.0 * SIXTH, SIXTH, 0.0],
            [-0.5, 0.0, 0.5, 0.0],
            [0.5, -1.0, 0.5, 0.0],
            [-SIXTH, 0.5, -0.5, SIXTH],
        ],
    }
}
