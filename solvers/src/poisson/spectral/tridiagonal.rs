//! The systems along the last axis, one for each mode, all eliminated side by side.

use std::ops::Range;

use fearless_simd::dispatch;

use crate::grid::Side;
use crate::poisson::tuned::{Strip, for_strips};
use crate::{Cpu, Real};

/// (λ + c × the second difference) x = b, for each mode's λ. Slab n of an array holds unknown n of
/// every system.
///
/// A periodic axis is folded into its symmetric half and its antisymmetric half, each of which is
/// tridiagonal.
pub(super) struct Tridiagonal<T> {
    modes: usize,
    cyclic: bool,
    /// The coupling between each slab and the one before; and a last zero.
    links: Vec<T>,
    /// 1 / pivot, and 0 for the last pivot of a singular system.
    gains: Vec<T>,
}

impl<T: Real> Tridiagonal<T> {
    pub fn new(n: usize, sides: [Side; 2], coupling: f64, eigenvalues: &[f64]) -> Self {
        let (cyclic, half) = (sides[0] == Side::Periodic && n > 1, n.div_ceil(2));
        let (mut links, mut leaks, mut masses) =
            (vec![coupling; n + 1], vec![0.0; n], vec![1.0; n]);
        (links[0], links[n]) = (0.0, 0.0);
        for (end, side) in [0, n - 1].into_iter().zip(sides) {
            leaks[end] += if side == Side::Open { coupling } else { 0.0 };
        }
        if cyclic {
            // The antisymmetric half is coupled to its own negative at both ends, or, if n is odd,
            // to a zero in the middle cell. That cell has half weight in the symmetric half.
            links[half] = 0.0;
            leaks[n - 1] += 2.0 * coupling;
            leaks[half] += if n.is_multiple_of(2) { 2.0 * coupling } else { coupling };
            masses[half - 1] = if n.is_multiple_of(2) { 1.0 } else { 0.5 };
        }
        // Each pivot is the link to the next slab plus positive terms, so nothing cancels.
        let (mut gains, mut behind) =
            (Vec::with_capacity(n * eigenvalues.len()), vec![0.0; eigenvalues.len()]);
        for slab in 0..n {
            gains.extend(eigenvalues.iter().zip(&mut behind).map(|(eigenvalue, behind)| {
                let own = masses[slab] * eigenvalue + leaks[slab] + *behind;
                let gain =
                    if own + links[slab + 1] > 0.0 { 1.0 / (own + links[slab + 1]) } else { 0.0 };
                *behind = own * links[slab + 1] * gain;
                T::of(gain)
            }));
        }
        Self {
            modes: eigenvalues.len(),
            cyclic,
            links: links.into_iter().map(T::of).collect(),
            gains,
        }
    }

    pub fn is_cyclic(&self) -> bool {
        self.cyclic
    }

    pub fn solve(&self, cpu: &Cpu, x: &mut [T]) {
        let slabs = self.links.len() - 1;
        for_strips(cpu, x, self.modes, &|mut strip| {
            self.fold(&mut strip, 0.5);
            self.forward(cpu, &mut strip, 0..slabs);
            self.backward(cpu, &mut strip, 0..slabs);
            self.fold(&mut strip, 1.0);
        });
    }

    /// Forward elimination for the slabs that hold `cells`, once it is done for those before.
    pub fn eliminate(&self, cpu: &Cpu, x: &mut [T], cells: Range<usize>) {
        self.forward(
            cpu,
            &mut Strip::whole(x, self.modes),
            cells.start / self.modes..cells.end / self.modes,
        );
    }

    /// Back substitution for the slabs that hold `cells`, once it is done for those after.
    pub fn substitute(&self, cpu: &Cpu, x: &mut [T], cells: Range<usize>) {
        self.backward(
            cpu,
            &mut Strip::whole(x, self.modes),
            cells.start / self.modes..cells.end / self.modes,
        );
    }

    fn forward(&self, cpu: &Cpu, strip: &mut Strip<T>, slabs: Range<usize>) {
        dispatch!(cpu.level, _ => for slab in slabs {
            let (gains, link) = (&self.gains[slab * self.modes..][strip.columns()], self.links[slab]);
            if slab == 0 {
                strip.row(0).iter_mut().zip(gains).for_each(|(x, &gain)| *x *= gain);
            } else {
                let (before, own) = strip.rows(slab - 1, slab);
                own.iter_mut().zip(before).zip(gains).for_each(|((x, before), &gain)| *x = (*x + link * *before) * gain);
            }
        });
    }

    fn backward(&self, cpu: &Cpu, strip: &mut Strip<T>, slabs: Range<usize>) {
        dispatch!(cpu.level, _ => for slab in (slabs.start..slabs.end.min(self.links.len() - 2)).rev() {
            let (gains, link) = (&self.gains[slab * self.modes..][strip.columns()], self.links[slab + 1]);
            let (own, after) = strip.rows(slab, slab + 1);
            own.iter_mut().zip(after).zip(gains).for_each(|((x, after), &gain)| *x += link * gain * *after);
        });
    }

    /// With a `scale` of ½, splits a periodic axis into its two halves. With 1, joins them.
    fn fold(&self, strip: &mut Strip<T>, scale: f64) {
        let (n, splits, scale) =
            (if self.cyclic { self.links.len() - 1 } else { 0 }, scale < 1.0, T::of(scale));
        for slab in 0..n / 2 {
            let (low, high) = strip.rows(slab, n - 1 - slab);
            for (low, high) in low.iter_mut().zip(high) {
                (*low, *high) = (scale * (*low + *high), scale * (*low - *high));
            }
        }
        if splits && n % 2 == 1 {
            strip.row(n / 2).iter_mut().for_each(|middle| *middle *= scale);
        }
    }
}
