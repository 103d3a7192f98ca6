//! The path of one point among the walls. Positions and displacements (`displacement`) are in cells.

use std::array::from_fn;
use std::collections::{BTreeSet, VecDeque};

use super::{Barriers, CellIndex, FARTHEST};

/// The most cells that are searched for a free one, when an obstacle covers a point.
const SEARCHED: usize = 1024;

/// A position, as a cell and the fractional coordinates within it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct CellPosition {
    pub at: CellIndex,
    /// From 0 to 1.
    pub within: [f64; 3],
}

impl CellPosition {
    pub fn middle(at: CellIndex) -> Self {
        Self { at, within: [0.5; 3] }
    }

    pub fn coordinates(&self) -> [f64; 3] {
        from_fn(|a| self.at[a] as f64 + self.within[a])
    }
}

impl Barriers {
    /// Moves a point by `displacement` while the obstacles move. `None` if it starts or is trapped in one.
    pub(crate) fn forward(
        &self,
        from: CellPosition,
        displacement: [f64; 3],
    ) -> Option<CellPosition> {
        self.travel(from, displacement, [0, self.last()])
    }

    /// Like [`Self::forward`], but back in time from the end of the step.
    pub(crate) fn backward(
        &self,
        from: CellPosition,
        displacement: [f64; 3],
    ) -> Option<CellPosition> {
        self.travel(from, displacement, [self.last(), 0])
    }

    /// Like [`Self::forward`], but with the obstacles held where they are before they move.
    pub(crate) fn before_moving(
        &self,
        mut from: CellPosition,
        displacement: [f64; 3],
    ) -> Option<CellPosition> {
        let stage = self.last().min(1);
        (!self.is_solid(stage, from.at)).then(|| {
            self.slide(stage, &mut from, self.limited(displacement));
            from
        })
    }

    /// Whether a point that moves by `displacement` from the middle of cell `from` ends in cell `to`, with
    /// the obstacles as they are at the end of the step.
    pub(crate) fn leads_to(&self, from: CellIndex, displacement: [f64; 3], to: CellIndex) -> bool {
        let mut place = CellPosition::middle(from);
        self.slide(self.last(), &mut place, displacement);
        place.at == to
    }

    /// Moves a position `margin` away from each solid cell that it touches at the end of the step.
    pub(crate) fn keep_off_walls(&self, mut place: CellPosition, margin: f64) -> CellPosition {
        for axis in 0..self.before.shape().dimensions() {
            let beside = self.neighbour(place.at, axis, place.within[axis] > 0.5);
            if beside.is_none_or(|at| self.is_solid(self.last(), at)) {
                place.within[axis] = place.within[axis].clamp(margin, 1.0 - margin);
            }
        }
        place
    }

    fn limited(&self, displacement: [f64; 3]) -> [f64; 3] {
        let farthest = FARTHEST * self.before.shape().longest() as f64;
        displacement
            .map(|length| if length.is_nan() { 0.0 } else { length.clamp(-farthest, farthest) })
    }

    #[inline]
    fn travel(
        &self,
        mut place: CellPosition,
        displacement: [f64; 3],
        [first, last]: [usize; 2],
    ) -> Option<CellPosition> {
        let displacement = self.limited(displacement);
        if self.is_solid(first, place.at) {
            return None;
        } else if first == last {
            self.slide(first, &mut place, displacement);
            return Some(place);
        }
        // The point aims at where it would be with no walls, so that being pushed adds nothing.
        let (stages, mut stage, mut behind) = (first.abs_diff(last), first, [0.0; 3]);
        while stage != last {
            let next = if first < last { stage + 1 } else { stage - 1 };
            if first > last {
                behind = self.slide(
                    stage,
                    &mut place,
                    from_fn(|a| behind[a] + displacement[a] / stages as f64),
                );
            }
            if self.is_solid(next, place.at) {
                let pushed = self.push(&mut place, [stage, next])?;
                behind = from_fn(|a| behind[a] - pushed[a]);
            }
            if first < last {
                behind = self.slide(
                    next,
                    &mut place,
                    from_fn(|a| behind[a] + displacement[a] / stages as f64),
                );
            }
            stage = next;
        }
        Some(place)
    }

    /// Moves from cell to cell (Amanatides and Woo 1987). At a wall the normal motion stops, and
    /// the tangential motion goes on. Returns the part of `displacement` that walls blocked.
    #[inline]
    fn slide(
        &self,
        stage: usize,
        place: &mut CellPosition,
        mut displacement: [f64; 3],
    ) -> [f64; 3] {
        let mut left = [0.0; 3];
        loop {
            let (mut share, mut crossed) = (1.0, None);
            for (axis, along) in displacement.into_iter().enumerate() {
                let end = place.within[axis] + along;
                if !(0.0..=1.0).contains(&end) {
                    let until = (f64::from(end > 1.0) - place.within[axis]) / along;
                    if until <= share {
                        (share, crossed) = (until, Some(axis));
                    }
                }
            }
            place.within = from_fn(|a| (place.within[a] + share * displacement[a]).clamp(0.0, 1.0));
            let Some(axis) = crossed else { return left };
            let is_up = displacement[axis] > 0.0;
            displacement = displacement.map(|length| length * (1.0 - share));
            match self.neighbour(place.at, axis, is_up).filter(|&at| !self.is_solid(stage, at)) {
                Some(at) => (place.at, place.within[axis]) = (at, f64::from(!is_up)),
                None => left[axis] = std::mem::take(&mut displacement[axis]),
            }
        }
    }

    /// Moves a point out of a cell that turns solid between two stages: ahead of the obstacle, or
    /// else through cells that were free to the nearest that still is. Returns the displacement.
    fn push(&self, place: &mut CellPosition, [stage, next]: [usize; 2]) -> Option<[f64; 3]> {
        let moved = stage.max(next).checked_sub(2).map(|n| self.axes[n % self.axes.len()]);
        if let Some((axis, mover)) =
            moved.and_then(|axis| Some((axis, self.mover_in(next, place.at)?)))
        {
            let is_up = (mover.to[axis] > mover.from[axis]) == (next > stage);
            // The next cell may be solid at `stage`: a gap of one cell can move with its walls.
            if let Some(at) =
                self.neighbour(place.at, axis, is_up).filter(|&at| !self.is_solid(next, at))
            {
                place.at = at;
                return Some(from_fn(|a| {
                    if a != axis {
                        0.0
                    } else if is_up {
                        1.0
                    } else {
                        -1.0
                    }
                }));
            }
        }
        let (mut seen, mut queue) = (BTreeSet::new(), VecDeque::from([(place.at, [0.0; 3])]));
        while let Some((at, went)) = queue.pop_front().filter(|_| seen.len() < SEARCHED) {
            if !self.is_solid(next, at) {
                place.at = at;
                return Some(went);
            }
            for (axis, is_up) in
                (0..2 * self.before.shape().dimensions()).map(|n| (n / 2, n % 2 == 1))
            {
                let open = |&at: &CellIndex| !self.is_solid(stage, at) && seen.insert(at);
                let mut went: [f64; 3] = went;
                went[axis] += if is_up { 1.0 } else { -1.0 };
                queue.extend(self.neighbour(at, axis, is_up).filter(open).map(|at| (at, went)));
            }
        }
        None
    }
}
