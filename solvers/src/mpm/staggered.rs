//! Transfers to and from a staggered grid: one [`Transfer`] for each axis, whose nodes are the
//! faces across that axis. Lengths are in cells.

use std::array::from_fn;
use std::fmt;

use super::transfer::exchange::{BATCH, MASS, Sample};
use super::transfer::{CHUNK, WORK, inverse_mass};
use super::{Grid, Particles, Scheme, Stencil, Transfer, TransferSettings};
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
    /// Grid to particles. `old` is from the last [`scatter`](Self::scatter), and `new` its update.
    fn gather(&mut self, cpu: &Cpu, new: &Velocity<T>, old: &Velocity<T>);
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
        let mut new =
            Self { shape, settings, grid, particles, components, made_for, is_located: false };
        new.prepare(&Cpu::new()).map(|()| new)
    }

    fn prepare(&mut self, cpu: &Cpu) -> Result<(), Error> {
        if self.components.is_empty() || !self.made_for.is(cpu) {
            let is_plain = !cpu.is_tuned() && self.settings.stencil == Stencil::Tuned;
            let stencil = if is_plain { Stencil::Support } else { self.settings.stencil };
            let component = |axis: usize| {
                let settings = TransferSettings { stencil, ..self.settings };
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
        self.is_located = true;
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

    fn gather(&mut self, cpu: &Cpu, new: &Velocity<T>, old: &Velocity<T>) {
        if !self.is_located || !self.made_for.is(cpu) {
            self.locate(cpu);
        }
        let share = T::of(if let Scheme::Flip(share) = self.settings.scheme { share } else { 0.0 });
        let work = WORK * self.particles.len();
        let Particles { positions, velocities, affines, .. } = &mut self.particles;
        for (axis, Component { transfer, shift, faces }) in self.components.iter_mut().enumerate() {
            // One gather serves for both velocities.
            let (new, old, zero) = (new.component(axis), old.component(axis), T::zero());
            cpu.update_with(&mut transfer.field, faces, |_, (face, _)| {
                [new[face as usize], old[face as usize], zero, zero]
            });
            transfer.exchange.set_gather_field(&transfer.field);
            let affine = self.settings.is_affine().then(|| transfer.affine());
            let chunks = positions
                .chunks(CHUNK)
                .zip(velocities.chunks_mut(CHUNK))
                .zip(affines.chunks_mut(CHUNK));
            cpu.for_each(work, chunks, |((positions, velocities), affines)| {
                let (mut samples, mut places) = (Sample::batch(), [[zero; D]; BATCH]);
                for (batch, positions) in positions.chunks(BATCH).enumerate() {
                    let places = &mut places[..positions.len()];
                    places
                        .iter_mut()
                        .zip(positions)
                        .for_each(|(own, x)| *own = from_fn(|a| x[a] + shift[a]));
                    transfer.exchange.gather(places, affine.map(|own| own.0), &mut samples);
                    for (p, Sample { value, matrix }) in
                        (batch * BATCH..).zip(&samples[..places.len()])
                    {
                        velocities[p][axis] = value[0] + share * (velocities[p][axis] - value[1]);
                        if let Some((_, scale)) = affine {
                            affines[p][axis] = from_fn(|a| matrix[0][a] * scale[a]);
                        }
                    }
                }
            });
        }
    }

    fn boxed_clone(&self) -> Box<dyn FlipParticles<T>> {
        let (particles, made_for) = (self.particles.clone(), self.made_for.clone());
        Box::new(Self { particles, made_for, components: Vec::new(), is_located: false, ..*self })
    }
}
