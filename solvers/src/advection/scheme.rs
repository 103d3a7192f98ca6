//! The choices of an advection scheme, and their names in the registry.

use crate::entry::{Entry, Options};
use crate::{Error, Real};

/// An advection scheme for a gas. [`Registry::advection`](crate::Registry::advection) makes one
/// from a name such as `semi-lagrangian:interpolation=cubic,order=2`. No scheme creates a new
/// extremum. The default is that of Stam 1999: one Euler step back, and linear interpolation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Advection {
    /// Monotone cubic interpolation (Fedkiw, Stam and Jensen 2001).
    #[doc(hidden)]
    pub is_cubic: bool,
    /// The step back uses the velocity at its midpoint.
    #[doc(hidden)]
    pub is_midpoint: bool,
    /// MacCormack: the result is advected back again, half of the error of that round trip is
    /// removed, and it is clamped to the values that it came from (Selle et al. 2008).
    #[doc(hidden)]
    pub is_corrected: bool,
}

const fn entry(name: &'static str, summary: &'static str, citation: &'static str) -> Entry {
    Entry::new(name, summary).citing(citation).accepting("smoke and fire").with_options(&[
        ("interpolation", "`linear` (default), or monotone `cubic`"),
        ("order", "of the step back: `1` (default) is Euler's, and `2` the midpoint rule"),
    ])
}

const SEMI_LAGRANGIAN: Advection =
    Advection { is_cubic: false, is_midpoint: false, is_corrected: false };

pub(crate) const SCHEMES: [(Entry, Advection); 2] = [
    (entry("semi-lagrangian", "Fetches each value from a step back", "Stam 1999"), SEMI_LAGRANGIAN),
    (
        entry("maccormack", "The same with its error estimated and removed", "Selle et al. 2008"),
        Advection { is_corrected: true, ..SEMI_LAGRANGIAN },
    ),
];

impl Advection {
    pub(crate) fn with_options(self, options: &Options) -> Result<Self, Error> {
        Ok(Self {
            is_cubic: options.choice("interpolation", &[("linear", false), ("cubic", true)])?,
            is_midpoint: options.choice("order", &[("1", false), ("2", true)])?,
            ..self
        })
    }

    /// The expected order of convergence, when h and Δt shrink together in a steady flow.
    pub fn order(&self) -> usize {
        1 + usize::from(self.is_corrected || self.is_cubic && self.is_midpoint)
    }
}

/// Written with comparisons, which vectorise. NaN becomes `low`.
#[inline(always)]
pub(super) fn clamp<T: Real>(value: T, low: T, high: T) -> T {
    let value = if value > low { value } else { low };
    if value < high { value } else { high }
}

/// The Hermite cubic from the second value to the third, at `t` from 0 to 1. Its slopes are central
/// differences, limited as Fritsch and Carlson (1980) require, so that it never overshoots.
#[inline(always)]
pub(super) fn monotone_cubic<T: Real>([a, b, c, d]: [T; 4], t: T) -> T {
    let (rise, steepest, zero) = (c - b, T::of(3.0) * (c - b), T::zero());
    let (low, high) = if rise < zero { (steepest, zero) } else { (zero, steepest) };
    let (start, end) =
        (clamp(T::of(0.5) * (c - a), low, high), clamp(T::of(0.5) * (d - b), low, high));
    let cubic = (start + end) - (rise + rise);
    b + t * (start + t * ((rise - start - cubic) + t * cubic))
}
