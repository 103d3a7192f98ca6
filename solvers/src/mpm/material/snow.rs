//! Snow.

use num_traits::clamp;

use super::elastic::{Elastic, POISSON, YOUNGS};
use super::{GpuMaterial, Lame, MaterialModel, State, exp};
use crate::entry::{Entry, Options};
use crate::{Error, Real};

/// The limits of the hardening exponent. The upper allows 400 times the stiffness, so that one
/// crushed particle cannot shrink the time step to nothing. Torn snow's stiffness is negligible
/// long before the lower.
const EXPONENTS: [f64; 2] = [-16.0, 6.0];

/// Fixed corotated elasticity whose stretches are clamped to [1 − θ_c, 1 + θ_s], and whose moduli
/// are scaled by exp(ξ (1 − J_P)) (Stomakhin, Schroeder, Chai, Teran and Selle 2013).
pub(crate) struct Snow {
    elastic: Elastic,
    compression: f64,
    stretch: f64,
    hardening: f64,
}

impl Snow {
    pub const ENTRY: Entry = Entry::new("snow", "Packs, hardens and tears; 400 kg/m³")
        .citing("Stomakhin et al. 2013")
        .with_options(&[
            YOUNGS,
            POISSON,
            ("compression", "the critical compression; default 0.025"),
            ("stretch", "the critical stretch; default 0.0075"),
            ("hardening", "the hardening coefficient; default 10"),
        ]);
    pub(super) const USUAL: Self = Self {
        elastic: Elastic(Lame::new(Elastic::USUAL[0], Elastic::USUAL[1])),
        compression: 2.5e-2,
        stretch: 7.5e-3,
        hardening: 10.0,
    };

    pub fn new(options: &Options) -> Result<Self, Error> {
        Ok(Self {
            elastic: Elastic::new(options)?,
            compression: options.number("compression", Self::USUAL.compression, 0.0..=0.9)?,
            stretch: options.number("stretch", Self::USUAL.stretch, 0.0..=0.9)?,
            hardening: options.number("hardening", Self::USUAL.hardening, 0.0..=100.0)?,
        })
    }

    #[inline(always)]
    fn stretches(&self) -> [f64; 2] {
        [1.0 - self.compression, 1.0 + self.stretch]
    }

    #[inline(always)]
    fn hardened<T: Real>(&self, state: State<T>) -> T {
        let exponent = T::of(self.hardening) * (T::one() - state.compaction);
        exp(clamp(exponent, T::of(EXPONENTS[0]), T::of(EXPONENTS[1])))
    }
}

impl MaterialModel for Snow {
    fn density(&self) -> f64 {
        400.0
    }

    #[inline(always)]
    fn flow<T: Real, const D: usize>(&self, stretches: [T; D], _: &mut State<T>) -> [T; D] {
        let [low, high] = self.stretches();
        std::array::from_fn(|a| clamp(stretches[a], T::of(low), T::of(high)))
    }

    #[inline(always)]
    fn stress<T: Real, const D: usize>(&self, stretches: [T; D], state: State<T>) -> [T; D] {
        let (soft, hardened) = (self.elastic.stress(stretches, state), self.hardened(state));
        std::array::from_fn(|a| hardened * soft[a])
    }

    fn energy<const D: usize>(&self, stretches: [f64; D], state: State<f64>) -> f64 {
        self.hardened(state) * self.elastic.energy(stretches, state)
    }

    #[inline(always)]
    fn modulus<T: Real>(&self, state: State<T>) -> T {
        self.hardened(state) * self.elastic.modulus(state)
    }

    fn on_gpu(&self) -> Option<GpuMaterial> {
        let (lame, hardening) = (self.elastic.0, self.hardening);
        Some(GpuMaterial::Snow {
            lame,
            stretches: self.stretches(),
            hardening,
            exponents: EXPONENTS,
        })
    }
}
