//! Water.

use super::{GpuMaterial, MaterialModel, State, ln, product};
use crate::entry::{Entry, Options};
use crate::{Error, Real};

/// A weakly compressible liquid with no viscosity, whose stress depends on its volume ratio J alone
/// (as in Tampubolon et al. 2017). Here Ψ = (K / 2) ln² J under compression, and it bears no
/// tension. All of J is kept as the compaction.
pub(crate) struct Water {
    bulk: f64,
}

impl Water {
    pub const ENTRY: Entry = Entry::new("water", "A weakly compressible liquid; 1000 kg/m³")
        .citing("Tampubolon et al. 2017")
        .with_options(&[("bulk", "the bulk modulus, in Pa; default 4e5, for sound at 20 m/s")]);

    pub fn new(options: &Options) -> Result<Self, Error> {
        Ok(Self { bulk: options.number("bulk", 4e5, 0.0..=1e12)? })
    }
}

#[inline(always)]
fn compression<T: Real, const D: usize>(stretches: [T; D], state: State<T>) -> T {
    num_traits::clamp_max(ln(product(stretches) * state.compaction), T::zero())
}

impl MaterialModel for Water {
    fn density(&self) -> f64 {
        1000.0
    }

    #[inline(always)]
    fn flow<T: Real, const D: usize>(&self, _: [T; D], _: &mut State<T>) -> [T; D] {
        [T::one(); D]
    }

    #[inline(always)]
    fn stress<T: Real, const D: usize>(&self, stretches: [T; D], state: State<T>) -> [T; D] {
        [T::of(self.bulk) * compression(stretches, state); D]
    }

    fn energy<const D: usize>(&self, stretches: [f64; D], state: State<f64>) -> f64 {
        self.bulk / 2.0 * compression(stretches, state).powi(2)
    }

    #[inline(always)]
    fn modulus<T: Real>(&self, _: State<T>) -> T {
        T::of(self.bulk)
    }

    fn on_gpu(&self) -> Option<GpuMaterial> {
        Some(GpuMaterial::Water { bulk: self.bulk })
    }
}
