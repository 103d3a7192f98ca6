//! The background grid.

use crate::Error;

/// A box with `count` cells of size h = size / count along each axis. Node i is at origin + i h.
/// Ghost nodes, −1 and count + 1, let every particle within the bounds keep all of its mass.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Grid<const D: usize> {
    origin: [f64; D],
    size: [f64; D],
    counts: [usize; D],
}

impl<const D: usize> Grid<D> {
    /// The most cells: 2048³, or 92,681².
    pub const MAX_CELLS: u64 = 1 << 33;

    /// `D` must be 2 or 3. A size is from 1e-9 to 1e9.
    pub fn new(origin: [f64; D], size: [f64; D], counts: [usize; D]) -> Result<Self, Error> {
        const { assert!(D == 2 || D == 3, "a grid is 2D or 3D") };
        if counts.contains(&0) {
            return Err(Error::Shape { extents: counts.to_vec() });
        } else if !origin.iter().all(|x| x.abs() <= 1e12) {
            return Err(Error::value("the origin", format!("{origin:?}"), "within 1e12 of zero"));
        } else if !size.iter().all(|size| (1e-9..=1e9).contains(size)) {
            return Err(Error::value("the size", format!("{size:?}"), "from 1e-9 to 1e9"));
        }
        // A thin grid counts as 16 cells thick, because the tuned transfer stores blocks.
        let cells = counts.iter().fold(1_u64, |cells, &n| cells.saturating_mul(n.max(16) as u64));
        if cells > Self::MAX_CELLS || counts.iter().any(|&n| n > 1 << 20) {
            let limit = format!("{} cells, and {} along an axis", Self::MAX_CELLS, 1 << 20);
            return Err(Error::TooLarge { what: format!("a grid of {counts:?}"), limit });
        }
        Ok(Self { origin, size, counts })
    }

    /// The lower bounds.
    pub fn origin(&self) -> [f64; D] {
        self.origin
    }

    /// From the lower bounds to the upper.
    pub fn size(&self) -> [f64; D] {
        self.size
    }

    /// The cells along each axis.
    pub fn counts(&self) -> [usize; D] {
        self.counts
    }

    /// The cell size h along each axis.
    pub fn spacing(&self) -> [f64; D] {
        std::array::from_fn(|axis| self.size[axis] / self.counts[axis] as f64)
    }

    /// The nodes along each axis, with the ghosts.
    pub fn nodes(&self) -> [usize; D] {
        self.counts.map(|count| count + 3)
    }

    /// The nearest point within the bounds.
    pub fn clamp(&self, point: [f64; D]) -> [f64; D] {
        std::array::from_fn(|a| point[a].clamp(self.origin[a], self.origin[a] + self.size[a]))
    }

    /// Whether a point is within the bounds, up to the rounding of origin + size.
    pub fn contains(&self, point: [f64; D]) -> bool {
        let slack = |a: usize| 4.0 * f64::EPSILON * (self.origin[a].abs() + self.size[a]);
        (0..D).all(|a| (point[a] - self.clamp(point)[a]).abs() <= slack(a))
    }
}
