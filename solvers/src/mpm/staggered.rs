//! Transfers to and from a staggered grid: one [`Transfer`] for each axis, whose nodes are the
//! faces across that axis. Lengths are in cells.

use std::array::from_fn;
use std::fmt;

use super::scheme::batched::Gathering;
use super::transfer::exchange::{BATCH, MASS, Sample};
use super::transfer::{CHUNK, WORK, inverse_mass};
use super::{Grid, Particles, Stencil, Transfer, TransferSettings};
use crate::grid::{Shape, Velocity};
use crate::{Cpu, Error, Real};

/// A liquid's particles in 2D or 3D. Slices of vectors are flat, with one number for each axis.
pub(crate) trait FlipParticles<T: Real>: Send + Sync {
    fn push(&mut self, position: [f64; 3], velocity: [f64; 3], mass: f64) -> Result<(), Error>;
    /// The positions, the velocities, and how many were pushed before each.
    fn state(&self) -> (&[T], &[T], &[u32]);
    /// The positions, to change. They must stay within the grid.
    fn positions_mut(&mut self) -> &mut [T];
    /// Writes the mean velocity and the mass on each face.
    fn scatter(&mut self, cpu: &Cpu, velocity: &mut Velocity<T>, masses: &mut Velocity<T>);
    /// Grid to particles. `old` and `masses` are from the last [`scatter`](Self::scatter), and `new` is the update.
    fn gather(&mut self, cpu: &Cpu, new_old_masses: [&Velocity<T>; 3], time_step: f64);
    /// Moves the particles by what the scheme has added to the grid's velocity in the last gather.
    fn drift(&mut self, cpu: &Cpu, time_step: f64);
    /// Refuses a scheme whose last scatter lost mass or gave NaN.
    fn check(&self) -> Result<(), Error>;
    fn boxed_clone(&self) -> Box<dyn FlipParticles<T>>;
}

impl<T: Real> Clone for Box<dyn FlipParticles<T>> {
    fn clone(&self) -> Self {
        self.boxed_clone()
    }
}

impl<T: Real> fmt::Debug for dyn FlipParticles<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} particles", self.state().2.len())
    }
}

/// An empty set of particles, of the shape's dimension.
pub(crate) fn flip_particles<T: Real>(
    shape: Shape,
    settings: TransferSettings,
) -> Result<Box<dyn FlipParticles<T>>, Error> {
    match shape.dimensions() {
        2 => Ok(Box::new(Staggered::<T, 2>::new(shape, settings)?)),
        _ => Ok(Box::new(Staggered::<T, 3>::new(shape, settings)?)),
    }
}

/// A particle has a volume ratio above 1 where the faces around it have less than this share of
/// their full mass. One at a level surface has a half.
const SPRAY: f64 = 0.4;

struct Staggered<T: Real, const D: usize> {
    shape: Shape,
    settings: TransferSettings,
    /// One more cell than the shape along each axis, which has room for the shifted particles.
    grid: Grid<D>,
    particles: Particles<T, D>,
    /// One transfer for each axis. They are built on demand, for the `Cpu` in `made_for`.
    components: Vec<Component<T, D>>,
    made_for: Cpu,
    is_located: bool,
    is_scattered: bool,

    /// The velocity that each particle moves with, less that of the grid.
    drifts: Vec<[T; D]>,
}

struct Component<T: Real, const D: usize> {
    transfer: Transfer<T, D>,
    /// The offset from a particle's position to its position in this component's grid.
    shift: [T; D],
    /// For each node, the nearest face, and whether it is that face.
    faces: Vec<(u32, bool)>,
}

impl<T: Real, const D: usize> Staggered<T, D> {
    fn new(shape: Shape, settings: TransferSettings) -> Result<Self, Error> {
        let counts: [usize; D] = from_fn(|a| shape.size()[a] + 1);
        let (grid, made_for) = (Grid::new([0.0; D], counts.map(|n| n as f64), counts)?, Cpu::new());
        let (particles, components) = (Particles::default(), Vec::new());
        let mut new = Self {
            shape,
            settings,
            grid,
            particles,
            components,
            made_for,
            is_located: false,
            is_scattered: false,
            drifts: Vec::new(),
        };
        new.prepare(&Cpu::new()).map(|()| new)
    }

    fn prepare(&mut self, cpu: &Cpu) -> Result<(), Error> {
        if self.components.is_empty() || !self.made_for.is(cpu) {
            let is_plain = !cpu.is_tuned() && self.settings.stencil == Stencil::Tuned;
            let stencil = if is_plain { Stencil::Support } else { self.settings.stencil };
            let component = |axis: usize| {
                let mut settings = self.settings.clone();
                settings.stencil = stencil;
                let shift = from_fn(|a| T::of(if a == axis { 0.0 } else { 0.5 }));
                Ok(Component {
                    transfer: Transfer::new(self.grid, settings, cpu)?,
                    shift,
                    faces: Vec::new(),
                })
            };
            self.components = (0..D).map(component).collect::<Result<_, Error>>()?;
            (self.made_for, self.is_located) = (cpu.clone(), false);
        }
        Ok(())
    }

    /// Rasterises the particles for each component.
    fn locate(&mut self, cpu: &Cpu) {
        self.prepare(cpu).expect("a scene's grid is smaller than the largest dense one");
        let (particles, half) = (&mut self.particles, T::of(0.5));
        // After this rounding, a shift and its inverse are exact.
        cpu.update(particles.positions.as_flattened_mut(), |x| (x + half) - half);
        for (axis, Component { transfer, shift, faces }) in self.components.iter_mut().enumerate() {
            cpu.update(&mut particles.positions, |x| from_fn(|a| x[a] + shift[a]));
            transfer.to_grid(particles);
            cpu.update(&mut particles.positions, |x| from_fn(|a| x[a] - shift[a]));
            let shape = self.shape.faces(axis);
            let face = |number| {
                let (node, mut at, mut is_inside) = (transfer.exchange.node(number), [0; 3], true);
                for a in 0..D {
                    let face = node[a] - isize::from(a != axis);
                    at[a] = face.clamp(0, shape.size()[a] as isize - 1) as usize;
                    is_inside &= at[a] as isize == face;
                }
                (shape.index(at) as u32, is_inside)
            };
            faces.resize(transfer.field.len(), (0, false));
            cpu.for_runs(faces, |first, faces| {
                (first..).zip(faces).for_each(|(n, own)| *own = face(n))
            });
        }
        (self.is_located, self.is_scattered) = (true, true);
    }
}

impl<T: Real, const D: usize> FlipParticles<T> for Staggered<T, D> {
    fn push(&mut self, position: [f64; 3], velocity: [f64; 3], mass: f64) -> Result<(), Error> {
        self.is_located = false;
        self.particles.push(&self.grid, from_fn(|a| position[a]), from_fn(|a| velocity[a]), mass)
    }

    fn state(&self) -> (&[T], &[T], &[u32]) {
        let own = &self.particles;
        (own.positions.as_flattened(), own.velocities.as_flattened(), own.numbers())
    }

    fn positions_mut(&mut self) -> &mut [T] {
        self.is_located = false;
        self.particles.positions.as_flattened_mut()
    }

    fn scatter(&mut self, cpu: &Cpu, velocity: &mut Velocity<T>, masses: &mut Velocity<T>) {
        self.locate(cpu);
        for (axis, Component { transfer, faces, .. }) in self.components.iter().enumerate() {
            let (speeds, masses) = (velocity.component_mut(axis), masses.component_mut(axis));
            cpu.clear(speeds);
            cpu.clear(masses);
            for (node, &(face, _)) in transfer.field.iter().zip(faces).filter(|own| own.1.1) {
                speeds[face as usize] = node[axis] * inverse_mass(node);
                masses[face as usize] = node[MASS];
            }
        }
    }

    fn gather(&mut self, cpu: &Cpu, fields: [&Velocity<T>; 3], time_step: f64) {
        if !self.is_located || !self.made_for.is(cpu) {
            self.locate(cpu);
        }
        let (work, zero, basis) =
            (WORK * self.particles.len(), T::zero(), self.settings.affine_basis());
        for (axis, Component { transfer, faces, .. }) in self.components.iter_mut().enumerate() {
            // One gather serves for all three.
            let [new, old, masses] = fields.map(|own| own.component(axis));
            cpu.update_with(&mut transfer.field, faces, |_, (face, _)| {
                [new[face as usize], old[face as usize], masses[face as usize], zero]
            });
            transfer.exchange.set_gather_field(&transfer.field);
        }
        self.is_scattered = false;
        self.drifts.resize(self.particles.len(), [zero; D]);
        let Particles { positions, velocities, affines, masses, deformations, .. } =
            &mut self.particles;
        let chunks = velocities
            .chunks_mut(CHUNK)
            .zip(affines.chunks_mut(CHUNK))
            .zip(self.drifts.chunks_mut(CHUNK));
        cpu.for_each(work, chunks.enumerate(), |(chunk, ((velocities, affines), drifts))| {
            let ([mut samples, mut parts], [mut places, mut old]) =
                ([Sample::batch(); 2], [[[zero; D]; BATCH]; 2]);
            let batches = velocities
                .chunks_mut(BATCH)
                .zip(affines.chunks_mut(BATCH))
                .zip(drifts.chunks_mut(BATCH));
            for (first, ((velocities, affines), drifts)) in
                (chunk * CHUNK..).step_by(BATCH).zip(batches)
            {
                let (places, mut fills) = (&mut places[..drifts.len()], [zero; BATCH]);
                for (axis, Component { transfer, shift, .. }) in self.components.iter().enumerate()
                {
                    places
                        .iter_mut()
                        .zip(&positions[first..])
                        .for_each(|(own, x)| *own = from_fn(|a| x[a] + shift[a]));
                    transfer.exchange.gather(places, basis, &mut parts);
                    for (p, Sample { value, matrix }) in parts[..places.len()].iter().enumerate() {
                        (samples[p].value[axis], samples[p].matrix[axis]) = (value[0], matrix[0]);
                        (old[p][axis], fills[p]) = (value[1], fills[p] + value[2]);
                    }
                }
                let batch = Gathering {
                    masses: &masses[first..][..places.len()],
                    velocities,
                    affines,
                    deformations: &deformations[first..],
                    compactions: &fills.map(|fill| (T::of(SPRAY * D as f64) / fill).max(T::one())),
                    old_velocities: &old,
                    samples: &samples,
                    transports: drifts,
                    time_step: T::of(time_step),
                };
                self.components[0].transfer.scheme.update(cpu, batch);
                for (drift, sample) in drifts.iter_mut().zip(&samples) {
                    *drift = from_fn(|a| drift[a] - sample.value[a]);
                }
            }
        });
    }

    fn drift(&mut self, cpu: &Cpu, time_step: f64) {
        let (positions, drifts) =
            (self.particles.positions.as_flattened_mut(), self.drifts.as_flattened());
        cpu.update_with(positions, drifts, |x, drift| x + T::of(time_step) * drift);
        self.is_located = false;
    }

    fn check(&self) -> Result<(), Error> {
        // After a gather, the field holds velocities.
        let scattered = self.components.first().filter(|_| self.is_scattered);
        scattered.map_or(Ok(()), |own| own.transfer.check(&self.particles))
    }

    fn boxed_clone(&self) -> Box<dyn FlipParticles<T>> {
        let (settings, particles, made_for) =
            (self.settings.clone(), self.particles.clone(), self.made_for.clone());
        Box::new(Self {
            settings,
            particles,
            made_for,
            components: Vec::new(),
            is_located: false,
            is_scattered: false,
            drifts: Vec::new(),
            ..*self
        })
    }
}
