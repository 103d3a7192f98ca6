//! A whole step of the material point method: the stress (`stress`), the transfers, the collisions
//! (`collisions`, `thin_walls`), the solve of a semi-implicit step (`implicit`) and the step size
//! (`substep`). `totals` and `noise` measure the result.

mod collisions;
mod implicit;
mod noise;
mod settings;
mod stress;
mod substep;
mod thin_walls;
mod totals;

use std::sync::Arc;

pub use settings::SolidSettings;
pub use substep::StepRule;
pub use thin_walls::WallLines;
pub use totals::Totals;

use super::gpu_form::{GpuMotion, GpuStrain};
use super::material::Model;
use super::matrix::Matrix;
use super::transfer::WORK;
use super::transfer::exchange::{Load, MASS, Node};
use super::{Grid, Material, Particles, Transfer, TransferSettings};
use crate::{Cpu, Error, Real};

/// Bodies of any materials, on any transfer (Stomakhin et al. 2013).
pub struct Solid<T: Real, const D: usize> {
    transfer: Transfer<T, D>,
    settings: SolidSettings<D>,
    models: Arc<[Model<T, D>]>,
    particles: Particles<T, D>,
    time: f64,
    /// In the stiffest particle, after the last plastic flow.
    wave_speed: f64,
    /// What each particle scatters for its stress.
    loads: Vec<Matrix<T, D>>,
    /// V (λ + 2μ) of each particle.
    stiffnesses: Vec<T>,
    impulses: Vec<Node<T>>,
    /// Where the particles were before the last step. Empty without colliders.
    starts: Vec<[T; D]>,
    system: implicit::System<T>,
}

impl<T: Real, const D: usize> Clone for Solid<T, D> {
    fn clone(&self) -> Self {
        let Transfer { grid, settings, cpu, .. } = &self.transfer;
        Self {
            transfer: Transfer::new(*grid, settings.clone(), cpu)
                .expect("the same transfer was made before"),
            settings: self.settings.clone(),
            models: self.models.clone(),
            particles: self.particles.clone(),
            loads: self.loads.clone(),
            stiffnesses: self.stiffnesses.clone(),
            impulses: Vec::new(),
            starts: Vec::new(),
            system: Default::default(),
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
        settings.check(&particles.materials)?;
        if !transfer.properties().is_affine {
            particles.affines.fill([[T::zero(); D]; D]);
        }
        let mut transfer = Transfer::new(grid, transfer, cpu)?;
        transfer.estimate_volumes(&mut particles);
        transfer.check(&particles)?;
        let mut solid = Self {
            transfer,
            models: settings.materials.iter().map(Material::model).collect(),
            settings,
            time: 0.0,
            wave_speed: 0.0,
            loads: vec![[[T::zero(); D]; D]; particles.len()],
            stiffnesses: vec![T::zero(); particles.len()],
            particles,
            impulses: Vec::new(),
            starts: Vec::new(),
            system: Default::default(),
        };
        solid.load_stresses([0.0; D]);
        Ok(solid)
    }

    /// The particles as they are now.
    pub fn particles(&self) -> &Particles<T, D> {
        &self.particles
    }

    /// Its grid.
    pub fn grid(&self) -> &Grid<D> {
        &self.transfer.grid
    }

    /// Its constants.
    pub fn settings(&self) -> &SolidSettings<D> {
        &self.settings
    }

    /// The settings of its transfer.
    pub fn transfer(&self) -> &TransferSettings {
        &self.transfer.settings
    }

    /// The seconds that it has run.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// Takes in what a GPU has made of its [`gpu_form`](Self::gpu_form) by some time.
    #[doc(hidden)]
    pub fn read_gpu_form(
        &mut self,
        motions: &[GpuMotion],
        strains: &[GpuStrain],
        [time, wave_speed]: [f64; 2],
    ) {
        self.particles.read_gpu_form(motions, strains);
        (self.time, self.wave_speed) = (time, wave_speed);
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
            if substeps > 0 {
                self.stable_step()?;
                self.transfer.check(&self.particles)?;
            }
            Ok(substeps)
        })
    }

    fn step(&mut self, time_step: f64) {
        self.transfer.locate(&mut self.particles);
        let (properties, spacing) = (self.transfer().properties(), self.grid().spacing());
        // The stress can ride on the affine part, unless the velocity before the forces is needed.
        let is_fused = properties.is_least_squares
            && !properties.has_old_velocity
            && !self.settings.semi_implicit;
        let inertia = self.transfer().spline.constant_inertia().filter(|_| is_fused);
        self.load_stresses(spacing.map(|h| -time_step / inertia.map_or(1.0, |own| own * h * h)));
        let Self { transfer, particles, loads, stiffnesses, impulses, .. } = self;
        transfer.scatter_momentum(particles, is_fused.then_some(loads));
        impulses.clear();
        if !is_fused {
            impulses.resize(transfer.field.len(), [T::zero(); 4]);
            let load = |members: &[u32], out: &mut [Load<T, D>]| {
                for (&p, out) in members.iter().zip(out) {
                    (out.node[MASS], out.matrix) = (stiffnesses[p as usize], loads[p as usize]);
                }
            };
            let basis = Some(transfer.settings.gradient_basis());
            transfer.exchange.scatter(&particles.positions, &load, basis, impulses);
        }
        transfer.normalise(particles);
        if self.settings.semi_implicit {
            let stable = self.step_rule().distance;
            self.system.assemble(&self.transfer, &self.impulses, time_step, stable);
        }
        let contacts = self.update_nodes(time_step);
        if self.settings.semi_implicit {
            self.system.solve(&mut self.transfer, &contacts);
        }
        if !self.settings.colliders.is_empty() {
            self.starts.clone_from(&self.particles.positions);
        }
        self.transfer.update_particles(&mut self.particles, Some(T::of(time_step)));
        self.collide_particles(time_step);
        self.time += time_step;
    }
}
