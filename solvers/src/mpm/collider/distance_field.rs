//! Any shape, as signed distances on a lattice.

use std::array::from_fn;

use super::surface::split;
use crate::Error;

/// Signed distances at the points of a lattice, which has a margin around the shape.
#[derive(Debug, Clone, PartialEq)]
pub struct DistanceField<const D: usize> {
    pub(in crate::mpm) first: [f64; D],
    pub(in crate::mpm) spacing: f64,
    pub(in crate::mpm) counts: [usize; D],
    /// With x fastest.
    pub(in crate::mpm) values: Vec<f32>,
}

impl<const D: usize> DistanceField<D> {
    /// `first` is the place of the first point. `values` has x fastest, and is negative inside.
    pub fn new(
        first: [f64; D],
        spacing: f64,
        counts: [usize; D],
        values: Vec<f32>,
    ) -> Result<Self, Error> {
        Error::check_length("a distance field", counts.iter().product(), values.len())?;
        if counts.iter().any(|&count| count < 2) || !spacing.is_normal() || spacing < 0.0 {
            let expected = "two or more points along each axis, with a positive spacing";
            return Err(Error::value(
                "a distance field",
                format!("{counts:?} by {spacing}"),
                expected,
            ));
        }
        Ok(Self { first, spacing, counts, values })
    }

    /// The length of the lattice along each axis.
    pub(super) fn size(&self) -> [f64; D] {
        self.counts.map(|count| (count - 1) as f64 * self.spacing)
    }

    /// Multilinear within the lattice. Beyond it, the distance to the lattice is added at a right
    /// angle, which never overstates the distance to the shape.
    pub(super) fn distance(&self, to: [f64; D]) -> (f64, [f64; D]) {
        let at: [f64; D] = from_fn(|a| (to[a] - self.first[a]) / self.spacing);
        let within: [f64; D] = from_fn(|a| at[a].clamp(0.0, (self.counts[a] - 1) as f64));
        let below: [usize; D] = from_fn(|a| (within[a] as usize).min(self.counts[a] - 2));
        let (mut value, mut gradient) = (0.0, [0.0; D]);
        for corner in 0..1_usize << D {
            let side = |a: usize| corner >> a & 1;
            let weights: [f64; D] =
                from_fn(|a| 1.0 - (within[a] - (below[a] + side(a)) as f64).abs());
            let own = f64::from(
                self.values[(0..D).rev().fold(0, |n, a| n * self.counts[a] + below[a] + side(a))],
            );
            value += own * weights.iter().product::<f64>();
            for (a, slope) in gradient.iter_mut().enumerate() {
                let others = (0..D).filter(|&b| b != a).map(|b| weights[b]).product::<f64>();
                *slope += own * others * (2.0 * side(a) as f64 - 1.0);
            }
        }
        let beyond = split::<D>(from_fn(|a| (at[a] - within[a]) * self.spacing)).0;
        (if beyond > 0.0 { value.hypot(beyond) } else { value }, split(gradient).1)
    }
}
