//! Advection a stretch of a row at a time, in loops that vectorise: trace back, then gather.

#![allow(unsafe_code, reason = "leaf kernel: unchecked gathers, and conversions that vectorise")]

use fearless_simd::dispatch;

use super::{Lattice, plain};
use crate::poisson::Motion;
use crate::{Cpu, Real};

const STRETCH: usize = 64;

/// Where the points of a stretch come from. Every index that it can form is within the lattice.
struct Origins<T> {
    /// The index of the lowest corner.
    corners: [i32; STRETCH],
    /// For each axis, from a corner's index to that of the next corner along it.
    steps: [[i32; STRETCH]; 3],
    shares: [[T; STRETCH]; 3],
}

pub(super) fn advect<T: Real, const N: usize>(
    cpu: &Cpu,
    lattice: &Lattice,
    motion: &Motion<T>,
    from: [&[T]; N],
    mut to: [&mut [T]; N],
) {
    let points = lattice.points;
    assert!(from.iter().all(|field| field.len() == points.cells()), "a field of another grid");
    let ([nx, ny, nz], deep) = (points.size(), points.dimensions() == 3);
    // The two end faces of a row have a cell on one side only.
    let ends = usize::from(lattice.across == Some(0));
    let mut origins = Origins {
        corners: [0; STRETCH],
        steps: [[0; STRETCH]; 3],
        shares: [[T::zero(); STRETCH]; 3],
    };
    dispatch!(cpu.level, _ => for (k, j) in (0..nz).flat_map(|k| (0..ny).map(move |j| (k, j))) {
        for first in (ends..nx - ends).step_by(STRETCH) {
            let (at, len) = ([first, j, k], STRETCH.min(nx - ends - first));
            origins.corners.fill(0);
            for axis in 0..points.dimensions() {
                origins.trace(lattice, motion, axis, at, len);
            }
            for (from, to) in from.iter().zip(&mut to) {
                let to = &mut to[points.index(at)..][..len];
                // SAFETY: the origins are traced along every axis, and the field's length is checked.
                unsafe { if deep { origins.gather::<true>(from, to) } else { origins.gather::<false>(from, to) } }
            }
        }
        for (i, closed) in [0, nx - 1].into_iter().zip(lattice.closed_ends).take(2 * ends) {
            if !closed {
                plain::advect_point(lattice, motion, [i, j, k], &from, &mut to);
            }
        }
    });
}

impl<T: Real> Origins<T> {
    /// Traces `len` points from `at` back along one axis.
    #[inline(always)]
    fn trace(
        &mut self,
        lattice: &Lattice,
        motion: &Motion<T>,
        axis: usize,
        at: [usize; 3],
        len: usize,
    ) {
        let (faces, values) = (lattice.cells.faces(axis), motion.velocity.component(axis));
        let positions = &mut self.shares[axis];
        if lattice.across == Some(axis) {
            positions[..len].copy_from_slice(&values[faces.index(at)..][..len]);
        } else {
            let ([below, above], next) = (lattice.cells_beside(at), faces.strides()[axis]);
            let (below, above) = (&values[faces.index(below)..], &values[faces.index(above)..]);
            let (a, b, c, d) =
                (&below[..len], &below[next..][..len], &above[..len], &above[next..][..len]);
            for (n, speed) in positions[..len].iter_mut().enumerate() {
                *speed = T::of(0.25) * ((a[n] + b[n]) + (c[n] + d[n]));
            }
        }
        // The remaining loops take the whole stretch. What lies past `len` is harmless and unused.
        let (start, along, time_step) =
            (T::of(at[axis] as f64), T::of(f64::from(axis == 0)), T::of(motion.time_step));
        for (n, position) in positions.iter_mut().enumerate() {
            *position = start + along * T::from_index(n as i32) - time_step * *position;
        }
        let (count, stride) =
            (lattice.points.size()[axis] as i32, lattice.points.strides()[axis] as i32);
        let (mut last, mut limit, mut step_from_last) = (count - 1, T::of(f64::from(count - 1)), 0);
        if lattice.periodic[axis] {
            last = lattice.cells.size()[axis] as i32 - 1;
            (limit, step_from_last) = (T::of(f64::from(last + 1)), -last * stride);
            positions
                .iter_mut()
                .for_each(|position| *position -= limit * (*position / limit).floor());
        }
        for ((position, corner), step) in
            positions.iter_mut().zip(&mut self.corners).zip(&mut self.steps[axis])
        {
            // Written so that NaN becomes 0.
            let inside = if *position > T::zero() { *position } else { T::zero() };
            let inside = if inside < limit { inside } else { limit };
            // SAFETY: `inside` is between 0 and the length of an axis.
            let below = unsafe { inside.truncate() }.min(last);
            *position = inside - T::from_index(below);
            *corner += below * stride;
            *step = if below == last { step_from_last } else { stride };
        }
    }

    /// # Safety
    /// The origins are traced along each axis of the lattice, and `from` is a field on it.
    #[inline(always)]
    unsafe fn gather<const DEEP: bool>(&self, from: &[T], to: &mut [T]) {
        for (n, to) in (0..STRETCH).zip(to) {
            let mix = |axis: usize, a: T, b: T| a + self.shares[axis][n] * (b - a);
            // SAFETY: `trace` keeps every corner within the lattice.
            let read = |index: i32| unsafe { *from.as_ptr().offset(index as isize) };
            let row = |index: i32| mix(0, read(index), read(index + self.steps[0][n]));
            let plane = |index: i32| mix(1, row(index), row(index + self.steps[1][n]));
            let corner = self.corners[n];
            *to = if DEEP {
                mix(2, plane(corner), plane(corner + self.steps[2][n]))
            } else {
                plane(corner)
            };
        }
    }
}
