//! How long a substep may be.

use std::sync::Mutex;

use fearless_simd::dispatch;

use super::Solid;
use crate::mpm::Particles;
use crate::mpm::matrix::dot;
use crate::mpm::transfer::{CHUNK, WORK};
use crate::{Error, Real};

/// The CFL number: the share of a cell that a wave or a particle may cross in one explicit step.
const COURANT: f64 = 0.5;
/// A semi-implicit step lets waves go this many times as far. Longer steps lose accuracy.
const IMPLICIT_REACH: f64 = 8.0;
const MOST_SUBSTEPS: f64 = 1e6;

impl<T: Real, const D: usize> Solid<T, D> {
    /// The longest substep that is stable now, from the speeds of the fastest particle and of
    /// elastic waves in the stiffest one. It is an error if the simulation has blown up.
    pub fn stable_step(&self) -> Result<f64, Error> {
        let (Particles { velocities, compactions, .. }, cpu) =
            (&self.particles, &self.transfer.cpu);
        // Non-negative floats sort in the order of their bit patterns, with NaN last.
        let extremes = Mutex::new((0, T::one()));
        cpu.for_each(WORK * velocities.len(), velocities.chunks(8 * CHUNK).zip(compactions.chunks(8 * CHUNK)), |(velocities, compactions)| {
            let (fastest, hardest) = dispatch!(cpu.level, _ => (
                velocities.iter().map(|v| (dot(v, v).wide() as f32).abs().to_bits()).fold(0, u32::max),
                compactions.iter().map(|j| ((1.0 - j.wide() as f32).max(0.0)).to_bits()).fold(0, u32::max),
            ));
            if let Ok(mut all) = extremes.lock() {
                *all = (all.0.max(fastest), all.1.min(T::of(1.0 - f64::from(f32::from_bits(hardest)))));
            }
        });
        let (fastest, compaction) = extremes.into_inner().unwrap_or((u32::MAX, T::one()));
        let [mu, lambda] = self.settings.material.moduli(compaction.wide());
        let wave = ((lambda + 2.0 * mu) * self.max_specific_volume).sqrt()
            / if self.settings.semi_implicit { IMPLICIT_REACH } else { 1.0 };
        let cell = self.transfer.grid.spacing().into_iter().fold(f64::MAX, f64::min);
        let falling = (dot(&self.settings.gravity, &self.settings.gravity).sqrt() * cell).sqrt();
        match wave.max(falling) + f64::from(f32::from_bits(fastest)).sqrt() {
            speed if speed.is_finite() => Ok(COURANT * cell / speed),
            _ => Err(Error::Failed {
                reason: "the simulation blew up: try a shorter time step or a smoother spline"
                    .to_owned(),
            }),
        }
    }

    /// The longest substep for a run of `seconds`, or why there is none.
    pub fn longest_step(&self, seconds: f64) -> Result<f64, Error> {
        let stable = self.stable_step()?;
        match self.settings.time_step.unwrap_or(stable) {
            step if step > stable => Err(Error::value(
                "the time step",
                step,
                format!("at most {:.2e} s to be stable now", stable * 0.995),
            )),
            step if seconds > step * MOST_SUBSTEPS && seconds <= stable * MOST_SUBSTEPS => {
                let least = 1.005 * seconds / MOST_SUBSTEPS;
                let expected = format!("at least {least:.2e} s, or it takes too many substeps");
                Err(Error::value("the time step", step, expected))
            }
            step if seconds > step * MOST_SUBSTEPS => Err(Error::Failed {
                reason: format!(
                    "{seconds:.3} s would take more than {MOST_SUBSTEPS} substeps of {step:.2e} s: \
                     the material is too stiff for this grid, or the simulation has blown up"
                ),
            }),
            step => Ok(step),
        }
    }
}
