//! Solid bodies in the flow.

use std::sync::Arc;

use super::CutCells;
use crate::Cpu;
use crate::grid::Domain;

/// The region that an obstacle fills, in box units. What lies beyond a periodic side comes back in
/// at the other. However thin it is, it is at least one cell thick, so that a wall still seals on a
/// coarse grid.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are the usual ones of each shape")]
pub enum Body {
    /// A disc in 2D.
    Ball { centre: [f64; 3], radius: f64 },
    /// Infinitely long, along z.
    Cylinder { centre: [f64; 3], radius: f64 },
    /// Aligned with the axes. A rectangle in 2D.
    Block { centre: [f64; 3], size: [f64; 3] },
    /// One flag for each cell of the grid, in C order.
    Cells(Arc<[bool]>),
    /// Any shape, with weights on the faces that it cuts.
    #[doc(hidden)]
    Cut { centre: [f64; 3], cells: Arc<CutCells> },
}

/// A body, and the velocity with which it pushes the fluid.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Obstacle {
    /// Where it is now.
    pub body: Body,
    /// In box units a second.
    pub velocity: [f64; 3],
}

impl Obstacle {
    /// An obstacle with a velocity, which may be zero.
    pub fn new(body: Body, velocity: [f64; 3]) -> Self {
        Self { body, velocity }
    }
}

impl Body {
    /// Whether it puts weights on faces.
    pub(crate) fn cuts_faces(&self) -> bool {
        matches!(self, Self::Cut { cells, .. } if cells.cuts_faces())
    }

    pub(crate) fn centre(&self) -> Option<[f64; 3]> {
        match *self {
            Self::Ball { centre, .. }
            | Self::Cylinder { centre, .. }
            | Self::Block { centre, .. }
            | Self::Cut { centre, .. } => Some(centre),
            Self::Cells(_) => None,
        }
    }

    /// The same body around another centre.
    pub(crate) fn centred(&self, centre: [f64; 3]) -> Self {
        match *self {
            Self::Ball { radius, .. } => Self::Ball { centre, radius },
            Self::Cylinder { radius, .. } => Self::Cylinder { centre, radius },
            Self::Block { size, .. } => Self::Block { centre, size },
            Self::Cut { ref cells, .. } => Self::Cut { centre, cells: cells.clone() },
            Self::Cells(_) => self.clone(),
        }
    }

    /// The offset along an axis from the body's centre to cell `n`: the shortest, if periodic.
    fn offset(&self, domain: &Domain, axis: usize, n: usize) -> f64 {
        let (h, count) =
            (1.0 / domain.shape().longest() as f64, domain.shape().size()[axis] as f64);
        let offset = (n as f64 + 0.5) * h - self.centre().map_or(0.0, |centre| centre[axis]);
        match domain.is_periodic(axis) {
            true => offset - count * h * (offset / (count * h) - 1e-9).round(),
            false => offset,
        }
    }

    /// Whether a cell at this offset along an axis is within a block of that `size`.
    fn is_within(offset: f64, size: f64, h: f64) -> bool {
        let half = size.max(h * (1.0 + 1e-9)) / 2.0;
        (-half..half).contains(&(offset - 1e-6 * h))
    }

    /// Whether it fills the cell at `[x, y, z]`.
    pub(crate) fn fills(&self, domain: &Domain, at: [usize; 3]) -> bool {
        let shape = domain.shape();
        let (h, offset) = (1.0 / shape.longest() as f64, |a: usize| self.offset(domain, a, at[a]));
        let is_round = |axes: usize, radius: f64| {
            (0..axes).map(|a| offset(a).powi(2)).sum::<f64>() <= radius * radius
                || radius > 0.0 && (0..axes).all(|a| Self::is_within(offset(a), 0.0, h))
        };
        match self {
            Self::Ball { radius, .. } => is_round(shape.dimensions(), *radius),
            Self::Cylinder { radius, .. } => is_round(2, *radius),
            Self::Block { size, .. } => {
                (0..shape.dimensions()).all(|a| Self::is_within(offset(a), size[a], h))
            }
            Self::Cells(cells) => cells.get(shape.index(at)) == Some(&true),
            Self::Cut { centre, cells } => cells.fills(domain, *centre, at),
        }
    }

    /// For each axis, the ascending indices of the cells that the body may fill.
    fn reach(&self, domain: &Domain) -> [Vec<usize>; 3] {
        let reach = match self {
            Self::Ball { radius, .. } => [*radius; 3],
            Self::Cylinder { radius, .. } => [*radius, *radius, f64::INFINITY],
            Self::Block { size, .. } => size.map(|size| size / 2.0),
            Self::Cells(_) | Self::Cut { .. } => [f64::INFINITY; 3],
        };
        let shape = domain.shape();
        [0, 1, 2].map(|axis| {
            let reach = reach[axis].abs() + 1.0 / shape.longest() as f64;
            let is_near = |&n: &usize| match self {
                Self::Cut { centre, cells } => {
                    cells.own_indices(domain, *centre, [axis, n]).next().is_some()
                }
                _ => axis >= shape.dimensions() || self.offset(domain, axis, n).abs() <= reach,
            };
            Vec::from_iter((0..shape.size()[axis]).filter(is_near))
        })
    }

    /// The array index of each cell that the body fills, ascending.
    pub(crate) fn cells(&self, cpu: &Cpu, domain: &Domain) -> impl Iterator<Item = usize> + use<> {
        let (shape, [xs, ys, zs]) = (domain.shape(), self.reach(domain));
        let rows = ys.len() * zs.len();
        let parts = cpu.map_parts([rows, rows * xs.len()], &|rows| {
            let mut cells = Vec::new();
            for (j, k) in rows.map(|row| (ys[row % ys.len()], zs[row / ys.len()])) {
                let filled = xs.iter().map(|&i| [i, j, k]).filter(|&at| self.fills(domain, at));
                cells.extend(filled.map(|at| shape.index(at) as u32));
            }
            cells
        });
        parts.into_iter().flatten().map(|cell| cell as usize)
    }
}
