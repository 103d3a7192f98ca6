//! A whole step of the material point method: the stress (`stress`), the transfers, the collisions
//! (`collisions`, `thin_walls`) and the step size (`substep`).

mod collisions;
mod settings;
mod stress;
mod substep;
mod thin_walls;
mod totals;

pub use settings::SolidSettings;
pub use totals::Totals;

use super::material::plain::Strain;
use super::matrix::Matrix;
use super::transfer::WORK;
use super::transfer::exchange::{Load, Node};
use super::{Grid, Particles, Transfer, TransferSettings, implicit};
use crate::{Cpu, Error, Real};

/// Snow or an elastic solid (Stomakhin et al. 2013), on any transfer.
pub struct Solid<T: Real, const D: usize> {
    transfer: Transfer<T, D>,
    settings: SolidSettings<D>,
    particles: Particles<T, D>,
    /// The largest volume / mass of any particle, which sets the fastest wave speed.
    max_specific_volume: f64,
    /// What each particle scatters for its stress, for each unit of its mass.
    loads: Vec<Matrix<T, D>>,
    impulses: Vec<Node<T>>,
    /// Where the particles were before the last step. Empty without colliders.
    starts: Vec<[T; D]>,
}

impl<T: Real, const D: usize> Clone for Solid<T, D> {
    fn clone(&self) -> Self {
        let Transfer { grid, settings, cpu, .. } = &self.transfer;
        Self {
            transfer: Transfer::new(*grid, *settings, cpu)
                .expect("the same transfer was made before"),
            settings: self.settings.clone(),
            particles: self.particles.clone(),
            loads: self.loads.clone(),
            impulses: Vec::new(),
            starts: Vec::new(),
            ..*self
        }
    }
}

impl<T: Real, const D: usize> Solid<T, D> {
    /// Particles that have no volume get one from the density on the grid.
    #[inline(never)]
    pub fn new(
        grid: Grid<D>,
        mut particles: Particles<T, D>,
        transfer: TransferSettings,
        settings: SolidSettings<D>,
        cpu: &Cpu,
    ) -> Result<Self, Error> {
        settings.check()?;
        let mut transfer = Transfer::new(grid, transfer, cpu)?;
        transfer.estimate_volumes(&mut particles);
        let max_specific_volume = particles
            .volumes
            .iter()
            .zip(&particles.masses)
            .map(|(volume, mass)| volume.wide() / mass.wide())
            .fold(0.0, f64::max);
        let loads = vec![[[T::zero(); D]; D]; particles.len()];
        Ok(Self {
            transfer,
            settings,
            particles,
            max_specific_volume,
            loads,
            impulses: Vec::new(),
            starts: Vec::new(),
        })
    }

    /// The particles as they are now.
    pub fn particles(&self) -> &Particles<T, D> {
        &self.particles
    }

    /// Runs for some seconds, and returns the substeps that it took.
    #[inline(never)]
    pub fn advance(&mut self, seconds: f64) -> Result<usize, Error> {
        self.transfer.cpu.clone().enter(WORK * self.particles.len(), || {
            let (mut left, mut substeps) = (seconds, 0);
            while left > 0.0 {
                let longest = self.longest_step(seconds)?;
                // Equal steps, so that the last is not tiny.
                let step = left / (left / longest * (1.0 - 1e-9)).ceil().max(1.0);
                self.step(step);
                (left, substeps) = (left - step, substeps + 1);
            }
            Ok(substeps)
        })
    }

    fn step(&mut self, time_step: f64) {
        self.transfer.locate(&mut self.particles);
        let is_fused = self.transfer.settings.is_least_squares();
        self.load_stresses(time_step, is_fused);
        let Self { transfer, particles, loads, impulses, .. } = self;
        let stress =
            Load { momentum: is_fused, matrices: Some((&loads[..], transfer.gradient().0)) };
        impulses.clear();
        if is_fused {
            transfer.exchange.scatter(particles, stress, &mut transfer.field);
        } else {
            transfer.scatter_momentum(particles);
            impulses.resize(transfer.field.len(), [T::zero(); 4]);
            transfer.exchange.scatter(particles, stress, impulses);
        }
        transfer.normalise(particles);
        let contacts = self.update_nodes(time_step);
        if self.settings.semi_implicit {
            let strains: Vec<Strain> = self.strains().collect();
            let Self { transfer, particles, loads, .. } = self;
            implicit::System {
                transfer,
                particles,
                strains: &strains,
                matrices: loads,
                contacts: &contacts,
                time_step,
            }
            .solve();
        }
        if !self.settings.colliders.is_empty() {
            self.starts.clone_from(&self.particles.positions);
        }
        self.transfer.update_particles(&mut self.particles, Some(T::of(time_step)));
        self.collide_particles();
    }
}
