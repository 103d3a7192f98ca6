//! Advection at the points whose backtrace may hit a wall. The plain and the tuned code both use it
//! for those points.

use std::array::from_fn;

use super::{Pass, Targets};
use crate::Real;
use crate::obstacles::barriers::{Barriers, CellIndex, CellPosition};

impl<T: Real> Pass<'_, T> {
    /// What to add to the largest component of a backtrace, in cells. If the sum reaches the
    /// clearance of the point's cell, the backtrace or its interpolation may touch a wall.
    pub(super) fn margin(&self) -> T {
        match self.lattice.across {
            // Walls have a velocity of their own to interpolate, so only the path is checked.
            Some(_) => T::of(0.5),
            None => T::of(if self.scheme.is_cubic { 2.0 } else { 1.0 }),
        }
    }

    /// The departure point of a face on the lattice, with its backtrace stopped at walls.
    pub(super) fn face_origin(&self, barriers: &Barriers, at: CellIndex, origin: [T; 3]) -> [T; 3] {
        let (inset, [below, above]) = (self.lattice.inset(), self.lattice.cells_beside(at));
        let within = from_fn(|a| if below == above && at[a] > above[a] { 1.0 } else { inset[a] });
        let start =
            Some(CellPosition { at: above, within }).filter(|_| !barriers.is_solid_at_first(below));
        let end = start.and_then(|start| barriers.before_moving(start, displacement(at, origin)));
        end.map_or(origin, |end| from_fn(|a| T::of(end.coordinates()[a] - inset[a])))
    }

    /// Writes a cell's values at `index`. They are interpolated linearly, among the cells that can
    /// be reached from the end of its backtrace. A solid cell gets zero.
    pub(super) fn advect_cell(
        &self,
        barriers: &Barriers,
        (at, origin): (CellIndex, [T; 3]),
        to: &mut Targets<T>,
        index: usize,
    ) {
        let targets = to.iter_mut().enumerate().filter(|own| !own.1.is_empty());
        // MacCormack's error estimate has no meaning through a wall, so keep the first pass.
        if let Some(forward) = &self.forward {
            let cell = self.lattice.cells.index(at);
            return targets.for_each(|(n, to)| to[index] = forward[n][cell]);
        }
        let Some(end) = barriers.backward(CellPosition::middle(at), displacement(at, origin))
        else {
            return targets.for_each(|(_, to)| to[index] = T::zero());
        };
        // Bit a of a corner's number says that it is the neighbour along axis a.
        let shape = self.lattice.cells;
        let (mut corners, mut reached) = ([None; 8], [(0, T::zero()); 7]);
        let (shares, mut count) = (end.within.map(|within| (within - 0.5).abs()), 0);
        let weight = |corner: usize| -> f64 {
            (0..3).map(|a| if corner >> a & 1 == 1 { shares[a] } else { 1.0 - shares[a] }).product()
        };
        let mut total = weight(0);
        corners[0] = Some(end.at);
        for corner in 1..1_usize << shape.dimensions() {
            let from = |a: usize| {
                let nearer = corners[corner & !(1 << a)].filter(|_| corner >> a & 1 == 1)?;
                barriers.neighbour(nearer, a, end.within[a] > 0.5)
            };
            corners[corner] = (0..3).find_map(from).filter(|&at| !barriers.is_solid_at_first(at));
            if let Some(at) = corners[corner] {
                reached[count] = (shape.index(at), T::of(weight(corner)));
                (total, count) = (total + weight(corner), count + 1);
            }
        }
        let gain = T::of(total.recip());
        for (n, to) in targets {
            let (from, own) = (self.from[n], self.from[n][shape.index(end.at)]);
            let changes =
                reached[..count].iter().map(|&(cell, weight)| weight * (from[cell] - own));
            to[index] = own + gain * changes.sum::<T>();
        }
    }
}

fn displacement<T: Real>(at: CellIndex, origin: [T; 3]) -> [f64; 3] {
    from_fn(|a| origin[a].wide() - at[a] as f64)
}
