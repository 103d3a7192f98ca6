//! A range of columns of a row-major array, so that each thread can take a part of every row.

use std::marker::PhantomData;
use std::ops::Range;

use super::buffer::{LANES, Shared};
use crate::{Cpu, Real};

/// Exclusive access to the same columns of every row.
pub(crate) struct Strip<'a, T> {
    values: Shared<T>,
    rows: usize,
    width: usize,
    columns: Range<usize>,
    borrow: PhantomData<&'a mut [T]>,
}

impl<'a, T> Strip<'a, T> {
    pub fn whole(values: &'a mut [T], width: usize) -> Self {
        let len = values.len();
        Self {
            values: Shared::write(values, len),
            rows: len / width,
            width,
            columns: 0..width,
            borrow: PhantomData,
        }
    }

    pub fn columns(&self) -> Range<usize> {
        self.columns.clone()
    }

    #[inline(always)]
    fn place(&self, row: usize) -> Range<usize> {
        assert!(row < self.rows, "no such row");
        row * self.width + self.columns.start..row * self.width + self.columns.end
    }

    #[inline(always)]
    pub fn row(&mut self, row: usize) -> &mut [T] {
        // SAFETY: the range is within the array, and in columns that this strip alone owns.
        unsafe { self.values.slice_mut(self.place(row)) }
    }

    #[inline(always)]
    pub fn rows(&mut self, a: usize, b: usize) -> (&mut [T], &mut [T]) {
        assert_ne!(a, b, "one row twice");
        // SAFETY: as in `row`, and the rows differ.
        unsafe { (self.values.slice_mut(self.place(a)), self.values.slice_mut(self.place(b))) }
    }
}

/// Cuts rows of `width` values into strips, and works on them in parallel.
pub(crate) fn for_strips<T: Real>(
    cpu: &Cpu,
    values: &mut [T],
    width: usize,
    work: &(dyn Fn(Strip<T>) + Sync),
) {
    // Narrow strips waste the cache lines that are prefetched beside them.
    let parts = cpu.parts_for(values.len()).min(cpu.threads());
    let (whole, edge) = (Strip::whole(values, width), |part: usize| {
        (width * part / parts).next_multiple_of(LANES).min(width)
    });
    cpu.fork(parts, &|part| work(Strip { columns: edge(part)..edge(part + 1), ..whole }));
}
