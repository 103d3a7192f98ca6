//! A ductile metal.

use super::hencky::Hencky;
use super::{GpuMaterial, Lame, MaterialModel, State};
use crate::entry::{Entry, Options};
use crate::{Error, Real};

/// √(2/3), between the norm of a deviator and its value in a tensile test.
const UNIAXIAL: f64 = 0.816_496_580_927_726;

/// Von Mises plasticity with linear isotropic hardening, by radial return in the Hencky strain
/// (Simo 1992). A particle's history is its equivalent plastic strain.
pub(crate) struct Metal {
    lame: Lame,
    /// The yield stress and the hardening modulus, as the ‖dev ε‖ that they allow.
    limits: [f64; 2],
}

impl Metal {
    pub const ENTRY: Entry =
        Entry::new("metal", "Von Mises plasticity, far softer than a real metal; 2700 kg/m³")
            .citing("Simo 1992")
            .with_options(&[
                ("youngs", "Young's modulus, in Pa; default 1e7"),
                ("poisson", "Poisson's ratio; default 0.3"),
                ("yield_stress", "in a tensile test, in Pa; default 1e5"),
                ("hardening", "its rise for each unit of plastic strain, in Pa; default 0"),
            ]);

    pub fn new(options: &Options) -> Result<Self, Error> {
        let lame = Lame::from_options(options, 1e7, 0.3)?;
        let stresses = [
            options.number("yield_stress", 1e5, 0.0..=1e12)?,
            options.number("hardening", 0.0, 0.0..=1e12)?,
        ];
        Ok(Self { lame, limits: stresses.map(|own| UNIAXIAL * own / (2.0 * lame.mu).max(1e-9)) })
    }
}

impl MaterialModel for Metal {
    fn density(&self) -> f64 {
        2700.0
    }

    #[inline(always)]
    fn flow<T: Real, const D: usize>(&self, stretches: [T; D], state: &mut State<T>) -> [T; D] {
        let (strain, [first, rise]) = (Hencky::of(stretches), self.limits);
        let excess = (strain.shear - T::of(first) - T::of(rise) * state.history).max(T::zero());
        let plastic = excess * T::of(1.0 / (1.0 + UNIAXIAL * rise));
        state.history += T::of(UNIAXIAL) * plastic;
        let returned = strain.stretches(strain.trace, strain.shear - plastic);
        std::array::from_fn(|a| if excess > T::zero() { returned[a] } else { stretches[a] })
    }

    #[inline(always)]
    fn stress<T: Real, const D: usize>(&self, stretches: [T; D], _: State<T>) -> [T; D] {
        Hencky::of(stretches).stress(self.lame)
    }

    fn energy<const D: usize>(&self, stretches: [f64; D], _: State<f64>) -> f64 {
        Hencky::of(stretches).energy(self.lame)
    }

    #[inline(always)]
    fn modulus<T: Real>(&self, _: State<T>) -> T {
        T::of(self.lame.p_wave_modulus())
    }

    fn on_gpu(&self) -> Option<GpuMaterial> {
        Some(GpuMaterial::Metal { lame: self.lame, limits: self.limits })
    }
}
