//! Interpolation at a batch of `BATCH` positions at once, in loops that vectorise.

#![allow(unsafe_code, reason = "leaf kernel: unchecked gathers, and conversions that vectorise")]

use fearless_simd::{Level, dispatch};

use super::Lattice;
use super::scheme::{clamp, monotone_cubic};
use crate::Real;

pub(super) const BATCH: usize = 64;
pub(super) type Batch<T> = [T; BATCH];

/// The interpolation stencils of a batch of positions. All their indices are within the lattice.
pub(super) struct Origins<T> {
    level: Level,
    lattice: Lattice,
    /// The index of the lowest corner.
    corners: Batch<i32>,
    /// For each axis, the index along it of the point below the position.
    belows: [Batch<i32>; 3],
    /// For each axis, from a corner's index to that of the next corner along it.
    steps: [Batch<i32>; 3],
    shares: [Batch<T>; 3],
}

impl<T: Real> Origins<T> {
    /// Starts with every position at the lattice's first point.
    pub fn new(level: Level, lattice: Lattice) -> Self {
        let (zeros, shares) = ([0; BATCH], [[T::zero(); BATCH]; 3]);
        Self { level, lattice, corners: zeros, belows: [zeros; 3], steps: [zeros; 3], shares }
    }

    /// Computes the stencils for `places` plus `shift` on a lattice. Any input is safe, even NaN.
    #[inline(never)]
    pub fn locate(&mut self, lattice: &Lattice, places: &[Batch<T>; 3], shift: [f64; 3]) {
        (self.lattice, self.corners) = (*lattice, [0; BATCH]);
        dispatch!(self.level, _ => for axis in 0..lattice.cells.dimensions() {
            let (last, stride) = (lattice.last(axis) as i32, lattice.points.strides()[axis] as i32);
            let (mut limit, mut step_from_last) = (T::from_index(last), 0);
            let (mut places, shift) = (places[axis], T::of(shift[axis]));
            places.iter_mut().for_each(|place| *place += shift);
            if lattice.is_periodic(axis) {
                (limit, step_from_last) = (T::from_index(last + 1), -last * stride);
                places.iter_mut().for_each(|place| *place -= limit * (*place / limit).floor());
            }
            for (n, place) in places.into_iter().enumerate() {
                let inside = clamp(place, T::zero(), limit);
                // SAFETY: `inside` is between 0 and the length of an axis.
                let below = unsafe { inside.truncate() }.min(last);
                (self.belows[axis][n], self.shares[axis][n]) = (below, inside - T::from_index(below));
                self.corners[n] += below * stride;
                self.steps[axis][n] = if below == last { step_from_last } else { stride };
            }
        });
    }

    /// Returns a closure that reads `field` without bounds checks.
    ///
    /// # Safety
    /// Give the closure only a corner's index plus at most one offset for each axis of the lattice.
    #[inline(always)]
    unsafe fn reader<'a>(&self, field: &'a [T]) -> impl Fn(i32) -> T + Copy + 'a {
        assert_eq!(field.len(), self.lattice.points.cells(), "a field of another grid");
        // SAFETY: `locate` keeps all such indices within the lattice.
        move |index: i32| unsafe { *field.as_ptr().offset(index as isize) }
    }

    #[inline(never)]
    pub fn linear(&self, field: &[T], out: &mut [T]) {
        let (dimensions, mut planes) = (self.lattice.cells.dimensions(), [[T::zero(); BATCH]; 2]);
        let len = out.len().next_multiple_of(16).min(BATCH);
        dispatch!(self.level, _ => {
            // SAFETY: each step is added at most once, and that along z only in 3D.
            let read = unsafe { self.reader(field) };
            for (plane, mask) in planes.iter_mut().zip([0, -1]).take(dimensions - 1) {
                for (n, value) in plane[..len].iter_mut().enumerate() {
                    let (at, right) = (self.corners[n] + (self.steps[2][n] & mask), self.steps[0][n]);
                    let (above, share) = (at + self.steps[1][n], self.shares[0][n]);
                    let rows = [mix(read(at), read(at + right), share), mix(read(above), read(above + right), share)];
                    *value = mix(rows[0], rows[1], self.shares[1][n]);
                }
            }
            if dimensions == 2 {
                return out.copy_from_slice(&planes[0][..out.len()]);
            }
            for (n, out) in (0..BATCH).zip(out) {
                *out = mix(planes[0][n], planes[1][n], self.shares[2][n]);
            }
        });
    }

    /// The offsets from a corner's index to the four points of the cubic stencil along an axis.
    #[inline(always)]
    fn offsets(&self, axis: usize, out: &mut [Batch<i32>; 4]) {
        let (last, stride) =
            (self.lattice.last(axis) as i32, self.lattice.points.strides()[axis] as i32);
        let [first_wraps, last_wraps] =
            if self.lattice.is_periodic(axis) { [last, 0] } else { [0, last] };
        let next = |point: i32| if point == last { last_wraps } else { point + 1 };
        for (n, &below) in self.belows[axis].iter().enumerate() {
            out[0][n] = if below == 0 { first_wraps * stride } else { -stride };
            (out[2][n], out[3][n]) = (self.steps[axis][n], (next(next(below)) - below) * stride);
        }
    }

    #[inline(never)]
    pub fn cubic(&self, field: &[T], out: &mut [T]) {
        let (dimensions, mut offsets) = (self.lattice.cells.dimensions(), [[[0; BATCH]; 4]; 3]);
        let [mut rows, mut planes] = [[[T::zero(); BATCH]; 4]; 2];
        dispatch!(self.level, _ => {
            // SAFETY: one offset is added for each axis, and in 2D those along z are zero.
            let read = unsafe { self.reader(field) };
            for (axis, offsets) in offsets.iter_mut().enumerate().take(dimensions) {
                self.offsets(axis, offsets);
            }
            let [x, y, z] = &offsets;
            for (plane, z) in planes.iter_mut().zip(z).take(if dimensions == 3 { 4 } else { 1 }) {
                for (row, y) in rows.iter_mut().zip(y) {
                    for (n, value) in row.iter_mut().enumerate() {
                        let at = self.corners[n] + y[n] + z[n];
                        let values = [read(at + x[0][n]), read(at), read(at + x[2][n]), read(at + x[3][n])];
                        *value = monotone_cubic(values, self.shares[0][n]);
                    }
                }
                blend(&rows, &self.shares[1], plane);
            }
            match dimensions {
                3 => blend(&planes, &self.shares[2], out),
                _ => out.copy_from_slice(&planes[0][..out.len()]),
            }
        });
    }

    /// MacCormack's limiter: clamps each value to the range of `field` at its stencil's corners.
    #[inline(never)]
    pub fn limit(&self, field: &[T], values: &mut [T]) {
        let (mut low, mut high) = ([T::infinity(); BATCH], [T::neg_infinity(); BATCH]);
        dispatch!(self.level, _ => {
            // SAFETY: each step is added at most once, and that along z only in 3D.
            let read = unsafe { self.reader(field) };
            for row in 0..1_i32 << (self.lattice.cells.dimensions() - 1) {
                for n in 0..BATCH {
                    let at = self.corners[n] + (self.steps[1][n] & -(row & 1)) + (self.steps[2][n] & -(row >> 1));
                    for value in [read(at), read(at + self.steps[0][n])] {
                        low[n] = if value < low[n] { value } else { low[n] };
                        high[n] = if value > high[n] { value } else { high[n] };
                    }
                }
            }
            for (n, value) in (0..BATCH).zip(values) {
                *value = clamp(*value, low[n], high[n]);
            }
        });
    }
}

#[inline(always)]
fn mix<T: Real>(a: T, b: T, share: T) -> T {
    a + share * (b - a)
}

#[inline(always)]
fn blend<T: Real>([a, b, c, d]: &[Batch<T>; 4], shares: &Batch<T>, out: &mut [T]) {
    for (n, out) in (0..BATCH).zip(out) {
        *out = monotone_cubic([a[n], b[n], c[n], d[n]], shares[n]);
    }
}
