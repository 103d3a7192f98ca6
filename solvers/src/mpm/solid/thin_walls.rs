//! Box colliders that are too thin for the grid.
//!
//! A particle reaches nodes beyond such a box, or none inside it, so the normal of the nearest
//! surface would let it through. Instead, each line of nodes across the box takes its normal from
//! the side that has particles.

use std::array::from_fn;

use crate::Real;
use crate::mpm::{Grid, Surface};

/// A box is thin below this many cells.
const THIN: f64 = 3.0;
/// How far the widest spline reaches, in cells.
const SUPPORT: f64 = 2.0;

const BELOW: u8 = 1;
const ABOVE: u8 = 2;

/// One thin box collider. Lengths are in cells, from the grid's origin.
pub(super) struct ThinWall<const D: usize> {
    /// The axis along which the box is thin.
    axis: usize,
    middle: f64,
    half_thickness: f64,
    /// The first line of nodes through it along each axis, and how many there are.
    first: [isize; D],
    counts: [usize; D],
    /// For each line, the sides that have particles near it.
    sides: Vec<u8>,
}

impl<const D: usize> ThinWall<D> {
    /// `None` unless the surface is a thin box.
    pub fn new<T: Real>(
        surface: &Surface<D>,
        grid: &Grid<D>,
        positions: &[[T; D]],
    ) -> Option<Self> {
        let (Surface::Box { centre, size }, h) = (surface, grid.spacing()) else { return None };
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
        let counts =
            from_fn(|a| if a == axis { 1 } else { (ends[1][a] - ends[0][a] + 1).max(0) as usize });
        let sides = vec![0; counts.iter().product()];
        let mut wall = Self {
            axis,
            middle: centre[axis],
            half_thickness: half[axis],
            first: ends[0],
            counts,
            sides,
        };
        for position in positions {
            let offset = position[axis].wide() / h[axis] - wall.middle;
            if offset.abs() > wall.half_thickness + 2.0 * SUPPORT {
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
            let line = (step(self.axis) == 0)
                .then(|| self.line(from_fn(|a| (at[a] + 0.5) as isize + step(a))));
            line.flatten().into_iter().for_each(|line| self.sides[line] |= side);
        }
    }

    fn line(&self, node: [isize; D]) -> Option<usize> {
        (0..D).filter(|&a| a != self.axis).try_fold(0, |line, a| {
            let along =
                usize::try_from(node[a] - self.first[a]).ok().filter(|&n| n < self.counts[a])?;
            Some(line * self.counts[a] + along)
        })
    }

    /// The normals that a node collides with, or `None` where the nearest surface decides.
    pub fn normals(&self, node: [isize; D]) -> Option<impl Iterator<Item = [f64; D]>> {
        let sides = self.line(node).map(|line| self.sides[line]).filter(|&sides| sides != 0)?;
        let (axis, offset, half) =
            (self.axis, node[self.axis] as f64 - self.middle, self.half_thickness);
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
