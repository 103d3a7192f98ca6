//! An elastic solid.

use std::array::from_fn;

use super::{GpuMaterial, Lame, MaterialModel, State, product};
use crate::entry::{Entry, Options};
use crate::{Error, Real};

pub(super) const YOUNGS: (&str, &str) = ("youngs", "Young's modulus, in Pa; default 1.4e5");
pub(super) const POISSON: (&str, &str) = ("poisson", "Poisson's ratio; default 0.2");

/// Fixed corotated elasticity (Stomakhin, Howes, Schroeder and Teran 2012):
/// Ψ = μ Σ (σ − 1)² + (λ / 2) (J − 1)².
pub(crate) struct Elastic(pub(super) Lame);

impl Elastic {
    pub const ENTRY: Entry = Entry::new("elastic", "Fixed corotated elasticity; 400 kg/m³")
        .citing("Stomakhin et al. 2012")
        .with_options(&[YOUNGS, POISSON]);
    /// Young's modulus and Poisson's ratio.
    pub(super) const USUAL: [f64; 2] = [1.4e5, 0.2];

    pub fn new(options: &Options) -> Result<Self, Error> {
        Lame::from_options(options, Self::USUAL[0], Self::USUAL[1]).map(Self)
    }
}

impl MaterialModel for Elastic {
    fn density(&self) -> f64 {
        400.0
    }

    #[inline(always)]
    fn stress<T: Real, const D: usize>(&self, s: [T; D], _: State<T>) -> [T; D] {
        let (j, one) = (product(s), T::one());
        from_fn(|a| {
            T::of(2.0 * self.0.mu) * (s[a] - one) * s[a] + T::of(self.0.lambda) * (j - one) * j
        })
    }

    fn energy<const D: usize>(&self, s: [f64; D], _: State<f64>) -> f64 {
        self.0.mu * s.iter().map(|s| (s - 1.0).powi(2)).sum::<f64>()
            + self.0.lambda / 2.0 * (product(s) - 1.0).powi(2)
    }

    #[inline(always)]
    fn modulus<T: Real>(&self, _: State<T>) -> T {
        T::of(self.0.p_wave_modulus())
    }

    fn on_gpu(&self) -> Option<GpuMaterial> {
        Some(GpuMaterial::Elastic(self.0))
    }
}
