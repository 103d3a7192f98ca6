//! The weights of nodes, by their definition and as polynomials over a particle's nodes.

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
    /// Over 3 nodes: the linear spline, averaged over a particle that stays half a cell wide
    /// (Bardenhagen and Kober 2004, "The generalized interpolation material point method").
    Gimp,
}

/// Half the width of a particle under GIMP, in cells.
const GIMP_REACH: f64 = 0.25;

/// max(x, 0) averaged over a particle at x, and its slope.
#[inline(always)]
pub(super) fn gimp_ramp<T: Real>(x: T) -> [T; 2] {
    let reach = T::of(GIMP_REACH);
    let covered = num_traits::clamp(x + reach, T::zero(), reach + reach);
    let slope = covered * T::of(0.5 / GIMP_REACH);
    [T::of(0.5) * covered * slope + (x - reach).max(T::zero()), slope]
}

/// GIMP's N and its slope, at a distance from the node.
#[inline]
fn gimp<T: Real>(x: T) -> [T; 2] {
    let (one, half, reach) = (T::one(), T::of(0.5), T::of(GIMP_REACH));
    let outer = one + reach - x;
    match x {
        _ if x < reach => [one - half * (x * x + reach * reach) / reach, -x / reach],
        _ if x < one - reach => [one - x, -one],
        _ if outer > T::zero() => [(half * outer).powi(2) / reach, -half * outer / reach],
        _ => [T::zero(); 2],
    }
}

impl Spline {
    /// Each with its name.
    pub const ALL: [(&str, Self); 4] = [
        ("cubic", Self::Cubic),
        ("quadratic", Self::Quadratic),
        ("linear", Self::Linear),
        ("gimp", Self::Gimp),
    ];

    /// The nodes along an axis that can have weight.
    pub fn support(self) -> usize {
        match self {
            Self::Linear => 2,
            Self::Quadratic | Self::Gimp => 3,
            Self::Cubic => 4,
        }
    }

    /// APIC's D / h², where it is the same for every particle.
    pub(super) fn constant_inertia(self) -> Option<f64> {
        match self {
            Self::Linear | Self::Gimp => None,
            Self::Quadratic => Some(1.0 / 4.0),
            Self::Cubic => Some(1.0 / 3.0),
        }
    }

    /// APIC's D / h² for a particle x cells from a node.
    pub(super) fn inertia(self, x: f64) -> f64 {
        let term = |node: i32| {
            let away = x - x.floor() - f64::from(node);
            self.value(away) * away * away
        };
        self.constant_inertia().unwrap_or_else(|| (-1..=2).map(term).sum())
    }

    /// N(x).
    #[inline(always)]
    pub(crate) fn value<T: Real>(self, x: T) -> T {
        let (x, c) = (x.abs(), T::of);
        match self {
            Self::Linear if x < c(1.0) => c(1.0) - x,
            Self::Gimp => gimp(x)[0],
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
            Self::Gimp => sign * gimp(size)[1],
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
