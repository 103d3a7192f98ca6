//! The legs of a multigrid cycle, each one pipeline: smoothing and transfers in a single trip
//! through memory.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::dispatch;

use super::buffer::{Buffer, LANES, Shared};
use super::layout::{deinterleave, interleave};
use super::rules::{GaussSeidelUpdate, Prolong, Restrict, Scale};
use super::source::Source;
use super::stencil::Stencil;
use super::sweeps::Gains;
use super::walk::Walk;
use crate::Real;
use crate::poisson::hierarchy::{Coarsening, Coarsest, FineResidual, Levels};
use crate::real::dot;

#[derive(Default)]
pub(crate) struct TunedLevels<P> {
    levels: Vec<Level<P>>,
    /// b · x for each band of the finest level.
    products: Vec<f64>,
    coarsest: Option<Coarsest>,
}

struct Level<P> {
    stencil: Arc<Stencil<P>>,
    gains: Gains<P>,
    x: Buffer<P>,
    /// Untouched on the finest level when the residual is already in this precision.
    b: Buffer<P>,
    staging: Option<Staging<P>>,
}

/// The next level's right-hand side, and later its answer, in an order in which the parents of a
/// fine line are contiguous. The next level's extra nodes come last.
struct Staging<P> {
    values: Buffer<P>,
    rows: StagingRows,
    /// 1 if two fine slabs make a coarse one.
    slab_shift: usize,
    rows_per_slab: usize,
    first_extra: usize,
}

#[derive(Clone, Copy)]
struct StagingRows {
    /// The slots of half a fine row.
    half: usize,
    /// x is halved, and rows are in natural order. Otherwise they are even cells, then odd.
    merges_x: bool,
}

impl StagingRows {
    fn row(self, row: usize) -> Range<usize> {
        let pitch = if self.merges_x { self.half } else { 2 * self.half };
        row * pitch..(row + 1) * pitch
    }

    fn place(self, row: usize, i: usize) -> usize {
        self.row(row).start + if self.merges_x { i } else { i % 2 * self.half + i / 2 }
    }
}

impl<P: Real> TunedLevels<P> {
    pub fn is_empty(&self) -> bool {
        self.levels.is_empty()
    }

    pub fn finest(&self) -> Arc<Stencil<P>> {
        self.levels[0].stencil.clone()
    }

    /// Adds the next coarser level. Its irregular nodes must include all with an extra parent.
    pub fn push(&mut self, mut stencil: Stencil<P>, coarsening: Option<&Coarsening>) {
        let staging = coarsening.map(|merged| {
            let (shift, coarse, coarse_extras) =
                (merged.shift, merged.coarse, merged.extra_cells.len());
            let (fine, width) = (stencil.layout.shape, coarse.size()[0]);
            let rows = StagingRows {
                half: fine.size()[0].div_ceil(2).next_multiple_of(LANES),
                merges_x: shift[0] == 1,
            };
            let first_extra = rows.row(coarse.rows()).start;
            for line in stencil.layout.lines.iter_mut().filter(|line| !line.slots.is_empty()) {
                let [i, j, k] = fine.position(line.cell);
                let row = coarse.index([0, j >> shift[1], k >> shift[2]]) / width;
                line.parent = rows.place(row, i >> shift[0]) as isize - line.slots.start as isize;
            }
            for node in &mut stencil.nodes {
                let parent = merged.parent(node.number as usize);
                let extra = parent.checked_sub(coarse.cells());
                assert!(
                    extra.is_none_or(|extra| extra < coarse_extras),
                    "an irregular node has no parent"
                );
                node.parent = extra
                    .map_or_else(|| rows.place(parent / width, parent % width), |n| first_extra + n)
                    as u32;
            }
            let (slab_shift, rows_per_slab) =
                (shift[fine.dimensions() - 1], coarse.rows() / coarse.slabs());
            Staging {
                values: Buffer::zeros(first_extra + coarse_extras),
                rows,
                slab_shift,
                rows_per_slab,
                first_extra,
            }
        });
        if self.is_empty() {
            self.products = vec![0.0; stencil.pipeline.bands];
        }
        let (gains, x, b) = (stencil.gains(P::recip), stencil.zeros(), stencil.zeros());
        self.levels.push(Level { stencil: Arc::new(stencil), gains, x, b, staging });
    }

    /// If there are factors, makes them the direct solve of the latest level, built from `source`.
    pub fn end_with(&mut self, coarsest: Option<Coarsest>, source: &impl Source) {
        let Some(mut coarsest) = coarsest else { return };
        let stencil = &self.levels[self.levels.len() - 1].stencil;
        coarsest
            .places
            .iter_mut()
            .for_each(|place| *place = stencil.locate(source, *place as u32).1);
        self.coarsest = Some(coarsest);
    }

    /// A level, and the staging array between it and the finer one.
    fn split(levels: &mut [Level<P>], level: usize) -> (&mut Level<P>, Option<&mut Staging<P>>) {
        let (finer, rest) = levels.split_at_mut(level);
        (&mut rest[0], finer.last_mut().and_then(|finer| finer.staging.as_mut()))
    }
}

/// The residual itself, if it is in the precision of the cycles.
fn same_precision<'a, T: Real, P: Real>(top: FineResidual<'a, T>) -> Option<&'a [P]> {
    (T::NAME == P::NAME).then(|| bytemuck::cast_slice(top.r))
}

/// After a sweep, regular black cells have no residual, and a sweep back overwrites them unread.
/// So transfers beside a sweep skip them.
fn transfer_walk(sweeps: usize) -> Walk {
    if sweeps == 0 { Walk::FORWARD } else { Walk { all_irregular: true, ..Walk::FORWARD.only(0) } }
}

impl<P: Real> Stencil<P> {
    fn rows_of(&self, band: usize) -> Range<usize> {
        let (slabs, rows_per_slab) = (self.layout.slabs_of(band), self.layout.lines_per_slab / 2);
        slabs.start * rows_per_slab..slabs.end * rows_per_slab
    }

    /// Copies one band of b from the staging array `above`.
    ///
    /// # Safety
    /// Both arrays belong to this level, and nothing else touches this band of b.
    unsafe fn receive(&self, band: usize, b: Shared<P>, (above, rows): (Shared<P>, StagingRows)) {
        dispatch!(self.pipeline.cpu.level, _ => for row in self.rows_of(band) {
            let [even, odd] = self.layout.halves(row);
            // SAFETY: the caller guarantees this level's arrays, and sole access to this band of b.
            let (even, odd, staged) = unsafe { (b.slice_mut(even), b.slice_mut(odd), above.slice(rows.row(row))) };
            if rows.merges_x {
                deinterleave(&staged[..even.len() + odd.len()], even, odd);
            } else {
                even.copy_from_slice(&staged[..even.len()]);
                odd.copy_from_slice(&staged[rows.half..][..odd.len()]);
            }
        });
    }

    /// Copies one band of x to the staging array `above`.
    ///
    /// # Safety
    /// Both arrays belong to this level, and nothing else writes this band of either.
    unsafe fn publish(&self, band: usize, x: Shared<P>, (above, rows): (Shared<P>, StagingRows)) {
        dispatch!(self.pipeline.cpu.level, _ => for row in self.rows_of(band) {
            let [even, odd] = self.layout.halves(row);
            // SAFETY: the caller guarantees this level's arrays, and no other writer in this band.
            let (even, odd, staged) = unsafe { (x.slice(even), x.slice(odd), above.slice_mut(rows.row(row))) };
            if rows.merges_x {
                interleave(even, odd, &mut staged[..even.len() + odd.len()]);
            } else {
                staged[..even.len()].copy_from_slice(even);
                staged[rows.half..][..odd.len()].copy_from_slice(odd);
            }
        });
    }
}

impl<P: Real> Staging<P> {
    fn share(&mut self) -> (Shared<P>, StagingRows) {
        let len = self.values.len();
        (Shared::write(&mut self.values, len), self.rows)
    }

    fn extras(&mut self) -> &mut [P] {
        &mut self.values[self.first_extra..]
    }
}

impl<T: Real, P: Real> Levels<T> for TunedLevels<P> {
    type Value = P;

    fn down(&mut self, level: usize, top: FineResidual<T>, fresh: bool, sweeps: usize) {
        let (Level { stencil, gains, x, b, staging }, above) = Self::split(&mut self.levels, level);
        let (layout, len) = (&stencil.layout, stencil.len());
        let above = above.filter(|_| fresh).map(|above| {
            b[layout.len..].copy_from_slice(above.extras());
            x[layout.len..].fill(P::zero());
            above.share()
        });
        let borrowed = same_precision(top).filter(|_| level == 0);
        let (x, b) = (
            Shared::write(x, len),
            borrowed.map_or_else(|| Shared::write(b, len), |r| Shared::read(r, len)),
        );
        let (gain, diagonal) = (stencil.share_gains(gains), stencil.share_diagonal());
        let below = staging.as_mut().map(|staging| {
            staging.extras().fill(P::zero());
            (staging.share(), staging.slab_shift, staging.rows_per_slab)
        });
        // A coarse slab is restricted with the last of its fine slabs. The first may lie in the
        // band before, whose neighbours must be final too: hence one idle stage.
        let (smoothing, restriction) = (usize::from(fresh), usize::from(fresh) + 2 * sweeps + 1);
        let stages = if below.is_some() { restriction + 1 } else { restriction - 1 };
        // From zero, the first red cells need no neighbours, and the black ones are overwritten
        // unread. So unless irregular nodes read them, x is not cleared.
        let skips_zeros = fresh && sweeps > 0 && stencil.nodes.is_empty();
        stencil.in_place().run(stages, &|stage, band| {
            let slabs = layout.slabs_of(band);
            if stage < smoothing {
                let slots = layout.slots_of(slabs);
                // SAFETY: these slots and rows are this band's, which only this call touches now.
                unsafe {
                    if !skips_zeros {
                        x.slice_mut(slots.clone()).fill(P::zero());
                    }
                    if let Some(above) = above {
                        stencil.receive(band, b, above);
                    } else if borrowed.is_none() {
                        // At unit length, any residual is within the range of f32.
                        let (r, b, scale) =
                            (&top.r[slots.clone()], b.slice_mut(slots), 1.0 / top.norm);
                        dispatch!(stencil.pipeline.cpu.level, _ => {
                            b.iter_mut().zip(r).for_each(|(b, r)| *b = P::of(r.wide() * scale));
                        });
                    }
                }
            } else if stage == smoothing && skips_zeros {
                // SAFETY: the lengths are checked, and the rule reads no neighbours.
                unsafe { stencil.visit(Scale { r: b, z: x, gain }, slabs, Walk::FORWARD.only(0)) };
            } else if stage < smoothing + 2 * sweeps {
                // SAFETY: the lengths are checked; it writes one colour and reads the other.
                unsafe {
                    stencil.gauss_seidel(
                        GaussSeidelUpdate { x, b, gain },
                        slabs,
                        Walk::FORWARD.only((stage - smoothing) % 2),
                    )
                };
            } else if let Some(((staging, rows), shift, rows_per_slab)) =
                below.filter(|_| stage == restriction)
            {
                let last = slabs.end == layout.shape.slabs();
                let coarse =
                    slabs.start >> shift..(slabs.end + if last { shift } else { 0 }) >> shift;
                let fine = coarse.start << shift..(coarse.end << shift).min(slabs.end);
                let staged = rows.row(coarse.start * rows_per_slab).start
                    ..rows.row(coarse.end * rows_per_slab).start;
                // SAFETY: this call alone writes these coarse slabs and their extra nodes.
                unsafe {
                    staging.slice_mut(staged).fill(P::zero());
                    stencil.visit(
                        Restrict { x, b, diagonal, staging },
                        fine,
                        transfer_walk(sweeps),
                    );
                }
            }
        });
    }

    fn up(&mut self, level: usize, top: FineResidual<T>, last: bool, sweeps: usize) {
        let bands = self.products.len();
        let products = Shared::write(&mut self.products, bands);
        let (Level { stencil, gains, x: answer, b, staging }, mut finer) =
            Self::split(&mut self.levels, level);
        let (layout, len, gain) = (&stencil.layout, stencil.len(), stencil.share_gains(gains));
        let rhs = same_precision(top).filter(|_| level == 0).unwrap_or(b);
        let (x, b) = (Shared::write(answer, len), Shared::read(rhs, len));
        let (above, below) =
            (finer.as_mut().map(|finer| finer.share()), staging.as_mut().map(Staging::share));
        let pipeline = stencil.in_place();
        // The up leg mirrors the down leg, so it starts on the bands that are still in the cache.
        pipeline.run_towards(true, 1 + 2 * sweeps + usize::from(last), &|stage, band| {
            let slabs = layout.slabs_of(band);
            // SAFETY: the lengths are checked. The first stage writes its own band and reads no
            // neighbour, a sweep writes one colour and reads the other, and the last stage reads
            // its own band, which is final.
            unsafe {
                match (stage, below, above) {
                    (0, Some((staging, _)), _) => {
                        _ = stencil.visit(
                            Prolong { x, gain, staging },
                            slabs,
                            transfer_walk(sweeps),
                        )
                    }
                    (0, None, _) => {}
                    _ if stage <= 2 * sweeps => stencil.gauss_seidel(
                        GaussSeidelUpdate { x, b, gain },
                        slabs,
                        Walk::BACKWARD.only(stage % 2),
                    ),
                    (_, _, Some(above)) => stencil.publish(band, x, above),
                    (_, _, None) => {
                        let slots = layout.slots_of(slabs);
                        let (b, x) = (&rhs[slots.clone()], x.slice(slots));
                        products.slice_mut(band..band + 1)[0] =
                            dispatch!(pipeline.cpu.level, _ => dot(b, x));
                    }
                }
            }
        });
        if let Some(finer) = finer.filter(|_| last) {
            finer.extras().copy_from_slice(&answer[layout.len..]);
        }
    }

    fn is_exact(&self) -> bool {
        self.coarsest.is_some()
    }

    fn solve_last(&mut self, top: FineResidual<T>) {
        let borrowed = same_precision(top).filter(|_| self.levels.len() == 1);
        if let (Some(coarsest), Some(Level { x, b, .. })) =
            (&mut self.coarsest, self.levels.last_mut())
        {
            coarsest.solve(borrowed.unwrap_or(b), x);
        }
    }

    fn answer(&self, top: FineResidual<T>) -> (&[P], f64) {
        let scale = if same_precision::<T, P>(top).is_some() { 1.0 } else { top.norm };
        (&self.levels[0].x, scale * self.products.iter().sum::<f64>())
    }
}
