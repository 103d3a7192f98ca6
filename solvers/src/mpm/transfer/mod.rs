//! Transfers between particles and the grid (P2G and G2P). The schemes are written once, here, over
//! the scatter and the gather of an `exchange`, which is `plain` or `tuned`.

mod blocks;
mod cloud;
pub(super) mod exchange;
mod plain;
mod settings;
mod tile;
mod tuned;

use std::array::from_fn;

pub(super) use blocks::{CHUNK, WORK};
pub use cloud::Cloud;
use exchange::{BATCH, Basis, Exchange, Load, MASS, Node, Sample};
use fearless_simd::dispatch;
pub(crate) use settings::SCHEMES;
pub use settings::{Scheme, Stencil, TransferSettings};

use super::matrix::{Matrix, advance};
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
}

impl<T: Real, const D: usize> Transfer<T, D> {
    /// The settings choose the implementation, and `cpu` the tuned one's instructions and threads.
    #[inline(never)]
    pub fn new(grid: Grid<D>, settings: TransferSettings, cpu: &Cpu) -> Result<Self, Error> {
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
        Ok(Self { grid, settings, cpu, exchange, field: Vec::new() })
    }

    /// Rasterises mass and momentum. The particles may be reordered.
    #[inline(never)]
    pub fn to_grid(&mut self, particles: &mut Particles<T, D>) {
        self.cpu.clone().enter(WORK * particles.len(), || {
            self.locate(particles);
            self.scatter_momentum(particles);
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

    pub(super) fn scatter_momentum(&mut self, particles: &Particles<T, D>) {
        let matrices = self.settings.is_affine().then_some((&particles.affines[..], Basis::Moment));
        self.exchange.scatter(particles, Load { momentum: true, matrices }, &mut self.field);
    }

    /// The basis of ∇v and of the stress, and the factor that each axis then needs.
    pub(super) fn gradient(&self) -> (Basis, [T; D]) {
        if self.settings.is_least_squares() {
            self.affine()
        } else {
            (Basis::Gradient, [T::one(); D])
        }
    }

    /// The basis and factors of APIC's C = B D⁻¹. The linear spline's D is singular on faces.
    pub(super) fn affine(&self) -> (Basis, [T; D]) {
        match self.settings.spline.inertia() {
            Some(inertia) => {
                (Basis::Moment, self.grid.spacing().map(|h| T::of(1.0 / (inertia * h * h))))
            }
            None => (Basis::Gradient, [T::one(); D]),
        }
    }

    /// Turns momentum into velocity. Under FLIP, each particle's velocity then becomes the FLIP
    /// share of (its velocity − the grid's), for [`Self::update_particles`] to add to.
    pub(super) fn normalise(&mut self, particles: &mut Particles<T, D>) {
        let cpu = &self.cpu;
        cpu.for_each(WORK * particles.len(), self.field.chunks_mut(CHUNK), |nodes| {
            dispatch!(cpu.level, _ => for node in nodes {
                let gain = inverse_mass(node);
                *node = from_fn(|a| if a == MASS { node[a] } else { node[a] * gain });
            });
        });
        let Scheme::Flip(share) = self.settings.scheme else { return };
        self.exchange.set_gather_field(&self.field);
        let chunks = particles.positions.chunks(CHUNK).zip(particles.velocities.chunks_mut(CHUNK));
        cpu.for_each(WORK * particles.positions.len(), chunks, |(positions, velocities)| {
            let mut samples = Sample::batch();
            for (positions, velocities) in positions.chunks(BATCH).zip(velocities.chunks_mut(BATCH))
            {
                self.exchange.gather(positions, None, &mut samples);
                for (velocity, old) in velocities.iter_mut().zip(&samples) {
                    *velocity = from_fn(|a| T::of(share) * (velocity[a] - old.value[a]));
                }
            }
        });
    }

    /// Gives the particles the field's velocity. With a time step, it also deforms and moves them.
    pub(super) fn update_particles(
        &mut self,
        particles: &mut Particles<T, D>,
        time_step: Option<T>,
    ) {
        self.exchange.set_gather_field(&self.field);
        let work = WORK * particles.len();
        let Particles { positions, velocities, affines, deformations, .. } = particles;
        let chunks = (positions.chunks_mut(CHUNK).zip(velocities.chunks_mut(CHUNK)))
            .zip(affines.chunks_mut(CHUNK).zip(deformations.chunks_mut(CHUNK)));
        self.cpu.for_each(work, chunks, |((positions, velocities), (affines, deformations))| {
            let mut samples = Sample::batch();
            let batches = (positions.chunks_mut(BATCH).zip(velocities.chunks_mut(BATCH)))
                .zip(affines.chunks_mut(BATCH).zip(deformations.chunks_mut(BATCH)));
            batches.for_each(|batch| self.update_batch(batch, time_step, &mut samples));
        });
    }

    fn update_batch(
        &self,
        ((positions, velocities), (affines, deformations)): Batch<T, D>,
        time_step: Option<T>,
        samples: &mut [Sample<T, D>],
    ) {
        let (affine, gradient) =
            (self.settings.is_affine().then(|| self.affine()), time_step.map(|_| self.gradient()));
        let scaled = |sample: &Sample<T, D>, scale: [T; D]| -> Matrix<T, D> {
            from_fn(|a| from_fn(|b| sample.matrix[a][b] * scale[b]))
        };
        self.exchange.gather(positions, affine.or(gradient).map(|first| first.0), samples);
        let (is_flip, size) =
            (matches!(self.settings.scheme, Scheme::Flip(_)), self.grid.size().map(T::of));
        dispatch!(self.cpu.level, _ => {
            for (velocity, sample) in velocities.iter_mut().zip(&*samples) {
                *velocity = from_fn(|a| if is_flip { velocity[a] + sample.value[a] } else { sample.value[a] });
            }
            if let Some((_, scale)) = affine {
                affines.iter_mut().zip(&*samples).for_each(|(affine, sample)| *affine = scaled(sample, scale));
            }
            let (Some(time_step), Some((basis, scale))) = (time_step, gradient) else { return };
            if affine.is_some_and(|affine| affine.0 != basis) {
                self.exchange.gather(positions, Some(basis), samples);
            }
            for ((position, deformation), sample) in positions.iter_mut().zip(deformations).zip(&*samples) {
                *deformation = advance(time_step, &scaled(sample, scale), deformation);
                *position = from_fn(|a| num_traits::clamp(position[a] + time_step * sample.value[a], T::zero(), size[a]));
            }
        });
    }
}

type Batch<'a, T, const D: usize> =
    ((&'a mut [[T; D]], &'a mut [[T; D]]), (&'a mut [Matrix<T, D>], &'a mut [Matrix<T, D>]));

/// 1 / mass, or zero for a node whose mass is zero or about to underflow.
#[inline(always)]
pub(super) fn inverse_mass<T: Real>(node: &Node<T>) -> T {
    if node[MASS] > T::min_positive_value() { node[MASS].recip() } else { T::zero() }
}
