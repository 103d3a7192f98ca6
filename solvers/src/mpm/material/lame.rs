//! The two constants of isotropic elasticity.

use crate::Error;
use crate::entry::Options;

/// The Lamé parameters, in pascals.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Lame {
    /// The shear modulus μ.
    pub mu: f64,
    /// λ.
    pub lambda: f64,
}

impl Lame {
    /// From Young's modulus and Poisson's ratio.
    pub const fn new(youngs: f64, poisson: f64) -> Self {
        let mu = youngs / (2.0 * (1.0 + poisson));
        Self { mu, lambda: 2.0 * mu * poisson / (1.0 - 2.0 * poisson) }
    }

    /// From the options `youngs` and `poisson`, with these defaults.
    pub fn from_options(options: &Options, youngs: f64, poisson: f64) -> Result<Self, Error> {
        let youngs = options.number("youngs", youngs, 0.0..=1e12)?;
        Ok(Self::new(youngs, options.number("poisson", poisson, 0.0..=0.499)?))
    }

    /// λ + 2μ.
    #[inline(always)]
    pub fn p_wave_modulus(self) -> f64 {
        self.lambda + 2.0 * self.mu
    }
}
