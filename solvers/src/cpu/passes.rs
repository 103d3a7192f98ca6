//! Loops over arrays, shared among the threads. None gives a result that depends on their number.

use std::ops::Range;
use std::sync::Mutex;

use fearless_simd::dispatch;

use super::{CELLS_TO_WAKE, Cpu};
use crate::Real;
use crate::real::{norm_of, sum_pairs};

/// The cells that a thread takes at once in a simple pass.
const CHUNK: usize = 8192;
/// A large sum is cut into this many parts, whatever the threads.
const PARTS_OF_SUM: usize = 128;

impl Cpu {
    /// Calls `work` on each item of a pass over `cells` cells, in parallel if the pass is large.
    pub(crate) fn for_each<I: Send>(
        &self,
        cells: usize,
        items: impl ExactSizeIterator<Item = I> + Send,
        work: impl Fn(I) + Sync,
    ) {
        let (count, queue) = (items.len(), Mutex::new(items));
        let next = || queue.lock().ok()?.next();
        self.enter(cells, || {
            self.fork(self.parts_for(cells).min(count), &|_| {
                std::iter::from_fn(next).for_each(&work)
            })
        });
    }

    /// Calls `work(index, chunk)` on each chunk of `data`. A thread takes consecutive chunks.
    pub(crate) fn for_chunks<T: Send>(
        &self,
        data: &mut [T],
        size: usize,
        work: impl Fn(usize, &mut [T]) + Sync,
    ) {
        let cells = data.len();
        self.enter(cells, || {
            let run = cells.div_ceil(size).div_ceil(self.parts_for(cells)).max(1);
            self.for_each(cells, data.chunks_mut(run * size).enumerate(), |(part, data)| {
                (part * run..)
                    .zip(data.chunks_mut(size))
                    .for_each(|(number, chunk)| work(number, chunk));
            });
        });
    }

    /// Calls `work(row, values)` on each row of `width` values.
    #[doc(hidden)]
    pub fn for_rows<T: Send>(
        &self,
        data: &mut [T],
        width: usize,
        work: impl Fn(usize, &mut [T]) + Sync,
    ) {
        let rows = CHUNK.div_ceil(width);
        self.for_chunks(data, rows * width, |chunk, data| {
            dispatch!(self.level, _ => for (row, values) in (chunk * rows..).zip(data.chunks_mut(width)) {
                work(row, values);
            })
        });
    }

    /// Calls `work(index of the first value, values)` on runs that together cover `data`.
    pub(crate) fn for_runs<T: Send>(&self, data: &mut [T], work: impl Fn(usize, &mut [T]) + Sync) {
        match self.wakes_for(data.len()) {
            true => self.for_chunks(data, CHUNK, |chunk, values| work(chunk * CHUNK, values)),
            false => work(0, data),
        }
    }

    /// Calls `work(block, first index within it, values)` on pieces of an array that consists of blocks
    /// of `count` layers, such as the planes of a grid with their rows.
    #[inline(always)]
    pub(crate) fn for_layers<T: Send>(
        &self,
        values: &mut [T],
        [layer, count]: [usize; 2],
        work: impl Fn(usize, usize, &mut [T]) + Sync,
    ) {
        let size = layer * count;
        self.for_runs(values, |first, mut values| {
            let (mut block, mut within) = (first / size, first % size);
            dispatch!(self.level, _ => while !values.is_empty() {
                let len = (size - within).min(values.len());
                let (piece, rest) = std::mem::take(&mut values).split_at_mut(len);
                work(block, within, piece);
                (block, within, values) = (block + 1, 0, rest);
            })
        });
    }

    /// Replaces each value by `new(value)`.
    pub(crate) fn update<T: Copy + Send>(&self, data: &mut [T], new: impl Fn(T) -> T + Sync) {
        self.for_runs(data, |_, values| {
            dispatch!(self.level, _ => values.iter_mut().for_each(|value| *value = new(*value)))
        });
    }

    /// Makes `to` a copy of `from`, and allocates only if their lengths differ.
    pub(crate) fn copy<T: Real>(&self, from: &[T], to: &mut Vec<T>) {
        if to.len() != from.len() {
            *to = bytemuck::zeroed_vec(from.len());
        }
        self.for_runs(to, |first, values| values.copy_from_slice(&from[first..][..values.len()]));
    }

    pub(crate) fn clear<T: Real>(&self, data: &mut [T]) {
        self.for_runs(data, |_, values| values.fill(T::zero()));
    }

    /// Replaces each value by `new(value, the other's value at the same index)`.
    pub(crate) fn update_with<T: Copy + Send, U: Copy + Sync>(
        &self,
        data: &mut [T],
        other: &[U],
        new: impl Fn(T, U) -> T + Sync,
    ) {
        let count = data.len().min(other.len());
        self.for_runs(&mut data[..count], |first, values| {
            dispatch!(self.level, _ => for (value, &other) in values.iter_mut().zip(&other[first..]) {
                *value = new(*value, other);
            })
        });
    }

    /// Adds up `terms(part)` over the parts of `0..count`, for a pass over `cells` cells.
    pub(crate) fn sums<const N: usize>(
        &self,
        [count, cells]: [usize; 2],
        terms: &(dyn Fn(Range<usize>) -> [f64; N] + Sync),
    ) -> [f64; N] {
        if cells < CELLS_TO_WAKE {
            return terms(0..count);
        }
        let (size, mut parts) = (count.div_ceil(PARTS_OF_SUM), [[0.0; N]; PARTS_OF_SUM]);
        self.for_each(cells, parts.iter_mut().zip((0..count).step_by(size)), |(part, first)| {
            *part = terms(first..count.min(first + size));
        });
        std::array::from_fn(|n| parts.iter().map(|part| part[n]).sum())
    }

    /// Σ `term(aᵢ, bᵢ)`.
    pub(crate) fn sum<A: Copy + Sync, B: Copy + Sync>(
        &self,
        a: &[A],
        b: &[B],
        term: impl Fn(A, B) -> f64 + Sync,
    ) -> f64 {
        let terms = |part: Range<usize>| {
            [dispatch!(self.level, _ => sum_pairs(&a[part.clone()], &b[part], &term))]
        };
        self.sums([a.len(); 2], &terms)[0]
    }

    /// a · b.
    #[inline(never)]
    pub(crate) fn dot<T: Real>(&self, a: &[T], b: &[T]) -> f64 {
        self.sum(a, b, |a, b| a.wide() * b.wide())
    }

    /// ‖values‖₂, even where the squares leave the range of f64.
    pub(crate) fn norm<T: Real>(&self, values: &[T]) -> f64 {
        match self.dot(values, values) {
            squares if (1e-280..1e280).contains(&squares) => squares.sqrt(),
            _ => norm_of(values, values, |value, _| value.wide()),
        }
    }

    /// `work(part)` for consecutive parts of `0..count`, for a pass over `cells` cells.
    pub(crate) fn map_parts<R: Send>(
        &self,
        [count, cells]: [usize; 2],
        work: &(dyn Fn(Range<usize>) -> R + Sync),
    ) -> Vec<R> {
        self.enter(cells, || {
            let size = count.div_ceil(self.parts_for(cells)).max(1);
            let mut parts = Vec::from_iter((0..count).step_by(size).map(|first| (first, None)));
            self.for_each(cells, parts.iter_mut(), |(first, result)| {
                *result = Some(work(*first..count.min(*first + size)));
            });
            parts.into_iter().filter_map(|part| part.1).collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;

    #[test]
    fn a_panic_in_a_pass_reaches_the_caller_and_the_threads_go_on_working() {
        let (cpu, mut values) = (Cpu::new().with_threads(3).unwrap(), vec![0; CELLS_TO_WAKE]);
        let failing = || cpu.for_chunks(&mut values, 64, |chunk, _| assert_ne!(chunk, 1500));
        assert!(catch_unwind(AssertUnwindSafe(failing)).is_err());
        cpu.for_chunks(&mut values, 64, |chunk, values| values.fill(chunk));
        assert!(values.iter().enumerate().all(|(n, &chunk)| chunk == n / 64));
    }
}
