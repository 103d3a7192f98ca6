//! The number of cells along each axis.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// The extents of a 2D or 3D grid. A 2D grid is one cell deep, and has no z faces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    size: [usize; 3],
    dimensions: usize,
}

impl Shape {
    /// The most cells in a grid: 16384² or 645³. A row counts as at least 16 cells, because the
    /// tuned solvers pad it to that.
    pub const MAX_CELLS: usize = 1 << 28;

    /// A grid of `[width, height]` or `[width, height, depth]` cells.
    pub fn new(extents: &[usize]) -> Result<Self, Error> {
        if !(2..=3).contains(&extents.len()) || extents.contains(&0) {
            return Err(Error::Shape { extents: extents.to_vec() });
        }
        let size = [extents[0], extents[1], extents.get(2).copied().unwrap_or(1)];
        let shape = Self { size, dimensions: extents.len() };
        if size[0].max(16).saturating_mul(size[1]).saturating_mul(size[2]) > Self::MAX_CELLS {
            let padding = if size[0] < 16 { ", where a row counts as at least 16" } else { "" };
            let limit = format!("{} cells{padding}", Self::MAX_CELLS);
            return Err(Error::TooLarge { what: format!("a grid of {shape}"), limit });
        }
        Ok(shape)
    }

    /// 2 or 3.
    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// The cells along each axis that the grid has.
    pub fn extents(&self) -> &[usize] {
        &self.size[..self.dimensions]
    }

    /// The cells along x, y and z.
    pub fn size(&self) -> [usize; 3] {
        self.size
    }

    /// The number of cells.
    pub fn cells(&self) -> usize {
        self.size.iter().product()
    }

    /// The cells along the longest axis.
    pub fn longest(&self) -> usize {
        self.size.into_iter().fold(1, usize::max)
    }

    /// The position in an array of the cell at `[x, y, z]`.
    #[inline]
    pub fn index(&self, at: [usize; 3]) -> usize {
        (at[2] * self.size[1] + at[1]) * self.size[0] + at[0]
    }

    /// The `[x, y, z]` of the cell at a position in an array.
    #[inline]
    pub fn position(&self, index: usize) -> [usize; 3] {
        // Every index fits, and division in 32 bits is several times as fast on some processors.
        let [index, nx, ny] = [index, self.size[0], self.size[1]].map(|n| n as u32);
        [index % nx, index / nx % ny, index / nx / ny].map(|n| n as usize)
    }

    /// The `[x, y, z]` of every cell, in array order.
    pub fn positions(&self) -> impl Iterator<Item = [usize; 3]> + use<> {
        let [nx, ny, nz] = self.size;
        (0..nz).flat_map(move |k| (0..ny).flat_map(move |j| (0..nx).map(move |i| [i, j, k])))
    }

    /// The shape of the faces across `axis`: one more along that axis. Face n is below cell n.
    pub fn faces(&self, axis: usize) -> Self {
        let mut size = self.size;
        size[axis] += 1;
        Self { size, ..*self }
    }

    /// The distance in an array between neighbours along each axis.
    pub(crate) fn strides(&self) -> [usize; 3] {
        [1, self.size[0], self.size[0] * self.size[1]]
    }

    /// The number of lines of cells along x.
    pub(crate) fn rows(&self) -> usize {
        self.size[1] * self.size[2]
    }

    /// The cells along the last axis, which is the number of *slabs*: rows in 2D, planes in 3D.
    pub(crate) fn slabs(&self) -> usize {
        self.size[self.dimensions - 1]
    }

    /// This grid with the axes halved whose `shift` is 1, rounding up.
    pub(crate) fn coarsened(&self, shift: [usize; 3]) -> Self {
        Self { size: std::array::from_fn(|a| self.size[a].div_ceil(1 << shift[a])), ..*self }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let extents: Vec<String> = self.extents().iter().map(usize::to_string).collect();
        out.write_str(&extents.join("x"))
    }
}

impl FromStr for Shape {
    type Err = Error;

    /// Reads `64x48`, `32x32x32`, or `64` for a square.
    fn from_str(text: &str) -> Result<Self, Error> {
        let extents: Result<Vec<usize>, _> =
            text.split(['x', 'X', '×']).map(|n| n.trim().parse()).collect();
        match extents.as_deref() {
            Ok(&[side]) => Self::new(&[side, side]),
            Ok(extents) => Self::new(extents),
            Err(_) => {
                Err(Error::value("the grid", format!("`{text}`"), "like 64, 64x48 or 32x32x32"))
            }
        }
    }
}
