//! A transfer as a [`Kernel`].

use super::Transfer;
use crate::mpm::Particles;
use crate::{Error, Kernel, Problem, Progress, Real};

/// Particles that stay where they are while their velocities go to the grid and back.
#[derive(Debug, Clone)]
pub struct Cloud<T, const D: usize> {
    particles: Particles<T, D>,
    /// Σ m v at the start, and Σ m |v| to measure changes against.
    first: ([f64; D], f64),
}

fn momentum<T: Real, const D: usize>(particles: &Particles<T, D>) -> ([f64; D], f64) {
    let (mut sum, mut size) = ([0.0; D], 0.0);
    for (mass, velocity) in particles.masses.iter().zip(&particles.velocities) {
        let own = velocity.map(|v| mass.wide() * v.wide());
        sum = std::array::from_fn(|a| sum[a] + own[a]);
        size += own.into_iter().fold(0.0, f64::hypot);
    }
    (sum, size)
}

impl<T: Real, const D: usize> Cloud<T, D> {
    /// Records the particles' momentum, for `error` to compare with.
    pub fn new(particles: Particles<T, D>) -> Self {
        Self { first: momentum(&particles), particles }
    }

    /// The particles as they are now.
    pub fn particles_mut(&mut self) -> &mut Particles<T, D> {
        &mut self.particles
    }
}

impl<T: Real, const D: usize> Problem for Cloud<T, D> {
    /// The change in the total momentum, as a share of Σ m |v|. Every scheme should keep it.
    fn error(&self) -> f64 {
        let (now, (first, size)) = (momentum(&self.particles).0, self.first);
        let change = (0..D).map(|a| now[a] - first[a]).fold(0.0, f64::hypot);
        if change == 0.0 { 0.0 } else { change / size }
    }
}

/// A step is one pass to the grid and one back.
impl<T: Real, const D: usize> Kernel for Transfer<T, D> {
    type Problem = Cloud<T, D>;

    fn start(&mut self, cloud: &mut Cloud<T, D>) -> Result<(), Error> {
        self.to_grid(&mut cloud.particles);
        self.check(&cloud.particles)
    }

    fn step(&mut self, cloud: &mut Cloud<T, D>, count: usize) -> Progress {
        (0..count).for_each(|_| self.round_trip(&mut cloud.particles));
        Progress::took(count)
    }
}
