//! The semi-implicit update of the grid (Stomakhin et al. 2013, section 6).

use std::array::from_fn;

use super::material::plain::{Strain, narrow, widen};
use super::matrix::Matrix;
use super::transfer::exchange::{BATCH, Load, MASS, Node, Sample};
use super::transfer::{CHUNK, WORK, inverse_mass};
use super::{Particles, Transfer};
use crate::Real;

const TOLERANCE: f64 = 1e-3;
const MOST_ITERATIONS: usize = 100;

/// The system (I + Δt² M⁻¹ H) v = v*, for the Hessian H of the elastic energy. It is symmetric in
/// the inner product of the masses.
pub(super) struct System<'a, T: Real, const D: usize> {
    pub transfer: &'a mut Transfer<T, D>,
    pub particles: &'a Particles<T, D>,
    pub strains: &'a [Strain],
    /// Scratch, with one matrix for each particle.
    pub matrices: &'a mut [Matrix<T, D>],
    /// The nodes that press on a collider, each with its normal, or `None` if it is stuck. The
    /// solve leaves the normal velocity unchanged, and all of the velocity of a stuck node.
    pub contacts: &'a [(usize, Option<[f64; D]>)],
    pub time_step: f64,
}

impl<T: Real, const D: usize> System<'_, T, D> {
    /// Replaces v* in the transfer's field with v. H may be indefinite, so this is the conjugate
    /// residual method. It solves for the change from v*.
    pub fn solve(mut self) {
        let mut v = self.transfer.field.clone();
        let [mut r, mut kr] = [(); 2].map(|()| vec![[T::zero(); 4]; v.len()]);
        self.stiffness(&v, &mut r);
        r.iter_mut().for_each(|r| *r = r.map(|r| -r));
        let (mut p, mut kp, mut rho, goal) =
            (kr.clone(), kr.clone(), f64::INFINITY, TOLERANCE.powi(2) * self.dot(&r, &r));
        for _ in 0..MOST_ITERATIONS {
            if self.dot(&r, &r) <= goal {
                break;
            }
            self.stiffness(&r, &mut kr);
            combine(&mut kr, 1.0, 1.0, &r);
            let before = std::mem::replace(&mut rho, self.dot(&r, &kr));
            combine(&mut p, rho / before, 1.0, &r);
            combine(&mut kp, rho / before, 1.0, &kr);
            let alpha = rho / self.dot(&kp, &kp);
            if !alpha.is_normal() {
                break;
            }
            combine(&mut v, 1.0, alpha, &p);
            combine(&mut r, 1.0, -alpha, &kp);
        }
        self.transfer.field = v;
    }

    fn dot(&self, a: &[Node<T>], b: &[Node<T>]) -> f64 {
        let term = |((a, b), node): ((&Node<T>, &Node<T>), &Node<T>)| {
            node[MASS].wide() * (0..D).map(|n| a[n].wide() * b[n].wide()).sum::<f64>()
        };
        a.iter().zip(b).zip(&self.transfer.field).map(term).sum()
    }

    /// out ← Δt² M⁻¹ H v, with the directions that the contacts constrain projected out.
    fn stiffness(&mut self, v: &[Node<T>], out: &mut [Node<T>]) {
        let Self { transfer, particles, strains, matrices, contacts, time_step } = self;
        let (basis, scale) = transfer.gradient();
        let scaled = |matrix: Matrix<T, D>| matrix.map(|row| from_fn(|b| row[b] * scale[b]));
        transfer.exchange.set_gather_field(v);
        transfer.cpu.for_each(
            WORK * particles.len(),
            matrices.chunks_mut(CHUNK).enumerate(),
            |(chunk, matrices)| {
                let mut samples = Sample::batch();
                for (first, matrices) in
                    (chunk * CHUNK..).step_by(BATCH).zip(matrices.chunks_mut(BATCH))
                {
                    transfer.exchange.gather(
                        &particles.positions[first..][..matrices.len()],
                        Some(basis),
                        &mut samples,
                    );
                    for ((p, matrix), sample) in (first..).zip(matrices).zip(&samples) {
                        let factor =
                            time_step.powi(2) * (particles.volumes[p] / particles.masses[p]).wide();
                        *matrix = scaled(narrow(
                            &(factor * strains[p].stiffness(&widen(&scaled(sample.matrix), 0.0))),
                        ));
                    }
                }
            },
        );
        out.fill([T::zero(); 4]);
        transfer.exchange.scatter(
            particles,
            Load { momentum: false, matrices: Some((matrices, basis)) },
            out,
        );
        out.iter_mut()
            .zip(&transfer.field)
            .for_each(|(out, node)| *out = out.map(|force| force * inverse_mass(node)));
        for &(node, normal) in contacts.iter() {
            let along = normal.map(|normal| {
                (normal, (0..D).map(|a| out[node][a].wide() * normal[a]).sum::<f64>())
            });
            (0..D).for_each(|a| {
                out[node][a] = along
                    .map_or(T::zero(), |(normal, along)| out[node][a] - T::of(along * normal[a]))
            });
        }
    }
}

/// x ← own × x + other × y.
fn combine<T: Real>(x: &mut [Node<T>], own: f64, other: f64, y: &[Node<T>]) {
    let pairs = x.as_flattened_mut().iter_mut().zip(y.as_flattened());
    pairs.for_each(|(x, &y)| *x = T::of(own) * *x + T::of(other) * y);
}
