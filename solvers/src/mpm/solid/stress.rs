//! The stress that each particle exerts.

use std::array::from_fn;
use std::sync::atomic::{AtomicU32, Ordering};

use fearless_simd::dispatch;

use super::Solid;
use crate::Real;
use crate::mpm::material::{GROUP, Principal, State, plain, tuned};
use crate::mpm::transfer::{CHUNK, WORK};
use crate::mpm::{Particles, Stencil};

impl<T: Real, const D: usize> Solid<T, D> {
    /// Applies plastic flow, sets each load to V τ with its columns times `scale`, and finds the
    /// speed of the fastest wave.
    pub(super) fn load_stresses(&mut self, scale: [f64; D]) {
        let (models, Self { transfer, particles, loads, stiffnesses, .. }) =
            (&self.models.clone(), &mut *self);
        let (cpu, work, scale) = (&transfer.cpu, WORK * particles.len(), scale.map(T::of));
        let Particles { deformations, compactions, histories, masses, volumes, materials, .. } =
            particles;
        let chunks = (deformations
            .chunks_mut(CHUNK)
            .zip(loads.chunks_mut(CHUNK).zip(stiffnesses.chunks_mut(CHUNK))))
        .zip(compactions.chunks_mut(CHUNK).zip(histories.chunks_mut(CHUNK)));
        // Non-negative floats sort in the order of their bit patterns, with NaN last.
        let fastest = AtomicU32::new(0);
        cpu.for_each(work, chunks.enumerate(), |(chunk, ((deformations, (loads, stiffnesses)), (compactions, histories)))| {
            let (mut group, mut axes) = (Principal::new(), tuned::Axes::new());
            let parts = (deformations.chunks_mut(GROUP).zip(loads.chunks_mut(GROUP)))
                .zip(compactions.chunks_mut(GROUP).zip(histories.chunks_mut(GROUP)))
                .zip(stiffnesses.chunks_mut(GROUP));
            for (first, (((deformations, loads), (compactions, histories)), moduli)) in (chunk * CHUNK..).step_by(GROUP).zip(parts) {
                let (count, volumes) = (loads.len(), &volumes[first..][..loads.len()]);
                let materials = &materials[first..][..count];
                if transfer.settings.stencil != Stencil::Tuned {
                    for p in 0..count {
                        let state = State { compaction: compactions[p], history: histories[p] };
                        let (new, stress) = plain::respond(&*models[usize::from(materials[p])], &mut deformations[p], state);
                        (compactions[p], histories[p], moduli[p]) = (new.state.compaction, new.state.history, new.modulus);
                        loads[p] = from_fn(|a| from_fn(|b| stress[a][b] * volumes[p] * scale[b]));
                    }
                    continue;
                }
                group.compactions[..count].copy_from_slice(compactions);
                group.histories[..count].copy_from_slice(histories);
                axes.decompose(cpu, deformations, &mut group);
                if let [model] = &models[..] {
                    model.respond_all(cpu, &mut group, 0..count);
                } else {
                    materials.chunk_by(u8::eq).fold(0, |start, run| {
                        models[usize::from(run[0])].respond_all(cpu, &mut group, start..start + run.len());
                        start + run.len()
                    });
                }
                axes.compose(cpu, &group, (volumes, scale), deformations, loads);
                compactions.copy_from_slice(&group.compactions[..count]);
                histories.copy_from_slice(&group.histories[..count]);
                moduli.copy_from_slice(&group.moduli[..count]);
            }
            let own = stiffnesses.iter_mut().zip(&volumes[chunk * CHUNK..]).zip(&masses[chunk * CHUNK..]);
            let squared = dispatch!(cpu.level, _ => own.fold(0, |most, ((stiffness, &volume), &mass)| {
                *stiffness *= volume;
                most.max(((*stiffness / mass).wide() as f32).abs().to_bits())
            }));
            fastest.fetch_max(squared, Ordering::Relaxed);
        });
        self.wave_speed = f64::from(f32::from_bits(fastest.into_inner())).sqrt();
    }
}
