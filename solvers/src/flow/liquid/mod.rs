//! A liquid: particles that carry the velocity, over a grid that keeps it incompressible (Zhu and
//! Bridson 2005, "Animating sand as a fluid"; Jiang et al. 2015).

mod extension;
mod surface;

use std::array::from_fn;

use extension::Extension;
use surface::Surface;

use super::advection::move_points;
use crate::grid::{Cell, Domain, Shape, Velocity};
use crate::mpm::staggered::{Swarm, swarm};
use crate::mpm::{TransferSettings, places};
use crate::poisson::Motion;
use crate::{Cpu, Error, Real};

/// One particle of a liquid, in box units. It stands for half a cell along each axis.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Droplet {
    /// From the lower corner of the box. In 2D, z is ignored.
    pub position: [f64; 3],
    /// In box units a second.
    pub velocity: [f64; 3],
}

impl Droplet {
    /// At a position, with a velocity.
    pub fn new(position: [f64; 3], velocity: [f64; 3]) -> Self {
        Self { position, velocity }
    }
}

/// A particle's path is followed in steps of at most this many cells, but in no more steps than
/// [`FARTHEST`] cells need.
const STRIDE: f64 = 2.0;
const FARTHEST: f64 = 24.0;
/// How far a particle stays from a wall, in cells.
const CLEARANCE: f64 = 0.01;

#[derive(Debug, Clone)]
pub(super) struct Liquid<T: Real> {
    swarm: Box<dyn Swarm<T>>,
    /// The velocity and the mass that the particles last gave the faces.
    rasterised: Velocity<T>,
    masses: Velocity<T>,
    pub surface: Surface<T>,
    extension: Extension,
}

impl<T: Real> Liquid<T> {
    pub fn new(domain: &Domain, transfer: TransferSettings) -> Result<Self, Error> {
        let [rasterised, masses] = [(); 2].map(|()| Velocity::zero(domain.shape()));
        let (swarm, surface) =
            (swarm(domain.shape(), transfer)?, Surface::new(domain, transfer.spline));
        Ok(Self { swarm, rasterised, masses, surface, extension: Extension::default() })
    }

    /// Those in solid cells are left out. The particles first take the velocity on the faces.
    pub fn pour(
        &mut self,
        domain: &Domain,
        droplets: &mut dyn Iterator<Item = Droplet>,
        velocity: &mut Velocity<T>,
    ) -> Result<(), Error> {
        let (shape, scale, cpu) = (domain.shape(), domain.shape().longest() as f64, &Cpu::new());
        self.swarm.gather(cpu, velocity, &self.rasterised);
        for Droplet { position, velocity } in droplets {
            let at = position.map(|x| x * scale);
            if !shape.extents().iter().zip(at).all(|(&count, x)| (0.0..=count as f64).contains(&x))
            {
                return Err(Error::value(
                    "a droplet's position",
                    format!("{position:?}"),
                    "within the box",
                ));
            } else if domain.cell(shape.index(cell_of(shape, &at[..shape.dimensions()])))
                != Cell::Solid
            {
                self.swarm.push(
                    at,
                    velocity.map(|v| v * scale),
                    0.5_f64.powi(shape.dimensions() as i32),
                )?;
            }
        }
        self.rasterise(cpu, velocity);
        Ok(())
    }

    /// In the order in which they were poured.
    pub fn droplets(&self) -> Vec<Droplet> {
        let ((positions, velocities, numbers), shape) = (self.swarm.state(), self.masses.shape());
        let vector = |values: &[T], p: usize| {
            let own = &values[p * shape.dimensions()..][..shape.dimensions()];
            from_fn(|a| own.get(a).map_or(0.0, |value| value.wide() / shape.longest() as f64))
        };
        let droplet = |p| Droplet::new(vector(positions, p), vector(velocities, p));
        places(numbers).into_iter().map(droplet).collect()
    }

    /// Moves the particles with the motion's velocity, and writes the one that they carry there.
    pub fn advect(
        &mut self,
        cpu: &Cpu,
        domain: &Domain,
        motion: &Motion<T>,
        velocity: &mut Velocity<T>,
    ) {
        self.swarm.gather(cpu, &motion.velocity, &self.rasterised);
        let steps = (reach(&motion.velocity, motion.time_step) / STRIDE) as usize + 1;
        let positions = self.swarm.positions_mut();
        move_points(cpu, domain, motion, steps, positions);
        positions.chunks_mut(domain.shape().dimensions()).for_each(|own| confine(domain, own));
        self.rasterise(cpu, velocity);
    }

    fn rasterise(&mut self, cpu: &Cpu, velocity: &mut Velocity<T>) {
        self.swarm.scatter(cpu, velocity, &mut self.masses);
        self.rasterised.assign(velocity);
        self.surface.measure(&self.masses);
    }

    /// Continues a projected velocity into the air. `fall` is what gravity has added to it.
    pub fn extend(
        &mut self,
        cells: &Domain,
        (fall, time_step): ([f64; 3], f64),
        velocity: &mut Velocity<T>,
    ) {
        let layers = [self.surface.radius(), reach(velocity, time_step) as usize + 2];
        for (axis, fall) in fall.into_iter().enumerate().take(cells.shape().dimensions()) {
            let (masses, before) = (self.masses.component(axis), self.rasterised.component(axis));
            let spray =
                |face: usize| (masses[face] > T::zero()).then(|| before[face] + T::of(fall));
            self.extension.extend((cells, axis), &spray, layers, velocity.component_mut(axis));
        }
    }
}

/// The cells that the fastest particle crosses in a step, up to [`FARTHEST`].
fn reach<T: Real>(velocity: &Velocity<T>, time_step: f64) -> f64 {
    (velocity.fastest() * time_step).min(FARTHEST)
}

fn cell_of<T: Real>(shape: Shape, position: &[T]) -> [usize; 3] {
    from_fn(|a| position.get(a).map_or(0, |x| (x.wide() as usize).min(shape.size()[a] - 1)))
}

/// Brings a particle back into the box, and out of a solid to the nearest cell that is not.
fn confine<T: Real>(domain: &Domain, position: &mut [T]) {
    const SEARCHED: usize = 8;
    let shape = domain.shape();
    let within = |x: T, low: usize, high: usize| {
        x.max(T::of(low as f64 + CLEARANCE)).min(T::of(high as f64 - CLEARANCE))
    };
    position.iter_mut().zip(shape.extents()).for_each(|(x, &count)| *x = within(*x, 0, count));
    let own = cell_of(shape, position);
    if domain.cell(shape.index(own)) != Cell::Solid {
        return;
    }
    for radius in 1..=SEARCHED {
        let span =
            |a: usize| own[a].saturating_sub(radius)..shape.size()[a].min(own[a] + radius + 1);
        let near = span(2).flat_map(|k| span(1).flat_map(move |j| span(0).map(move |i| [i, j, k])));
        let distance = |at: &[usize; 3]| -> f64 {
            position.iter().zip(at).map(|(&x, &n)| (x - within(x, n, n + 1)).wide().powi(2)).sum()
        };
        let open = near.filter(|&at| domain.cell(shape.index(at)) != Cell::Solid);
        if let Some(at) = open.min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            return position.iter_mut().zip(at).for_each(|(x, n)| *x = within(*x, n, n + 1));
        }
    }
}

/// Visits each face across an axis, with the cells below and above it. A side has none beyond it.
#[inline(always)]
fn for_faces(shape: Shape, axis: usize, mut visit: impl FnMut(usize, [Option<usize>; 2])) {
    let (layer, count) = (shape.strides()[axis], shape.size()[axis]);
    for block in 0..shape.cells() / (layer * count) {
        for n in 0..layer * (count + 1) {
            let cell = block * layer * count + n;
            visit(
                cell + block * layer,
                [(n >= layer).then(|| cell - layer), (n < layer * count).then_some(cell)],
            );
        }
    }
}
