//! The stress that each particle exerts.

use std::array::from_fn;

use fearless_simd::dispatch;

use super::Solid;
use crate::Real;
use crate::mpm::material::plain::{Strain, narrow};
use crate::mpm::material::tuned;
use crate::mpm::transfer::{CHUNK, WORK};
use crate::mpm::{Particles, Stencil};

impl<T: Real, const D: usize> Solid<T, D> {
    /// Applies plastic flow, and sets each load to −Δt (V / m) τ, with C added if `is_fused`.
    pub(super) fn load_stresses(&mut self, time_step: f64, is_fused: bool) {
        let (material, transfer, work) =
            (&self.settings.material, &self.transfer, WORK * self.particles.len());
        let Particles { deformations, compactions, masses, volumes, affines, .. } =
            &mut self.particles;
        let scale = transfer.gradient().1.map(|scale| scale * T::of(-time_step));
        // Small chunks stay in the L1 cache between the two loops.
        let size = CHUNK / 8;
        let chunks = deformations
            .chunks_mut(CHUNK)
            .zip(compactions.chunks_mut(CHUNK))
            .zip(self.loads.chunks_mut(CHUNK));
        transfer.cpu.for_each(work, chunks.enumerate(), |(chunk, ((deformations, compactions), loads))| {
            let parts = deformations.chunks_mut(size).zip(compactions.chunks_mut(size)).zip(loads.chunks_mut(size));
            dispatch!(transfer.cpu.level, simd => for (first, ((deformations, compactions), loads)) in (chunk * CHUNK..).step_by(size).zip(parts) {
                if transfer.settings.stencil == Stencil::Tuned {
                    tuned::update_stress(simd, material, deformations, compactions, loads);
                } else {
                    for ((deformation, compaction), load) in deformations.iter_mut().zip(compactions).zip(&mut *loads) {
                        *load = narrow(&Strain::after_flow(material, deformation, compaction).stress());
                    }
                }
                for (((load, affine), &volume), &mass) in loads.iter_mut().zip(&affines[first..]).zip(&volumes[first..]).zip(&masses[first..]) {
                    let (lightness, share) = (volume / mass, if is_fused { T::one() } else { T::zero() });
                    *load = from_fn(|a| from_fn(|b| load[a][b] * (lightness * scale[b]) + share * affine[a][b]));
                }
            });
        });
    }

    pub(super) fn strains(&self) -> impl Iterator<Item = Strain> {
        let own = self
            .particles
            .deformations
            .iter()
            .copied()
            .zip(self.particles.compactions.iter().copied());
        own.map(|(mut deformation, mut compaction)| {
            Strain::after_flow(&self.settings.material, &mut deformation, &mut compaction)
        })
    }
}
