//! The passes of conjugate gradients and of its simple preconditioners.

use std::sync::Arc;

use fearless_simd::dispatch;

use super::buffer::Shared;
use super::rules::{Advance, Backward, Curvature, Forward, Scale, Subtract};
use super::site::Rule;
use super::stencil::Stencil;
use super::sweeps::Gains;
use super::walk::Walk;
use crate::Real;
use crate::poisson::space::{Norms, Space};

/// Vectors in the layout of a stencil.
pub(crate) struct TunedSpace<T> {
    stencil: Arc<Stencil<T>>,
    /// The sums of each band. Adding them in order makes totals independent of the threads.
    sums: Vec<[f64; 2]>,
}

impl<T: Real> TunedSpace<T> {
    pub fn new(stencil: Arc<Stencil<T>>) -> Self {
        Self { sums: vec![[0.0; 2]; stencil.pipeline.bands], stencil }
    }

    /// Runs `prepare` on each band, then `rule`, and adds up the rule's sums. Passes with and
    /// without `prepare` alternate, and run in opposite directions, so each starts in the cache.
    ///
    /// # Safety
    /// The rule's arrays belong to the stencil, and it writes no array whose neighbours it reads.
    unsafe fn total<R: Rule<T> + Sync>(
        &mut self,
        prepare: Option<&(dyn Fn(usize) + Sync)>,
        rule: R,
    ) -> [f64; 2] {
        let stencil = &*self.stencil;
        let sums = Shared::write(&mut self.sums, stencil.pipeline.bands);
        stencil.pipeline.run_towards(
            prepare.is_none(),
            1 + usize::from(prepare.is_some()),
            &|stage, band| match prepare {
                Some(prepare) if stage == 0 => prepare(band),
                // SAFETY: the caller vouches for the rule's arrays, and each band has its own sums.
                _ => unsafe {
                    sums.slice_mut(band..band + 1)[0] =
                        stencil.visit(rule, stencil.layout.slabs_of(band), Walk::FORWARD);
                },
            },
        );
        self.sums.iter().fold([0.0; 2], |total, sums| [total[0] + sums[0], total[1] + sums[1]])
    }

    /// z ← gain × r. Returns r · z.
    pub fn scale(&mut self, gains: &Gains<T>, r: &[T], z: &mut [T]) -> f64 {
        let len = self.stencil.len();
        let rule = Scale {
            r: Shared::read(r, len),
            z: Shared::write(z, len),
            gain: self.stencil.share_gains(gains),
        };
        // SAFETY: the lengths are checked, and the rule reads no neighbours.
        unsafe { self.total(None, rule)[0] }
    }
}

impl<T: Real> Stencil<T> {
    /// Solves (P + L) P⁻¹ (P + L)ᵀ z = r, where L is the lower triangle of A and the gains are
    /// 1 / P. Returns r · z. The stencil must be in wavefront order for this to be right.
    pub fn solve_triangles(&self, gains: &Gains<T>, r: &[T], z: &mut [T]) -> f64 {
        let (r, z, gain) =
            (Shared::read(r, self.len()), Shared::write(z, self.len()), self.share_gains(gains));
        let slabs = || 0..self.layout.lines.len() / self.layout.lines_per_slab;
        // SAFETY: the lengths are checked, and this thread is the only one.
        unsafe {
            self.visit(Forward { r, z, gain }, slabs(), Walk::FORWARD);
            self.visit(Backward { r, z, gain }, slabs(), Walk::BACKWARD)[0]
        }
    }
}

impl<T: Real> Space<T> for TunedSpace<T> {
    fn len(&self) -> usize {
        self.stencil.len()
    }

    fn threads(&self) -> (crate::Cpu, usize) {
        (self.stencil.pipeline.cpu.clone(), self.stencil.pipeline.cells)
    }

    fn load(&mut self, b: &[T], guess: &[T], x: &mut [T], r: &mut [T]) -> f64 {
        self.stencil.pack(guess, x);
        self.stencil.pack(b, r);
        let len = self.len();
        let rule = Subtract {
            x: Shared::read(x, len),
            r: Shared::write(r, len),
            diagonal: self.stencil.share_diagonal(),
        };
        // SAFETY: the lengths are checked, and x is only read.
        unsafe { self.total(None, rule)[0] }
    }

    fn store(&self, x: &[T], solution: &mut [T]) {
        self.stencil.unpack(x, solution);
    }

    fn update_direction<Z: Real>(&mut self, z: &[Z], beta: f64, p: &mut [T]) -> f64 {
        let (stencil, beta) = (self.stencil.clone(), T::of(beta));
        let p = Shared::write(p, stencil.len());
        assert_eq!(stencil.len(), stencil.layout.len, "extra nodes exist on coarse levels only");
        let update = |band| {
            let slots = stencil.layout.slots_of(stencil.layout.slabs_of(band));
            // SAFETY: these slots are this band's, and its neighbours read them a stage later.
            let (z, p) = (&z[slots.clone()], unsafe { p.slice_mut(slots) });
            dispatch!(stencil.pipeline.cpu.level, _ => crate::poisson::space::update_direction(z, beta, p));
        };
        // SAFETY: the length is checked, and the rule writes nothing.
        unsafe { self.total(Some(&update), Curvature { p, diagonal: stencil.share_diagonal() })[0] }
    }

    fn advance(&mut self, alpha: f64, p: &[T], x: &mut [T], r: &mut [T]) -> Norms {
        let (len, diagonal) = (self.len(), self.stencil.share_diagonal());
        let (p, x, r) = (Shared::read(p, len), Shared::write(x, len), Shared::write(r, len));
        // SAFETY: the lengths are checked, and p is only read.
        let [residual, scaled_x] =
            unsafe { self.total(None, Advance { p, x, r, diagonal, alpha: T::of(alpha) }) };
        Norms { residual, scaled_x }
    }
}
