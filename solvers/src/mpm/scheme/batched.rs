//! The loops that inline a scheme's maths, so that one dynamic call serves many particles.

use std::array::from_fn;

use fearless_simd::dispatch;

use super::{Gathered, Particle, Scheme};
use crate::mpm::Particles;
use crate::mpm::matrix::{Matrix, determinant};
use crate::mpm::transfer::exchange::{Load, MASS, Sample};
use crate::{Cpu, Real};

/// Some particles, each with its samples of the grid.
pub(in crate::mpm) struct Gathering<'a, T, const D: usize> {
    pub masses: &'a [T],
    pub velocities: &'a mut [[T; D]],
    pub affines: &'a mut [Matrix<T, D>],
    pub deformations: &'a [Matrix<T, D>],
    pub compactions: &'a [T],
    /// Empty unless the scheme reads them.
    pub old_velocities: &'a [[T; D]],
    pub samples: &'a [Sample<T, D>],
    /// Receives the velocity with which each moves.
    pub transports: &'a mut [[T; D]],
    pub time_step: T,
}

pub(in crate::mpm) trait BatchedScheme<T: Real, const D: usize>:
    Send + Sync
{
    /// What the `members` scatter. Their `stresses`, if any, are added to their matrices.
    fn loads(
        &self,
        particles: &Particles<T, D>,
        stresses: Option<&[Matrix<T, D>]>,
        members: &[u32],
        out: &mut [Load<T, D>],
    );

    fn update(&self, cpu: &Cpu, batch: Gathering<T, D>);
}

impl<S: Scheme, T: Real, const D: usize> BatchedScheme<T, D> for S {
    fn loads(
        &self,
        particles: &Particles<T, D>,
        stresses: Option<&[Matrix<T, D>]>,
        members: &[u32],
        out: &mut [Load<T, D>],
    ) {
        let (count, zero) = (particles.len(), [[T::zero(); D]; D]);
        let (masses, velocities, affines) = (
            &particles.masses[..count],
            &particles.velocities[..count],
            &particles.affines[..count],
        );
        for (p, out) in members.iter().map(|&p| p as usize).zip(out) {
            let affine = if self.properties().is_affine { affines[p] } else { zero };
            let Particle { mass, velocity, affine } =
                self.to_grid(Particle { mass: masses[p], velocity: velocities[p], affine });
            let stress = stresses.map_or(zero, |own| own[p]);
            out.node = from_fn(|a| if a < D { mass * velocity[a] } else { T::zero() });
            out.node[MASS] = mass;
            if self.properties().is_affine || stresses.is_some() {
                out.matrix = from_fn(|a| from_fn(|b| mass * affine[a][b] + stress[a][b]));
            }
        }
    }

    fn update(&self, cpu: &Cpu, batch: Gathering<T, D>) {
        dispatch!(cpu.level, _ => update(self, batch));
    }
}

#[inline(always)]
fn update<T: Real, const D: usize>(scheme: &impl Scheme, batch: Gathering<T, D>) {
    let (count, properties, unknown) = (batch.masses.len(), scheme.properties(), [T::nan(); D]);
    let (velocities, affines, transports) = (
        &mut batch.velocities[..count],
        &mut batch.affines[..count],
        &mut batch.transports[..count],
    );
    let (deformations, compactions, samples) =
        (&batch.deformations[..count], &batch.compactions[..count], &batch.samples[..count]);
    let old = &batch.old_velocities[..if properties.has_old_velocity { count } else { 0 }];
    for p in 0..count {
        let grid = Gathered {
            velocity: from_fn(|a| samples[p].value[a]),
            old_velocity: if properties.has_old_velocity { old[p] } else { unknown },
            affine: if properties.is_affine { samples[p].matrix } else { [unknown; D] },
            volume_ratio: determinant(&deformations[p]) * compactions[p],
            time_step: batch.time_step,
        };
        let affine = if properties.is_affine { affines[p] } else { [[T::zero(); D]; D] };
        let new = scheme.to_particle(
            &Particle { mass: batch.masses[p], velocity: velocities[p], affine },
            &grid,
        );
        (velocities[p], transports[p]) = (new.velocity, new.transport);
        if properties.is_affine {
            affines[p] = new.affine;
        }
    }
}
