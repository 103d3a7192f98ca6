//! Affine FLIP.

use super::{Gathered, GpuScheme, Particle, Properties, Scheme, Update};
use crate::entry::{Entry, Options};
use crate::{Error, Real};

pub(super) const BLEND: (&str, &str) = ("blend", "the share of FLIP, from 0 to 1; default 0.99");

/// APIC, whose particles also keep what the grid missed of their velocity (Fei, Guo, Wu, Huang and
/// Gao 2021).
pub(crate) struct Aflip {
    pub(super) blend: f64,
}

impl Aflip {
    pub const ENTRY: Entry = Entry::new("aflip", "FLIP whose particles carry APIC's gradient")
        .citing("Fei et al. 2021")
        .with_options(&[BLEND]);

    pub fn new(options: &Options) -> Result<Self, Error> {
        Ok(Self { blend: options.number("blend", 0.99, 0.0..=1.0)? })
    }
}

impl Scheme for Aflip {
    fn properties(&self) -> Properties {
        Properties::PIC.affine().with_old_velocity()
    }

    #[inline(always)]
    fn to_particle<T: Real, const D: usize>(
        &self,
        particle: &Particle<T, D>,
        grid: &Gathered<T, D>,
    ) -> Update<T, D> {
        Update { velocity: grid.blended(particle, T::of(self.blend)), ..grid.update() }
    }

    fn on_gpu(&self) -> Option<GpuScheme> {
        Some(GpuScheme { blend: self.blend, ..GpuScheme::default() })
    }
}
