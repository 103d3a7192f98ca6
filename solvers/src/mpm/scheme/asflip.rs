//! Affine separable FLIP.

use super::aflip::{Aflip, BLEND};
use super::{Gathered, GpuScheme, Particle, Properties, Scheme, Update};
use crate::entry::{Entry, Options};
use crate::{Error, Real};

/// AFLIP, whose particles move with their own velocity where the material has expanded, so that
/// they can part within a cell (Fei, Guo, Wu, Huang and Gao 2021).
pub(crate) struct Asflip {
    aflip: Aflip,
    betas: [f64; 2],
    critical_ratio: f64,
}

impl Asflip {
    pub const ENTRY: Entry = Entry::new("asflip", "AFLIP whose particles can part within a cell")
        .citing("Fei et al. 2021")
        .with_options(&[
            BLEND,
            (
                "beta_min",
                "the share of its own velocity that a compressed particle moves with; default 0",
            ),
            ("beta_max", "the same for an expanded particle; default 1"),
            ("critical", "the volume ratio above which a particle is expanded; default 1"),
        ]);

    pub fn new(options: &Options) -> Result<Self, Error> {
        Ok(Self {
            aflip: Aflip::new(options)?,
            betas: [
                options.number("beta_min", 0.0, 0.0..=1.0)?,
                options.number("beta_max", 1.0, 0.0..=1.0)?,
            ],
            critical_ratio: options.number("critical", 1.0, 0.0..=100.0)?,
        })
    }
}

impl Scheme for Asflip {
    fn properties(&self) -> Properties {
        self.aflip.properties()
    }

    #[inline(always)]
    fn to_particle<T: Real, const D: usize>(
        &self,
        particle: &Particle<T, D>,
        grid: &Gathered<T, D>,
    ) -> Update<T, D> {
        let [compressed, expanded] = self.betas.map(|beta| T::of(beta * self.aflip.blend));
        let share =
            if grid.volume_ratio > T::of(self.critical_ratio) { expanded } else { compressed };
        Update {
            transport: grid.blended(particle, share),
            ..self.aflip.to_particle(particle, grid)
        }
    }

    fn on_gpu(&self) -> Option<GpuScheme> {
        Some(GpuScheme {
            blend: self.aflip.blend,
            betas: self.betas,
            critical_ratio: self.critical_ratio,
        })
    }
}
