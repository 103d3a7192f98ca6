//! Natural FLIP (Fei, Guo, Wu, Huang and Gao 2021), as a transfer of eddylab's: FLIP whose particles
//! move with their own velocity, and not with the grid's.

use eddylab_solvers::mpm::{Gathered, Particle, Properties, Scheme, Update};
use eddylab_solvers::registry::{Entry, Options};
use eddylab_solvers::{Error, Real};

pub struct Nflip {
    blend: f64,
}

impl Nflip {
    pub const ENTRY: Entry =
        Entry::new("nflip", "FLIP whose particles move with their own velocity")
            .with_options(&[("blend", "the share of FLIP; default 0.95")]);

    pub fn new(options: &Options) -> Result<Self, Error> {
        Ok(Self { blend: options.number("blend", 0.95, 0.0..=1.0)? })
    }
}

impl Scheme for Nflip {
    fn properties(&self) -> Properties {
        Properties::PIC.with_old_velocity()
    }

    #[inline]
    fn to_particle<T: Real, const D: usize>(
        &self,
        particle: &Particle<T, D>,
        grid: &Gathered<T, D>,
    ) -> Update<T, D> {
        let velocity = grid.blended(particle, T::of(self.blend));
        Update { velocity, transport: velocity, ..grid.update() }
    }
}
