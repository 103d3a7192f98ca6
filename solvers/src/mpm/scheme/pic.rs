//! Particle in cell.

use super::{Gathered, GpuScheme, Particle, Properties, Scheme, Update};
use crate::Real;
use crate::entry::Entry;

/// A particle takes the grid's new velocity (Harlow 1964).
pub(crate) struct Pic;

impl Pic {
    pub const ENTRY: Entry =
        Entry::new("pic", "Particles take the grid's velocity").citing("Harlow 1964");
}

impl Scheme for Pic {
    fn properties(&self) -> Properties {
        Properties::PIC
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
