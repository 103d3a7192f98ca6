//! Affine particle in cell.

use super::{Gathered, GpuScheme, Particle, Properties, Scheme, Update};
use crate::Real;
use crate::entry::Entry;

/// A particle carries a velocity gradient too (Jiang, Schroeder, Selle, Teran and Stomakhin 2015).
pub(crate) struct Apic;

impl Apic {
    pub const ENTRY: Entry =
        Entry::new("apic", "Particles carry a velocity gradient too").citing("Jiang et al. 2015");
}

impl Scheme for Apic {
    fn properties(&self) -> Properties {
        Properties::PIC.affine().keeping_angular_momentum()
    }

    #[inline(always)]
    fn to_particle<T: Real, const D: usize>(
        &self,
        _: &Particle<T, D>,
        grid: &Gathered<T, D>,
    ) -> Update<T, D> {
        grid.update()
    }

    fn on_gpu(&self) -> Option<GpuScheme> {
        Some(GpuScheme::default())
    }
}
