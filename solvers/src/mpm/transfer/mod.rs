//! Transfers between particles and the grid (P2G and G2P). Any scheme runs on the scatter and
//! the gather of an `exchange`, which is `plain` or `tuned`. `update` is the way back to the particles.

mod blocks;
mod cloud;
pub(super) mod exchange;
mod plain;
mod settings;
mod tile;
mod tuned;
mod update;

use std::array::from_fn;
use std::sync::Arc;

pub(super) use blocks::{CHUNK, WORK};
pub use cloud::Cloud;
use exchange::{BATCH, Basis, Exchange, MASS, Node, Sample};
pub use settings::{Stencil, TransferSettings};

use super::matrix::Matrix;
use super::scheme::batched::BatchedScheme;
use super::{Grid, Particles};
use crate::{Cpu, Error, Real};

/// The most nodes of a dense grid, which the plain stencils use.
const MAX_DENSE_NODES: usize = 1 << 28;

/// A grid, and one way to move mass and velocity between it and particles.
pub struct Transfer<T: Real, const D: usize> {
    pub(super) grid: Grid<D>,
    pub(super) settings: TransferSettings,
    pub(super) cpu: Cpu,
    pub(super) exchange: Box<dyn Exchange<T, D>>,
    /// Momentum and mass after a scatter; velocity and mass once it is normalised.
    pub(super) field: Vec<Node<T>>,
    pub(super) scheme: Arc<dyn BatchedScheme<T, D>>,
    /// The velocity of the grid at each particle before the forces, if the scheme reads it.
    old_velocities: Vec<[T; D]>,
}

impl<T: Real, const D: usize> Transfer<T, D> {
    /// The settings choose the implementation, and `cpu` the tuned one's instructions and threads.
    #[inline(never)]
    pub fn new(grid: Grid<D>, settings: TransferSettings, cpu: &Cpu) -> Result<Self, Error> {
        if cfg!(feature = "no-particles") {
            return Err(Error::Failed { reason: "this build has no particles".to_owned() });
        }
        let exchange: Box<dyn Exchange<T, D>> = match settings.stencil {
            Stencil::Tuned => Box::new(tuned::Tiled::new(&grid, settings.spline, cpu)),
            _ if grid.nodes().iter().map(|&n| n as f64).product::<f64>()
                > MAX_DENSE_NODES as f64 =>
            {
                let what = format!("a dense grid of {:?}", grid.counts());
                return Err(Error::TooLarge { what, limit: format!("{MAX_DENSE_NODES} nodes") });
            }
            plain => Box::new(plain::Dense::new(grid, settings.spline, plain == Stencil::Window)),
        };
        let cpu = if settings.stencil == Stencil::Tuned {
            cpu.clone()
        } else {
            cpu.clone().with_threads(1)?
        };
        let scheme = settings.scheme.get();
        Ok(Self {
            grid,
            settings,
            cpu,
            exchange,
            field: Vec::new(),
            scheme,
            old_velocities: Vec::new(),
        })
    }

    /// Rasterises mass and momentum. The particles may be reordered.
    #[inline(never)]
    pub fn to_grid(&mut self, particles: &mut Particles<T, D>) {
        self.cpu.clone().enter(WORK * particles.len(), || {
            self.locate(particles);
            self.scatter_momentum(particles, None);
        });
    }

    /// Calls `visit(index, mass, momentum)` for each node that has mass, after
    /// [`to_grid`](Self::to_grid). Index 0 along an axis is the lower ghost node.
    pub fn for_nodes(&self, mut visit: impl FnMut([usize; D], T, [T; D])) {
        for (number, node) in
            self.field.iter().enumerate().filter(|(_, node)| !node[MASS].is_zero())
        {
            visit(
                self.exchange.node(number).map(|index| (index + 1) as usize),
                node[MASS],
                from_fn(|a| node[a]),
            );
        }
    }

    /// The mass and the momentum of every node after [`to_grid`](Self::to_grid), as arrays of the
    /// shape [`Grid::nodes`] with the last axis fastest.
    pub fn dense_nodes(&self) -> (Vec<T>, Vec<[T; D]>) {
        let (nodes, zero) = (self.grid.nodes(), T::zero());
        let count = nodes.iter().product();
        let (mut masses, mut momenta) = (vec![zero; count], vec![[zero; D]; count]);
        self.for_nodes(|index, mass, momentum| {
            let place = index.iter().zip(nodes).fold(0, |place, (index, n)| place * n + index);
            (masses[place], momenta[place]) = (mass, momentum);
        });
        (masses, momenta)
    }

    /// Rasterises, and gives each particle that has no volume yet its mass over the density
    /// Σ m_i w_ip / (the volume of a cell).
    pub fn estimate_volumes(&mut self, particles: &mut Particles<T, D>) {
        self.to_grid(particles);
        self.exchange.set_gather_field(&self.field);
        let (cell, mut samples) = (self.grid.spacing().iter().product::<f64>(), Sample::batch());
        let batches = particles.positions.chunks(BATCH).zip(particles.masses.chunks(BATCH));
        for ((positions, masses), volumes) in batches.zip(particles.volumes.chunks_mut(BATCH)) {
            self.exchange.gather(positions, None, &mut samples);
            for ((volume, mass), sample) in
                volumes.iter_mut().zip(masses).zip(&samples).filter(|own| own.0.0.is_zero())
            {
                *volume = T::of(mass.wide() * cell / sample.value[MASS].wide());
            }
        }
    }

    /// To the grid and straight back, with no force and no motion.
    #[inline(never)]
    pub fn round_trip(&mut self, particles: &mut Particles<T, D>) {
        self.cpu.clone().enter(WORK * particles.len(), || {
            self.to_grid(particles);
            self.normalise(particles);
            self.update_particles(particles, None);
        });
    }

    pub(super) fn locate(&mut self, particles: &mut Particles<T, D>) {
        self.exchange.locate(particles);
        self.field.clear();
        self.field.resize(self.exchange.nodes(), [T::zero(); 4]);
    }

    /// `stresses`, if given, are added to each particle's m C.
    pub(super) fn scatter_momentum(
        &mut self,
        particles: &Particles<T, D>,
        stresses: Option<&[Matrix<T, D>]>,
    ) {
        let basis = self.settings.properties().is_affine.then_some(Basis::Moment);
        let loads =
            |members: &[u32], out: &mut [_]| self.scheme.loads(particles, stresses, members, out);
        self.exchange.scatter(&particles.positions, &loads, basis, &mut self.field);
    }

    /// Refuses a scheme whose last pass to the grid lost or gained mass, or gave NaN.
    pub fn check(&self, particles: &Particles<T, D>) -> Result<(), Error> {
        let given: f64 = particles.masses.iter().map(|mass| mass.wide()).sum();
        let found: f64 = self.field.iter().map(|node| node[MASS].wide()).sum();
        // Rounding grows with the number of particles that share a node.
        let tolerance = T::epsilon().wide() * (1000 + particles.len() / 16) as f64;
        let is_finite = |values: &[T]| values.iter().all(|value| value.is_finite());
        let fault = if !is_finite(self.field.as_flattened())
            || !is_finite(particles.velocities.as_flattened())
        {
            "gave a mass or a velocity that is NaN or infinite".to_owned()
        } else if (found - given).abs() > tolerance * given {
            format!(
                "does not conserve mass: the grid got {:.6} of the particles' mass",
                found / given
            )
        } else {
            return Ok(());
        };
        Err(Error::Failed { reason: format!("the transfer `{}` {fault}", self.settings.name) })
    }
}

/// 1 / mass, or zero for a node whose mass is zero or about to underflow.
#[inline(always)]
pub(super) fn inverse_mass<T: Real>(node: &Node<T>) -> T {
    if node[MASS] > T::min_positive_value() { node[MASS].recip() } else { T::zero() }
}
