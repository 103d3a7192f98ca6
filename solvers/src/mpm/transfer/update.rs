//! From the grid to the particles.

use std::array::from_fn;

use fearless_simd::dispatch;

use super::exchange::{BATCH, MASS, Sample};
use super::{CHUNK, Transfer, WORK, inverse_mass};
use crate::Real;
use crate::mpm::Particles;
use crate::mpm::matrix::advance;
use crate::mpm::scheme::batched::Gathering;

impl<T: Real, const D: usize> Transfer<T, D> {
    /// Turns momentum into velocity, and samples that at the particles if the scheme reads it.
    pub(in crate::mpm) fn normalise(&mut self, particles: &Particles<T, D>) {
        let (cpu, work) = (&self.cpu, WORK * particles.len());
        cpu.for_each(work, self.field.chunks_mut(CHUNK), |nodes| {
            dispatch!(cpu.level, _ => for node in nodes {
                let gain = inverse_mass(node);
                *node = from_fn(|a| if a == MASS { node[a] } else { node[a] * gain });
            });
        });
        if !self.settings.properties().has_old_velocity {
            return;
        }
        self.exchange.set_gather_field(&self.field);
        self.old_velocities.resize(particles.len(), [T::zero(); D]);
        let chunks = particles.positions.chunks(CHUNK).zip(self.old_velocities.chunks_mut(CHUNK));
        cpu.for_each(work, chunks, |(positions, velocities)| {
            let mut samples = Sample::batch();
            for (positions, velocities) in positions.chunks(BATCH).zip(velocities.chunks_mut(BATCH))
            {
                self.exchange.gather(positions, None, &mut samples);
                for (velocity, old) in velocities.iter_mut().zip(&samples) {
                    *velocity = from_fn(|a| old.value[a]);
                }
            }
        });
    }

    /// Lets the scheme update the particles from the field. With a time step, it also deforms and
    /// moves them.
    pub(in crate::mpm) fn update_particles(
        &mut self,
        particles: &mut Particles<T, D>,
        time_step: Option<T>,
    ) {
        self.exchange.set_gather_field(&self.field);
        let (work, size) = (WORK * particles.len(), self.grid.size().map(T::of));
        let (affine, gradient) =
            (self.settings.affine_basis(), time_step.map(|_| self.settings.gradient_basis()));
        let Particles { positions, velocities, affines, deformations, masses, compactions, .. } =
            particles;
        let chunks = (positions.chunks_mut(CHUNK).zip(velocities.chunks_mut(CHUNK)))
            .zip(affines.chunks_mut(CHUNK).zip(deformations.chunks_mut(CHUNK)));
        self.cpu.for_each(work, chunks.enumerate(), |(chunk, ((positions, velocities), (affines, deformations)))| {
            let (mut samples, mut transports) = (Sample::batch(), [[T::zero(); D]; BATCH]);
            let batches = (positions.chunks_mut(BATCH).zip(velocities.chunks_mut(BATCH)))
                .zip(affines.chunks_mut(BATCH).zip(deformations.chunks_mut(BATCH)));
            for (first, ((positions, velocities), (affines, deformations))) in (chunk * CHUNK..).step_by(BATCH).zip(batches) {
                self.exchange.gather(positions, gradient.or(affine), &mut samples);
                if let Some(time_step) = time_step {
                    dispatch!(self.cpu.level, _ => for (deformation, sample) in deformations.iter_mut().zip(&samples) {
                        *deformation = advance(time_step, &sample.matrix, deformation);
                    });
                    if affine.is_some() && affine != gradient {
                        self.exchange.gather(positions, affine, &mut samples);
                    }
                }
                let batch = Gathering {
                    masses: &masses[first..][..positions.len()],
                    velocities,
                    affines,
                    deformations,
                    compactions: &compactions[first..],
                    old_velocities: self.old_velocities.get(first..).unwrap_or_default(),
                    samples: &samples,
                    transports: &mut transports,
                    time_step: time_step.unwrap_or(T::zero()),
                };
                self.scheme.update(&self.cpu, batch);
                let Some(time_step) = time_step else { continue };
                dispatch!(self.cpu.level, _ => for (position, transport) in positions.iter_mut().zip(&transports) {
                    *position = from_fn(|a| num_traits::clamp(position[a] + time_step * transport[a], T::zero(), size[a]));
                });
            }
        });
    }
}
