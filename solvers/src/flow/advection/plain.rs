//! Advection one point at a time: the reference.

use super::Lattice;
use crate::Real;
use crate::grid::Velocity;
use crate::poisson::Motion;

pub(super) fn advect<T: Real, const N: usize>(
    lattice: &Lattice,
    motion: &Motion<T>,
    from: [&[T]; N],
    mut to: [&mut [T]; N],
) {
    let [nx, ny, nz] = lattice.points.size();
    for (k, j) in (0..nz).flat_map(|k| (0..ny).map(move |j| (k, j))) {
        for i in 0..nx {
            advect_point(lattice, motion, [i, j, k], &from, &mut to);
        }
    }
}

#[inline(always)]
pub(super) fn advect_point<T: Real, const N: usize>(
    lattice: &Lattice,
    motion: &Motion<T>,
    at: [usize; 3],
    from: &[&[T]; N],
    to: &mut [&mut [T]; N],
) {
    let (mut corners, mut shares) = ([[0; 2]; 3], [T::zero(); 3]);
    for axis in 0..lattice.cells.dimensions() {
        let origin = T::of(at[axis] as f64)
            - T::of(motion.time_step) * speed(lattice, &motion.velocity, axis, at);
        (corners[axis], shares[axis]) = locate(lattice, axis, origin);
    }
    let [x, y, z] = corners;
    let mix = |axis: usize, a: T, b: T| a + shares[axis] * (b - a);
    for (from, to) in from.iter().zip(to) {
        let row = |j, k| {
            mix(
                0,
                from[lattice.points.index([x[0], j, k])],
                from[lattice.points.index([x[1], j, k])],
            )
        };
        let plane = |k| mix(1, row(y[0], k), row(y[1], k));
        to[lattice.points.index(at)] =
            if z[0] == z[1] { plane(z[0]) } else { mix(2, plane(z[0]), plane(z[1])) };
    }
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

/// The two points around a position along `axis`, and the share of the second.
#[inline(always)]
fn locate<T: Real>(lattice: &Lattice, axis: usize, position: T) -> ([usize; 2], T) {
    let (period, last) = (lattice.cells.size()[axis], lattice.points.size()[axis] - 1);
    if lattice.periodic[axis] {
        let below = (position.floor().wide() as i64).rem_euclid(period as i64) as usize;
        return ([below, (below + 1) % period], position - position.floor());
    }
    let position = position.max(T::zero()).min(T::of(last as f64));
    let below = (position.wide() as usize).min(last);
    ([below, last.min(below + 1)], position - T::of(below as f64))
}
