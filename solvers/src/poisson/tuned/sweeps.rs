//! Sweeps of the stationary methods, several fused into each trip through memory.

use std::ops::Range;

use fearless_simd::dispatch;

use super::buffer::{Buffer, Shared};
use super::layout::Order;
use super::pipeline::Pipeline;
use super::rules::{Overwrite, Relax, RelaxEvenly, Settle};
use super::stencil::Stencil;
use super::walk::Walk;
use crate::Real;

/// The cache that fused sweeps count on: the L2 of a phone's big core.
const CACHE_BYTES: usize = 512 * 1024;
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

    /// Gains from an array in C order.
    ///
    /// # Panics
    /// If rows share their coefficients, as they do in red-black order without weights.
    pub fn gains_by_cell(&self, cells: &[T]) -> Gains<T> {
        assert!(!self.shares_rows(), "these rows share their coefficients");
        let mut gains = Buffer::zeros(self.diagonal.len());
        self.pack(cells, &mut gains);
        for node in &self.nodes {
            gains[node.coefficient as usize] = std::mem::take(&mut gains[node.slot as usize]);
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
        self.fuse(&self.pipeline, count, 3, &|sweep, band| {
            let (x, to, slabs) =
                (buffers[sweep % 2], buffers[1 - sweep % 2], self.layout.slabs_of(band));
            // SAFETY: the lengths are checked. A sweep writes one buffer in its own band, which
            // the sweep before has finished reading there and beside it.
            unsafe {
                match gains.even {
                    Some(gain) => {
                        self.visit(RelaxEvenly { x, to, b, diagonal, gain }, slabs, Walk::FORWARD)
                    }
                    None => self.visit(Relax { x, to, b, gain, diagonal }, slabs, Walk::FORWARD),
                }
            };
        });
        if count % 2 == 1 {
            std::mem::swap(x, spare);
        }
    }

    /// `count` sweeps in place, in this stencil's order. If `exact`, the gains are 1 / diagonal.
    pub fn sweep(&self, x: &mut [T], b: &[T], gains: &Gains<T>, exact: bool, count: usize) {
        let (x, b) = (Shared::write(x, self.len()), Shared::read(b, self.len()));
        let (gain, diagonal) = (self.share_gains(gains), self.share_diagonal());
        let coloured = self.layout.order == Order::RedBlack;
        self.fuse(
            &self.in_place(),
            count.saturating_mul(1 + usize::from(coloured)),
            2,
            &|pass, band| {
                let walk = if coloured { Walk::FORWARD.only(pass % 2) } else { Walk::FORWARD };
                let slabs = self.layout.slabs_of(band);
                // SAFETY: the lengths are checked. On several threads, a pass writes one colour and
                // reads the other outside its band: see `in_place`.
                unsafe {
                    if exact {
                        self.settle(Settle { x, b, gain }, slabs, walk);
                    } else {
                        self.visit(Relax { x, to: x, b, gain, diagonal }, slabs, walk);
                    }
                }
            },
        );
    }

    /// [`Self::visit`] for Gauss-Seidel, with the cheapest rule that is right.
    ///
    /// # Safety
    /// As for `visit`.
    #[inline]
    pub(super) unsafe fn settle(&self, rule: Settle<T>, slabs: Range<usize>, walk: Walk) {
        let Settle { x, b, gain } = rule;
        // SAFETY: the caller's.
        unsafe {
            match self.nodes.is_empty() {
                true => self.visit(Overwrite { x, b, gain }, slabs, walk),
                false => self.visit(rule, slabs, walk),
            }
        };
    }

    /// The pipeline for passes that overwrite what they read.
    pub(super) fn in_place(&self) -> Pipeline {
        if self.has_seam { self.pipeline.serial() } else { self.pipeline.clone() }
    }

    /// Runs `passes` passes over some `vectors`, as many at a time as fit in the cache.
    fn fuse(
        &self,
        pipeline: &Pipeline,
        passes: usize,
        vectors: usize,
        work: &(dyn Fn(usize, usize) + Sync),
    ) {
        let band_bytes =
            self.len() / pipeline.bands * size_of::<T>() * (vectors + self.weights.len());
        let most = (CACHE_BYTES / band_bytes).saturating_sub(2).clamp(2, MOST_STAGES);
        // Each thread needs two bands for every stage.
        let most = if pipeline.threads > 1 {
            most.min(pipeline.bands / (2 * pipeline.threads)).max(1)
        } else {
            most
        };
        let depth = passes.div_ceil(passes.div_ceil(most).max(1)).max(1);
        self.enter(|| {
            for first in (0..passes).step_by(depth) {
                pipeline.run(depth.min(passes - first), &|stage, band| work(first + stage, band));
            }
        });
    }
}
