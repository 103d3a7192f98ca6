//! The points at which a field is stored.

use crate::grid::{Domain, Shape, Side};

/// Cell centres, or the faces across one axis. Positions on it are in cells from its first point.
#[derive(Debug, Clone, Copy)]
pub(super) struct Lattice {
    pub cells: Shape,
    pub points: Shape,
    pub across: Option<usize>,
    sides: [[Side; 2]; 3],
}

impl Lattice {
    pub fn new(domain: &Domain, across: Option<usize>) -> Self {
        let (cells, mut sides) = (domain.shape(), [[Side::Closed; 2]; 3]);
        sides[..cells.dimensions()].copy_from_slice(domain.sides());
        let centres = Self { cells, points: cells, across: None, sides };
        across.map_or(centres, |axis| centres.faces(axis))
    }

    /// The faces across an axis of the same grid.
    pub fn faces(&self, axis: usize) -> Self {
        Self { points: self.cells.faces(axis), across: Some(axis), ..*self }
    }

    pub fn is_periodic(&self, axis: usize) -> bool {
        self.sides[axis][0] == Side::Periodic
    }

    /// The offset from the grid's corner to the first point, in cells.
    pub fn inset(&self) -> [f64; 3] {
        [0, 1, 2].map(|axis| if self.across == Some(axis) { 0.0 } else { 0.5 })
    }

    /// The index of the last point along an axis, not counting a periodic copy of the first.
    pub fn last(&self, axis: usize) -> usize {
        (if self.is_periodic(axis) { self.cells } else { self.points }).size()[axis] - 1
    }

    pub fn is_on_closed_side(&self, at: [usize; 3]) -> bool {
        self.across.is_some_and(|axis| {
            at[axis] == 0 && self.sides[axis][0] == Side::Closed
                || at[axis] == self.cells.size()[axis] && self.sides[axis][1] == Side::Closed
        })
    }

    /// The cells below and above a point: the same one, unless the point is on a face.
    #[inline(always)]
    pub fn cells_beside(&self, at: [usize; 3]) -> [[usize; 3]; 2] {
        let (mut below, mut above) = (at, at);
        if let Some(axis) = self.across {
            let last = self.cells.size()[axis] - 1;
            let [before, after] = if self.is_periodic(axis) { [last, 0] } else { [0, last] };
            below[axis] = at[axis].checked_sub(1).unwrap_or(before);
            above[axis] = if at[axis] <= last { at[axis] } else { after };
        }
        [below, above]
    }
}
