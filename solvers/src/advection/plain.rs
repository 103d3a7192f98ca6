//! Advection one point at a time: the reference.

use std::array::from_fn;

use super::scheme::{clamp, monotone_cubic};
use super::{Lattice, Pass, Targets};
use crate::Real;
use crate::grid::Velocity;

pub(super) fn run<T: Real>(pass: &Pass<T>, mut to: Targets<T>) {
    let (lattice, time_step) = (&pass.lattice, T::of(pass.motion.time_step));
    for (point, at) in lattice.points.positions().enumerate() {
        let is_kept = lattice.is_on_closed_side(at);
        let mut behind = trace(pass, at, time_step);
        let mut ahead = pass.forward.map(|_| trace(pass, at, -time_step));
        if let Some(barriers) = pass.barriers {
            let cells =
                lattice.cells_beside(at).map(|at| barriers.clearance()[lattice.cells.index(at)]);
            let room = T::of(cells[0].min(cells[1]).into()) - pass.margin();
            let is_clear =
                |origin: [T; 3]| (0..3).all(|a| (origin[a] - T::of(at[a] as f64)).abs() < room);
            let stop = |origin| {
                if is_clear(origin) { origin } else { pass.face_origin(barriers, at, origin) }
            };
            if lattice.across.is_some() {
                (behind, ahead) = (stop(behind), ahead.map(stop));
            } else if !(is_clear(behind) && ahead.is_none_or(is_clear)) {
                pass.advect_cell(barriers, (at, behind), &mut to, point);
                continue;
            }
        }
        let (behind, ahead) =
            (Origin::new(lattice, behind), ahead.map(|own| Origin::new(lattice, own)));
        let sample = |origin: &Origin<T>, field: &[T]| match pass.scheme.is_cubic {
            true => origin.cubic(field),
            false => origin.linear(field),
        };
        for (n, from) in pass.from.iter().enumerate().filter(|own| !own.1.is_empty()) {
            to[n][point] = match pass.forward.as_ref().zip(ahead.as_ref()) {
                _ if is_kept => from[point],
                None => sample(&behind, from),
                Some((forward, ahead)) => {
                    let error = T::of(0.5) * (sample(ahead, forward[n]) - from[point]);
                    let [low, high] = behind.range(from);
                    clamp(forward[n][point] - error, low, high)
                }
            };
        }
    }
}

pub(super) fn move_points<T: Real>(
    lattice: &Lattice,
    velocity: &Velocity<T>,
    (step, steps): (T, usize),
    points: &mut [T],
) {
    for point in points.chunks_mut(lattice.cells.dimensions()) {
        for _ in 0..steps {
            let start: [T; 3] = from_fn(|a| point.get(a).copied().unwrap_or(T::zero()));
            let first = velocity_at(lattice, velocity, start, [0.0; 3]);
            let middle = from_fn(|a| start[a] + T::of(0.5) * step * first[a]);
            let speeds = velocity_at(lattice, velocity, middle, [0.0; 3]);
            point.iter_mut().zip(speeds).for_each(|(x, speed)| *x += step * speed);
        }
    }
}

/// The departure point: where the fluid at point `at` was `time_step` ago.
#[inline(always)]
fn trace<T: Real>(pass: &Pass<T>, at: [usize; 3], time_step: T) -> [T; 3] {
    let (lattice, velocity, mut speeds) = (&pass.lattice, &pass.motion.velocity, [T::zero(); 3]);
    for (axis, own) in speeds.iter_mut().enumerate().take(lattice.cells.dimensions()) {
        *own = speed(lattice, velocity, axis, at);
    }
    let back = |time: T, speeds: [T; 3]| from_fn(|a| T::of(at[a] as f64) - time * speeds[a]);
    if pass.scheme.is_midpoint {
        let middle = back(T::of(0.5) * time_step, speeds);
        speeds = velocity_at(lattice, velocity, middle, lattice.inset());
    }
    back(time_step, speeds)
}

/// The velocity along `axis` at a point.
#[inline(always)]
fn speed<T: Real>(lattice: &Lattice, velocity: &Velocity<T>, axis: usize, at: [usize; 3]) -> T {
    let (faces, values) = (lattice.cells.faces(axis), velocity.component(axis));
    if lattice.across == Some(axis) {
        return values[faces.index(at)];
    }
    let both_faces =
        |cell| values[faces.index(cell)] + values[faces.index(cell) + faces.strides()[axis]];
    let [below, above] = lattice.cells_beside(at);
    T::of(0.25) * (both_faces(below) + both_faces(above))
}

/// The velocity at `place`, whose coordinates start `inset` cells from the grid's corner.
#[inline(never)]
fn velocity_at<T: Real>(
    lattice: &Lattice,
    velocity: &Velocity<T>,
    place: [T; 3],
    inset: [f64; 3],
) -> [T; 3] {
    let mut speeds = [T::zero(); 3];
    for (axis, speed) in speeds.iter_mut().enumerate().take(lattice.cells.dimensions()) {
        let faces = lattice.faces(axis);
        let place = from_fn(|a| place[a] + T::of(inset[a] - faces.inset()[a]));
        *speed = Origin::new(&faces, place).linear(velocity.component(axis));
    }
    speeds
}

/// The interpolation stencil of one position.
struct Origin<'a, T> {
    lattice: &'a Lattice,
    /// For each axis, the points below and above the position. `shares` weighs the second.
    pairs: [[usize; 2]; 3],
    shares: [T; 3],
}

impl<'a, T: Real> Origin<'a, T> {
    #[inline(always)]
    fn new(lattice: &'a Lattice, place: [T; 3]) -> Self {
        let mut origin = Self { lattice, pairs: [[0; 2]; 3], shares: [T::zero(); 3] };
        for (axis, &place) in place.iter().enumerate().take(lattice.cells.dimensions()) {
            let last = lattice.last(axis);
            let (below, share) = if lattice.is_periodic(axis) {
                let below = (place.floor().wide() as i64).rem_euclid(last as i64 + 1);
                (below as usize, place - place.floor())
            } else {
                let place = clamp(place, T::zero(), T::of(last as f64));
                let below = (place.wide() as usize).min(last);
                (below, place - T::of(below as f64))
            };
            (origin.pairs[axis], origin.shares[axis]) = ([below, origin.next(axis, below)], share);
        }
        origin
    }

    #[inline(always)]
    fn next(&self, axis: usize, point: usize) -> usize {
        match point == self.lattice.last(axis) {
            true if self.lattice.is_periodic(axis) => 0,
            true => point,
            false => point + 1,
        }
    }

    #[inline(always)]
    fn linear(&self, field: &[T]) -> T {
        let ([x, y, z], points) = (self.pairs, self.lattice.points);
        let mix = |axis: usize, a: T, b: T| a + self.shares[axis] * (b - a);
        let row =
            |j, k| mix(0, field[points.index([x[0], j, k])], field[points.index([x[1], j, k])]);
        let plane = |k| mix(1, row(y[0], k), row(y[1], k));
        if z[0] == z[1] { plane(z[0]) } else { mix(2, plane(z[0]), plane(z[1])) }
    }

    fn cubic(&self, field: &[T]) -> T {
        self.cubic_along(self.lattice.cells.dimensions() - 1, field, [0; 3])
    }

    /// Interpolates along the axes up to `axis`, with the others fixed `at` some points.
    #[inline(never)]
    fn cubic_along(&self, axis: usize, field: &[T], mut at: [usize; 3]) -> T {
        let [below, above] = self.pairs[axis];
        let wrapped = if self.lattice.is_periodic(axis) { self.lattice.last(axis) } else { 0 };
        let points =
            [below.checked_sub(1).unwrap_or(wrapped), below, above, self.next(axis, above)];
        let values = points.map(|point| {
            at[axis] = point;
            match axis {
                0 => field[self.lattice.points.index(at)],
                _ => self.cubic_along(axis - 1, field, at),
            }
        });
        monotone_cubic(values, self.shares[axis])
    }

    /// The least and the greatest value of `field` at the stencil's corners.
    #[inline(never)]
    fn range(&self, field: &[T]) -> [T; 2] {
        let corner = |bits: usize| from_fn(|a| self.pairs[a][bits >> a & 1]);
        let values = (0..1 << self.lattice.cells.dimensions())
            .map(|bits| field[self.lattice.points.index(corner(bits))]);
        values.fold([T::infinity(), T::neg_infinity()], |[low, high], v| [low.min(v), high.max(v)])
    }
}
