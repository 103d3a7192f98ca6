//! Moving least squares.

use super::{Gathered, GpuScheme, Particle, Properties, Scheme, Update};
use crate::Real;
use crate::entry::Entry;

/// APIC, whose gradient also serves for the stress (Hu, Fang, Ge, Qu, Zhu, Pradhana and Jiang 2018).
pub(crate) struct Mls;

impl Mls {
    pub const ENTRY: Entry = Entry::new("mls", "APIC whose gradient also serves for the stress")
        .citing("Hu et al. 2018");
}

impl Scheme for Mls {
    fn properties(&self) -> Properties {
        Properties::PIC.least_squares().keeping_angular_momentum()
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
