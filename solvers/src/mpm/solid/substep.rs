//! How long a substep may be.

use std::sync::atomic::{AtomicU32, Ordering};

use fearless_simd::dispatch;

use super::Solid;
use crate::mpm::matrix::dot;
use crate::mpm::transfer::{CHUNK, WORK};
use crate::{Error, Real};

/// A semi-implicit step lets waves go this many times as far. Longer steps lose accuracy.
const IMPLICIT_REACH: f64 = 6.0;
const MOST_SUBSTEPS: f64 = 1e6;

/// The constants that choose a substep.
#[derive(Debug, Clone, Copy)]
#[doc(hidden)]
pub struct StepRule {
    /// The metres that anything may go in a step.
    pub distance: f64,
    /// The speed of a fall through one cell, which bounds the step of a material with no stiffness.
    pub falling: f64,
    /// A bound on the speed of the colliders.
    pub colliders: f64,
    /// The step that the user has asked for.
    pub forced: Option<f64>,
}

impl StepRule {
    /// The longest substep that is stable, given the speeds of the fastest wave and particle. It is
    /// an error if the simulation has blown up.
    pub fn stable(&self, [wave, particle]: [f64; 2]) -> Result<f64, Error> {
        let reason = match (wave.is_finite(), particle.is_finite()) {
            (true, true) => {
                return Ok(self.distance / (wave.max(self.falling) + particle.max(self.colliders)));
            }
            (false, true) => "a material gave a modulus that is not finite",
            _ => {
                "the simulation blew up, and a velocity is NaN or infinite: try a shorter time step or a smoother spline"
            }
        };
        Err(Error::Failed { reason: reason.to_owned() })
    }

    /// The longest substep for a run of `seconds`, or why there is none.
    pub fn longest(&self, speeds: [f64; 2], seconds: f64) -> Result<f64, Error> {
        let stable = self.stable(speeds)?;
        match self.forced.unwrap_or(stable) {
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

impl<T: Real, const D: usize> Solid<T, D> {
    pub(in crate::mpm) fn step_rule(&self) -> StepRule {
        let (grid, settings) = (&self.transfer.grid, &self.settings);
        let cell = grid.spacing().into_iter().fold(f64::MAX, f64::min);
        let diagonal = dot(&grid.size(), &grid.size()).sqrt();
        StepRule {
            distance: settings.courant * cell,
            falling: (dot(&settings.gravity, &settings.gravity).sqrt() * cell).sqrt(),
            colliders: settings
                .colliders
                .iter()
                .map(|own| own.top_speed(diagonal))
                .fold(0.0, f64::max),
            forced: settings.time_step,
        }
    }

    /// The speed that the step allows for the fastest wave, and that of the fastest particle.
    fn speeds(&self) -> [f64; 2] {
        let (velocities, cpu, fastest) =
            (&self.particles.velocities, &self.transfer.cpu, AtomicU32::new(0));
        // Non-negative floats sort in the order of their bit patterns, with NaN last.
        cpu.for_each(WORK * velocities.len(), velocities.chunks(8 * CHUNK), |velocities| {
            let squared = dispatch!(cpu.level, _ => velocities.iter().map(|v| (dot(v, v).wide() as f32).abs().to_bits()).fold(0, u32::max));
            fastest.fetch_max(squared, Ordering::Relaxed);
        });
        let reach = if self.settings.semi_implicit { IMPLICIT_REACH } else { 1.0 };
        [self.wave_speed / reach, f64::from(f32::from_bits(fastest.into_inner())).sqrt()]
    }

    /// The longest substep that is stable now, from the speeds of the fastest particle or collider,
    /// and of elastic waves in the stiffest particle. It is an error if the simulation has blown up.
    pub fn stable_step(&self) -> Result<f64, Error> {
        self.step_rule().stable(self.speeds())
    }

    /// The longest substep for a run of `seconds`, or why there is none.
    pub fn longest_step(&self, seconds: f64) -> Result<f64, Error> {
        self.step_rule().longest(self.speeds(), seconds)
    }
}
