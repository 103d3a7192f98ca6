//! Still box colliders that are too thin for the grid.
//!
//! A particle reaches nodes beyond such a box, or none inside it, so the normal of the nearest
//! surface would let it through. Instead, each line of nodes across the box takes its normal from
//! the side that has particles.

use std::array::from_fn;

use crate::Real;
use crate::mpm::matrix::padded;
use crate::mpm::{Collider, Grid, Surface};

/// A box is thin below this many cells.
const THIN: f64 = 3.0;
/// How far the widest spline reaches, in cells.
const SUPPORT: f64 = 2.0;

const BELOW: u8 = 1;
const ABOVE: u8 = 2;

/// One thin box collider. Lengths are in cells, from the grid's origin.
#[derive(Debug, Clone, Copy)]
#[doc(hidden)]
pub struct WallLines {
    /// The axis along which the box is thin.
    pub axis: usize,
    pub centre: [f64; 3],
    pub half: [f64; 3],
    /// The first line of nodes through it along each axis, and how many there are.
    pub first: [isize; 3],
    pub counts: [usize; 3],
}

pub(super) struct ThinWall<const D: usize> {
    lines: WallLines,
    /// For each line, the sides that have particles near it.
    sides: Vec<u8>,
}

impl WallLines {
    /// `None` unless the collider is a thin box that neither moves nor is turned.
    pub(in crate::mpm) fn new<const D: usize>(
        collider: &Collider<D>,
        grid: &Grid<D>,
    ) -> Option<Self> {
        let (Surface::Box { centre, size }, true) = (&collider.surface, collider.is_aligned())
        else {
            return None;
        };
        let h = grid.spacing();
        let centre: [f64; D] = from_fn(|a| (centre[a] - grid.origin()[a]) / h[a]);
        let half: [f64; D] = from_fn(|a| size[a] / h[a] / 2.0);
        let axis = (0..D)
            .min_by(|&a, &b| half[a].total_cmp(&half[b]))
            .filter(|&a| half[a] < THIN / 2.0)?;
        // Where the collider meets a side of the grid, it includes the ghost nodes.
        let ends = [-1.0, 1.0].map(|sign: f64| -> [isize; D] {
            from_fn(|a| match (centre[a] + sign * (half[a] + 1e-6), grid.counts()[a] as f64) {
                (end, _) if end <= 0.0 && sign < 0.0 => -1,
                (end, count) if end >= count && sign > 0.0 => count as isize + 1,
                (end, count) => (sign * (sign * end.clamp(-2.0, count + 2.0)).floor()) as isize,
            })
        });
        let counts = from_fn(|a| {
            if a == axis || a == D { 1 } else { (ends[1][a] - ends[0][a] + 1).max(0) as usize }
        });
        let first = from_fn(|a| ends[0].get(a).copied().unwrap_or(0));
        Some(Self { axis, centre: padded(centre), half: padded(half), first, counts })
    }
}

impl<const D: usize> ThinWall<D> {
    pub fn new<T: Real>(
        collider: &Collider<D>,
        grid: &Grid<D>,
        positions: &[[T; D]],
    ) -> Option<Self> {
        let (lines @ WallLines { axis, centre, half, .. }, h) =
            (WallLines::new(collider, grid)?, grid.spacing());
        let mut wall = Self { lines, sides: vec![0; lines.counts.iter().product()] };
        for position in positions {
            let offset = position[axis].wide() / h[axis] - centre[axis];
            if offset.abs() > half[axis] + 2.0 * SUPPORT {
                continue;
            }
            let at: [f64; D] = from_fn(|a| position[a].wide() / h[a]);
            if (0..D).all(|a| a == axis || (at[a] - centre[a]).abs() <= half[a]) {
                wall.mark(at, if offset < 0.0 { BELOW } else { ABOVE });
            }
        }
        Some(wall)
    }

    /// Marks the three lines along each axis that are nearest to a particle.
    fn mark(&mut self, at: [f64; D], side: u8) {
        for number in 0..3_isize.pow(D as u32) {
            let step = |a: usize| number / 3_isize.pow(a as u32) % 3 - 1;
            let line = (step(self.lines.axis) == 0)
                .then(|| self.line(from_fn(|a| (at[a] + 0.5) as isize + step(a))));
            line.flatten().into_iter().for_each(|line| self.sides[line] |= side);
        }
    }

    fn line(&self, node: [isize; D]) -> Option<usize> {
        (0..D).filter(|&a| a != self.lines.axis).try_fold(0, |line, a| {
            let along = usize::try_from(node[a] - self.lines.first[a])
                .ok()
                .filter(|&n| n < self.lines.counts[a])?;
            Some(line * self.lines.counts[a] + along)
        })
    }

    /// The normals that a node collides with, or `None` where the nearest surface decides.
    pub fn normals(&self, node: [isize; D]) -> Option<impl Iterator<Item = [f64; D]>> {
        let sides = self.line(node).map(|line| self.sides[line]).filter(|&sides| sides != 0)?;
        let WallLines { axis, centre, half, .. } = self.lines;
        let (offset, half) = (node[axis] as f64 - centre[axis], half[axis]);
        // With particles on one side, the nodes on the other count as inside. With particles on
        // both, the nodes in the middle block motion from both sides.
        let [front, back] = match sides {
            BELOW | ABOVE => [half, half + SUPPORT],
            _ => [half.max(0.5); 2],
        };
        let stops = move |&(side, sign): &(u8, f64)| {
            sides & side != 0 && (-back - 1e-6..=front + 1e-6).contains(&(sign * offset))
        };
        let normal = move |(_, sign)| from_fn(|a| if a == axis { sign } else { 0.0 });
        Some([(BELOW, -1.0), (ABOVE, 1.0)].into_iter().filter(stops).map(normal))
    }
}
