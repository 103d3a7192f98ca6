//! Sweeps of the stationary methods, several fused into each trip through memory.

use std::ops::Range;

use fearless_simd::dispatch;

use super::buffer::{Buffer, Shared};
use super::layout::Order;
use super::pipeline::Pipeline;
use super::rules::{Accelerate, GaussSeidelUpdate, Overwrite, Relax, RelaxUniform};
use super::site::Rule;
use super::stencil::Stencil;
use super::walk::Walk;
use crate::Real;

/// The caches that fused sweeps count on: the L1 and the L2 of a phone's big core.
const FIRST_CACHE_BYTES: usize = 32 * 1024;
const SECOND_CACHE_BYTES: usize = 512 * 1024;
/// The rows that a stage takes at once where they are short enough to fuse in the L1 cache.
const ROWS: usize = 4;
const MOST_STAGES: usize = 32;

/// A factor for each unknown of one stencil, and zero in its idle lanes.
#[derive(Debug)]
pub(crate) struct Gains<T> {
    values: Buffer<T>,
    /// The factor, if it is known to be the same for all.
    even: Option<T>,
}

impl<T: Real> Stencil<T> {
    /// `gain(diagonal)` for each unknown.
    pub fn gains(&self, gain: impl Fn(T) -> T + Sync) -> Gains<T> {
        const CHUNK: usize = 1 << 16;
        let (mut values, cpu) = (Buffer::zeros(self.diagonal.len()), &self.pipeline.cpu);
        cpu.for_chunks(&mut values, CHUNK, |chunk, values| {
            dispatch!(cpu.level, _ => for (value, &diagonal) in values.iter_mut().zip(&self.diagonal[chunk * CHUNK..]) {
                *value = if diagonal.is_zero() { diagonal } else { gain(diagonal) };
            });
        });
        Gains { values, even: None }
    }

    /// One gain for all unknowns.
    pub fn even_gains(&self, gain: T) -> Gains<T> {
        Gains { even: Some(gain), ..self.gains(|_| gain) }
    }

    /// Gains from an array in C order. In red-black order, rows with the same cells and weights in and
    /// around them must have the same gains, since they share a place.
    pub fn gains_by_cell(&self, cells: &[T]) -> Gains<T> {
        let (layout, mut gains) = (&self.layout, Buffer::zeros(self.diagonal.len()));
        let step = if layout.order == Order::RedBlack { 2 } else { layout.shape.size()[0] - 1 };
        for line in &layout.lines {
            for (n, slot) in line.slots.clone().enumerate() {
                let place = slot.wrapping_add_signed(line.coefficients);
                if !self.diagonal[place].is_zero() {
                    gains[place] = cells[line.cell + n * step];
                }
            }
        }
        for node in &self.nodes {
            gains[node.coefficient as usize] = cells[node.number as usize];
        }
        Gains { values: gains, even: None }
    }

    pub(super) fn share_gains(&self, gains: &Gains<T>) -> Shared<T> {
        Shared::read(&gains.values, self.diagonal.len())
    }

    pub(super) fn share_diagonal(&self) -> Shared<T> {
        Shared::read(&self.diagonal, self.diagonal.len())
    }

    /// `count` times x ← x + gain × (b − A x), all cells at once. `spare` is scratch.
    pub fn jacobi(
        &self,
        x: &mut Buffer<T>,
        spare: &mut Buffer<T>,
        b: &[T],
        gains: &Gains<T>,
        count: usize,
    ) {
        let buffers = [Shared::write(x, self.len()), Shared::write(spare, self.len())];
        let (b, gain, diagonal) =
            (Shared::read(b, self.len()), self.share_gains(gains), self.share_diagonal());
        let (from, to, walk) = (
            |sweep: usize| buffers[sweep % 2],
            |sweep: usize| buffers[1 - sweep % 2],
            Walk::FORWARD,
        );
        // SAFETY: the lengths are checked. A sweep writes one buffer in its own slabs, which the
        // sweep before has finished reading there and beside them.
        unsafe {
            match gains.even {
                Some(gain) => self.fuse(&self.pipeline, count, 3, |n| {
                    (RelaxUniform { x: from(n), to: to(n), b, diagonal, gain }, walk)
                }),
                None => self.fuse(&self.pipeline, count, 3, |n| {
                    (Relax { x: from(n), to: to(n), b, gain, diagonal }, walk)
                }),
            }
        }
        if count % 2 == 1 {
            std::mem::swap(x, spare);
        }
    }

    /// `count` Jacobi sweeps, of which sweep n moves the `earlier` iterate `omega(n)` times the way
    /// to its result. That becomes x, and x the earlier one.
    pub fn accelerated_jacobi(
        &self,
        [x, earlier]: [&mut Buffer<T>; 2],
        b: &[T],
        gains: &Gains<T>,
        count: usize,
        omega: &(dyn Fn(usize) -> T + Sync),
    ) {
        let (b, gain, diagonal) =
            (Shared::read(b, self.len()), self.share_gains(gains), self.share_diagonal());
        // A pass is asked for its rule in every band, so the weights are computed ahead.
        for first in (0..count).step_by(MOST_STAGES) {
            let count = MOST_STAGES.min(count - first);
            let mut omegas = [T::zero(); MOST_STAGES];
            (0..count).for_each(|n| omegas[n] = omega(first + n));
            let buffers = [Shared::write(x, self.len()), Shared::write(earlier, self.len())];
            // SAFETY: as in `jacobi`. A sweep reads the buffer that it writes only in its own cell.
            unsafe {
                self.fuse(&self.pipeline, count, 3, |n| {
                    let (x, to) = (buffers[n % 2], buffers[1 - n % 2]);
                    (Accelerate { x, to, b, gain, diagonal, omega: omegas[n] }, Walk::FORWARD)
                });
            }
            if count % 2 == 1 {
                std::mem::swap(x, earlier);
            }
        }
    }

    /// `count` sweeps in place, in this stencil's order. If `exact`, the gains are 1 / diagonal.
    pub fn sweep(&self, x: &mut [T], b: &[T], gains: &Gains<T>, exact: bool, count: usize) {
        let (x, b) = (Shared::write(x, self.len()), Shared::read(b, self.len()));
        let (gain, diagonal) = (self.share_gains(gains), self.share_diagonal());
        let coloured = self.layout.order == Order::RedBlack;
        let (pipeline, passes) = (self.in_place(), count.saturating_mul(1 + usize::from(coloured)));
        let walk =
            |pass: usize| if coloured { Walk::FORWARD.only(pass % 2) } else { Walk::FORWARD };
        // SAFETY: the lengths are checked. On several threads, a pass writes one colour and reads
        // the other outside its band: see `in_place`.
        unsafe {
            match (exact, self.nodes.is_empty()) {
                (true, true) => {
                    self.fuse(&pipeline, passes, 2, |n| (Overwrite { x, b, gain }, walk(n)))
                }
                (true, false) => {
                    self.fuse(&pipeline, passes, 2, |n| (GaussSeidelUpdate { x, b, gain }, walk(n)))
                }
                (false, _) => self.fuse(&pipeline, passes, 2, |n| {
                    (Relax { x, to: x, b, gain, diagonal }, walk(n))
                }),
            }
        }
    }

    /// [`Self::visit`] for Gauss-Seidel, with the cheapest rule that is right.
    ///
    /// # Safety
    /// As for `visit`.
    #[inline]
    pub(super) unsafe fn gauss_seidel(
        &self,
        rule: GaussSeidelUpdate<T>,
        slabs: Range<usize>,
        walk: Walk,
    ) {
        let GaussSeidelUpdate { x, b, gain } = rule;
        // SAFETY: the caller meets the conditions of `visit`, and both rules use the same arrays.
        unsafe {
            match self.nodes.is_empty() {
                true => self.visit(Overwrite { x, b, gain }, slabs, walk),
                false => self.visit(rule, slabs, walk),
            }
        };
    }

    /// The pipeline for passes that overwrite what they read.
    pub(super) fn in_place(&self) -> Pipeline {
        if self.has_colour_conflict { self.pipeline.serial() } else { self.pipeline.clone() }
    }

    /// Runs `passes` passes over some `vectors`, as many at a time as fit in a cache.
    ///
    /// # Safety
    /// As for `visit`, with the rule of each `pass` as a stage of the pipeline.
    unsafe fn fuse<R: Rule<T>>(
        &self,
        pipeline: &Pipeline,
        passes: usize,
        vectors: usize,
        pass: impl Fn(usize) -> (R, Walk) + Sync,
    ) {
        let (layout, cell_bytes) = (&self.layout, size_of::<T>() * (vectors + self.weights.len()));
        let trips = |most: usize| {
            let depth = passes.div_ceil(passes.div_ceil(most).max(1)).max(1);
            (0..passes).step_by(depth).map(move |first| first..passes.min(first + depth))
        };
        let (slabs, width) = (layout.shape.slabs(), layout.shape.size()[0]);
        let rows_in_first_cache = FIRST_CACHE_BYTES / (width * cell_bytes);
        let is_flat = layout.order == Order::RedBlack && layout.shape.dimensions() == 2;
        self.enter(|| {
            if is_flat
                && self.nodes.is_empty()
                && pipeline.parts() == 1
                && (4 * ROWS..slabs).contains(&rows_in_first_cache)
            {
                for trip in trips(rows_in_first_cache / ROWS - 1) {
                    let steps = PipelineOrder::new(slabs, trip.len()).map(|(stage, rows)| {
                        let (rule, walk) = pass(trip.start + stage);
                        (rule, rows, walk)
                    });
                    // SAFETY: the caller meets the conditions of `visit` for each pass.
                    unsafe { self.visit_all(steps) };
                }
                return;
            }
            let bands_in_cache = SECOND_CACHE_BYTES / (self.len() / pipeline.bands * cell_bytes);
            // Wedges between threads grow with the square of the depth.
            let shared = if pipeline.parts() > 1 {
                pipeline.bands / (8 * pipeline.parts())
            } else {
                usize::MAX
            };
            for trip in trips(bands_in_cache.saturating_sub(2).min(shared).clamp(2, MOST_STAGES)) {
                pipeline.run(trip.len(), &|stage, band| {
                    let (rule, walk) = pass(trip.start + stage);
                    // SAFETY: the caller meets the conditions of `visit` for each pass.
                    unsafe { self.visit(rule, layout.slabs_of(band), walk) };
                });
            }
        });
    }
}

/// `(stage, rows)` in the order of a pipeline whose bands are a few [`ROWS`].
struct PipelineOrder {
    rows: usize,
    stages: usize,
    front: usize,
    stage: usize,
}

impl PipelineOrder {
    fn new(rows: usize, stages: usize) -> Self {
        Self { rows, stages, front: 0, stage: 0 }
    }
}

impl Iterator for PipelineOrder {
    type Item = (usize, Range<usize>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.stage == self.stages || self.stage > self.front {
            self.front += 1;
            self.stage = (self.front + 1).saturating_sub(self.rows.div_ceil(ROWS));
        }
        let (stage, first) = (self.stage, (self.front - self.stage) * ROWS);
        self.stage += 1;
        (stage < self.stages).then(|| (stage, first..self.rows.min(first + ROWS)))
    }
}
