//! Sand.

use super::hencky::{Hencky, bulk_modulus};
use super::{GpuMaterial, Lame, MaterialModel, State, ln};
use crate::entry::{Entry, Options};
use crate::{Error, Real};

/// Drucker-Prager plasticity that keeps the volume in shear (Klár, Gast, Pradhana, Fu, Schroeder,
/// Jiang and Teran 2016). Sand that has been pulled apart bears no load until it has packed again
/// (Tampubolon et al. 2017), so it gains no volume.
///
/// The cone is Mohr-Coulomb's exactly in 2D, and meets it in triaxial compression in 3D.
pub(crate) struct Sand {
    lame: Lame,
    /// The cones in 2D and in 3D.
    cones: [Cone; 2],
}

/// The yield surface in strains: ‖dev ε‖ ≤ radius − slope × tr ε, up to the tip.
#[derive(Debug, Clone, Copy, PartialEq)]
#[doc(hidden)]
pub struct Cone {
    pub radius: f64,
    pub slope: f64,
    pub tip: f64,
}

impl Sand {
    pub const ENTRY: Entry = Entry::new("sand", "Drucker-Prager friction; 1600 kg/m³")
        .citing("Klár et al. 2016")
        .with_options(&[
            ("youngs", "Young's modulus, in Pa; default 3.5e5"),
            ("poisson", "Poisson's ratio; default 0.3"),
            ("friction_angle", "in degrees; default 30"),
            ("cohesion", "in Pa; default 0"),
        ]);

    pub fn new(options: &Options) -> Result<Self, Error> {
        let lame = Lame::from_options(options, 3.5e5, 0.3)?;
        let (sin, cos) = options.number("friction_angle", 30.0, 0.0..=80.0)?.to_radians().sin_cos();
        let cohesion = options.number("cohesion", 0.0, 0.0..=1e12)?;
        // In stresses, ‖dev τ‖ ≤ size × (c cos φ − sin φ × the mean stress).
        let cone = |size: f64, bulk: f64| {
            let [radius, slope] =
                [cohesion * cos, bulk * sin].map(|own| size * own / (2.0 * lame.mu).max(1e-9));
            Cone { radius, slope, tip: (radius / slope.max(1e-30)).min(1.0) }
        };
        let sizes = [2_f64.sqrt(), 24_f64.sqrt() / (3.0 - sin)];
        Ok(Self {
            lame,
            cones: [
                cone(sizes[0], bulk_modulus::<2>(lame)),
                cone(sizes[1], bulk_modulus::<3>(lame)),
            ],
        })
    }
}

impl MaterialModel for Sand {
    fn density(&self) -> f64 {
        1600.0
    }

    #[inline(always)]
    fn flow<T: Real, const D: usize>(&self, stretches: [T; D], state: &mut State<T>) -> [T; D] {
        let (strain, cone) = (Hencky::of(stretches), self.cones[D - 2]);
        let trace = (strain.trace + ln(state.compaction)).min(T::of(cone.tip));
        let most = (T::of(cone.radius) - T::of(cone.slope) * trace).max(T::zero());
        strain.stretches(trace, strain.shear.min(most))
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
        Some(GpuMaterial::Sand { lame: self.lame, cones: self.cones })
    }
}
