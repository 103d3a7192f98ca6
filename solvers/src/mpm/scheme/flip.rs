//! The fluid implicit particle method.

use super::{Gathered, GpuScheme, Particle, Properties, Scheme, Update};
use crate::entry::{Entry, Options};
use crate::{Error, Real};

/// A particle adds the change in the grid's velocity (Brackbill and Ruppel 1986), blended with PIC.
pub(crate) struct Flip {
    blend: f64,
}

impl Flip {
    pub const ENTRY: Entry = Entry::new("flip", "Particles add the grid's change in velocity")
        .citing("Brackbill and Ruppel 1986")
        .with_options(&[("blend", "the share of FLIP, from 0 to 1; default 0.95")]);

    pub fn new(options: &Options) -> Result<Self, Error> {
        Ok(Self { blend: options.number("blend", 0.95, 0.0..=1.0)? })
    }
}

impl Scheme for Flip {
    fn properties(&self) -> Properties {
        Properties::PIC.with_old_velocity()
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
