//! Sweeps of the stationary methods, several fused into each trip through memory.

use super::buffer::{Buffer, Shared};
use super::layout::Order;
use super::pipeline::Pipeline;
use super::rules::{Relax, Settle};
use super::site::Walk;
use super::stencil::Stencil;
use crate::Real;

/// The cache that fused sweeps count on: the L2 of a phone's big core.
const CACHE_BYTES: usize = 512 * 1024;
const MOST_STAGES: usize = 16;

/// A factor for each unknown of one stencil, and zero in its idle lanes.
#[derive(Debug)]
pub(crate) struct Gains<T>(Buffer<T>);

impl<T: Real> Stencil<T> {
    /// `gain(diagonal)` for each unknown.
    pub fn gains(&self, gain: impl Fn(T) -> T) -> Gains<T> {
        Gains(Buffer::from_values(
            self.diagonal.iter().map(|&d| if d.is_zero() { d } else { gain(d) }),
        ))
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
        Gains(gains)
    }

    pub(super) fn share_gains(&self, gains: &Gains<T>) -> Shared<T> {
        Shared::read(&gains.0, self.diagonal.len())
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
        self.fuse(&self.pipeline, count, &|sweep, band| {
            let rule =
                Relax { x: buffers[sweep % 2], to: buffers[1 - sweep % 2], b, gain, diagonal };
            // SAFETY: the lengths are checked. A sweep writes one buffer in its own band, which
            // the sweep before has finished reading there and beside it.
            unsafe { self.visit(rule, self.layout.slabs_of(band), Walk::FORWARD) };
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
            &|pass, band| {
                let walk = if coloured { Walk::FORWARD.only(pass % 2) } else { Walk::FORWARD };
                let slabs = self.layout.slabs_of(band);
                // SAFETY: the lengths are checked. On several threads, a pass writes one colour and
                // reads the other outside its band: see `in_place`.
                unsafe {
                    if exact {
                        self.visit(Settle { x, b, gain }, slabs, walk);
                    } else {
                        self.visit(Relax { x, to: x, b, gain, diagonal }, slabs, walk);
                    }
                }
            },
        );
    }

    /// The pipeline for passes that overwrite what they read.
    pub(super) fn in_place(&self) -> Pipeline {
        if self.has_seam { self.pipeline.serial() } else { self.pipeline.clone() }
    }

    /// Runs `passes` passes, as many at a time as fit in the cache.
    fn fuse(&self, pipeline: &Pipeline, passes: usize, work: &(dyn Fn(usize, usize) + Sync)) {
        let band_bytes = self.len() / pipeline.bands * size_of::<T>() * (3 + self.weights.len());
        let depth = (CACHE_BYTES / band_bytes).saturating_sub(2).clamp(2, MOST_STAGES) / 2 * 2;
        self.enter(|| {
            for first in (0..passes).step_by(depth) {
                pipeline.run(depth.min(passes - first), &|stage, band| work(first + stage, band));
            }
        });
    }
}
