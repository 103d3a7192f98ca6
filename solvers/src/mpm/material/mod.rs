//! What the particles are made of. `plain` states the model, and `tuned` vectorises it across
//! particles.

pub(super) mod plain;
pub(super) mod tuned;

use crate::Error;

/// Fixed corotated elasticity with snow's plasticity (Stomakhin et al. 2013).
///
/// The energy is μ ‖F_E − R_E‖² + (λ / 2) (J_E − 1)². The singular values of F_E are clamped to
/// [1 − θ_c, 1 + θ_s] and the excess moves to F_P. μ and λ are scaled by exp(ξ (1 − J_P)).
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// Young's modulus E, in pascals.
    pub youngs_modulus: f64,
    /// Poisson's ratio ν.
    pub poissons_ratio: f64,
    /// The critical compression and stretch `[θ_c, θ_s]`, or `None` for no plasticity.
    pub yield_strains: Option<[f64; 2]>,
    /// The hardening coefficient ξ.
    pub hardening: f64,
}

/// The upper limit of the hardening exponent, so that one crushed particle cannot shrink the time
/// step to nothing. It allows 400 times the stiffness.
const MOST_HARDENING: f64 = 6.0;
/// The exponent is at least minus this. Torn snow's stiffness is negligible long before that.
const MOST_SOFTENING: f64 = 16.0;

impl Material {
    /// The usual snow.
    pub const SNOW: Self = Self {
        youngs_modulus: 1.4e5,
        poissons_ratio: 0.2,
        yield_strains: Some([2.5e-2, 7.5e-3]),
        hardening: 10.0,
    };
    /// As stiff as [`SNOW`](Self::SNOW), but purely elastic.
    pub const ELASTIC: Self = Self { yield_strains: None, hardening: 0.0, ..Self::SNOW };

    pub(super) fn check(&self) -> Result<(), Error> {
        let [compression, stretch] = self.yield_strains.unwrap_or_default();
        let ranges = [
            ("Young's modulus", self.youngs_modulus, 0.0..=1e12),
            ("Poisson's ratio", self.poissons_ratio, 0.0..=0.499),
            ("the critical compression", compression, 0.0..=0.9),
            ("the critical stretch", stretch, 0.0..=10.0),
            ("the hardening", self.hardening, 0.0..=100.0),
        ];
        match ranges.into_iter().find(|(_, value, range)| !range.contains(value)) {
            Some((name, value, range)) => {
                Err(Error::value(name, value, format!("from {} to {}", range.start(), range.end())))
            }
            None => Ok(()),
        }
    }

    /// The Lamé parameters `[μ, λ]`, hardened for a plastic volume ratio J_P of `compaction`.
    pub(super) fn moduli(&self, compaction: f64) -> [f64; 2] {
        let (e, nu) = (self.youngs_modulus, self.poissons_ratio);
        let hardened =
            (self.hardening * (1.0 - compaction)).clamp(-MOST_SOFTENING, MOST_HARDENING).exp();
        [e / (2.0 * (1.0 + nu)), e * nu / ((1.0 + nu) * (1.0 - 2.0 * nu))]
            .map(|modulus| hardened * modulus)
    }

    /// The range of the singular values of F_E.
    fn stretches(&self) -> Option<[f64; 2]> {
        self.yield_strains.map(|[compression, stretch]| [1.0 - compression, 1.0 + stretch])
    }
}
