//! A FLIP or APIC liquid: particles carry the velocity, and a grid keeps it incompressible (Zhu and
//! Bridson 2005, "Animating sand as a fluid"; Jiang et al. 2015). `surface` finds the free surface,
//! and `extrapolation` extrapolates the velocity beyond it.

mod extrapolation;
mod surface;

use std::array::from_fn;

use extrapolation::Extrapolation;
use surface::Surface;

use crate::advection::move_points;
use crate::grid::Motion;
use crate::grid::{Cell, Domain, Shape, Velocity};
use crate::mpm::staggered::{FlipParticles, flip_particles};
use crate::mpm::{TransferSettings, places};
use crate::obstacles::barriers::{Barriers, CellPosition, WalledDomain};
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
    particles: Box<dyn FlipParticles<T>>,
    /// The velocity and the mass that the particles last gave the faces.
    rasterised: Velocity<T>,
    masses: Velocity<T>,
    pub surface: Surface<T>,
    /// One for each axis.
    extrapolations: [Extrapolation; 3],
}

impl<T: Real> Liquid<T> {
    pub fn new(domain: &Domain, transfer: TransferSettings) -> Result<Self, Error> {
        let [rasterised, masses] = [(); 2].map(|()| Velocity::zero(domain.shape()));
        let (surface, particles) =
            (Surface::new(domain, transfer.spline), flip_particles(domain.shape(), transfer)?);
        Ok(Self { particles, rasterised, masses, surface, extrapolations: Default::default() })
    }

    /// Adds the droplets that are not in solid cells. Existing particles first gather `velocity`.
    pub fn pour(
        &mut self,
        domain: &Domain,
        droplets: &mut dyn Iterator<Item = Droplet>,
        velocity: &mut Velocity<T>,
    ) -> Result<(), Error> {
        let (shape, scale, cpu) = (domain.shape(), domain.shape().longest() as f64, &Cpu::new());
        self.particles.gather(cpu, [velocity, &self.rasterised, &self.masses], 0.0);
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
                self.particles.push(
                    at,
                    velocity.map(|v| v * scale),
                    0.5_f64.powi(shape.dimensions() as i32),
                )?;
            }
        }
        self.rasterise(cpu, velocity);
        self.check()
    }

    /// Refuses a transfer that has lost mass or given NaN.
    pub fn check(&self) -> Result<(), Error> {
        self.particles.check()
    }

    /// The particles, in the order in which they were poured.
    pub fn droplets(&self) -> Vec<Droplet> {
        let ((positions, velocities, numbers), shape) =
            (self.particles.state(), self.masses.shape());
        let vector = |values: &[T], p: usize| {
            let own = &values[p * shape.dimensions()..][..shape.dimensions()];
            from_fn(|a| own.get(a).map_or(0.0, |value| value.wide() / shape.longest() as f64))
        };
        let droplet = |p| Droplet::new(vector(positions, p), vector(velocities, p));
        places(numbers).into_iter().map(droplet).collect()
    }

    /// Moves the particles along the motion, then rasterises their velocities into `velocity`.
    pub fn advect(
        &mut self,
        cpu: &Cpu,
        (domain, barriers): WalledDomain,
        motion: &Motion<T>,
        velocity: &mut Velocity<T>,
    ) {
        self.particles.gather(
            cpu,
            [&motion.velocity, &self.rasterised, &self.masses],
            motion.time_step,
        );
        let steps = (reach(&motion.velocity, motion.time_step) / STRIDE) as usize + 1;
        let positions = self.particles.positions_mut();
        let (shape, starts) = (domain.shape(), barriers.map(|_| positions.to_vec()));
        move_points(cpu, domain, motion, steps, positions);
        self.particles.drift(cpu, motion.time_step);
        let positions = self.particles.positions_mut();
        cpu.for_rows(positions, shape.dimensions(), |particle, end| {
            keep_in_box(shape, end);
            if let Some((barriers, starts)) = barriers.zip(starts.as_ref()) {
                stop_at_walls(barriers, shape, &starts[particle * end.len()..][..end.len()], end);
            }
        });
        self.rasterise(cpu, velocity);
    }

    fn rasterise(&mut self, cpu: &Cpu, velocity: &mut Velocity<T>) {
        self.particles.scatter(cpu, velocity, &mut self.masses);
        self.rasterised.assign(cpu, velocity);
        self.surface.measure(cpu, &self.masses);
    }

    /// Extrapolates a projected velocity into the air. `fall` is what gravity has added to it.
    pub fn extend(
        &mut self,
        cpu: &Cpu,
        cells: &Domain,
        (fall, time_step): ([f64; 3], f64),
        velocity: &mut Velocity<T>,
    ) {
        let layers = [self.surface.radius(), reach(velocity, time_step) as usize + 2];
        let each = velocity.components_mut().zip(&mut self.extrapolations).enumerate();
        cpu.for_each(cells.shape().cells(), each, |(axis, (speeds, extrapolation))| {
            let (masses, before) = (self.masses.component(axis), self.rasterised.component(axis));
            let spray =
                |face: usize| (masses[face] > T::zero()).then(|| before[face] + T::of(fall[axis]));
            extrapolation.extend((cells, axis), &spray, layers, speeds);
        });
    }
}

/// The cells that the fastest particle crosses in a step, up to [`FARTHEST`].
fn reach<T: Real>(velocity: &Velocity<T>, time_step: f64) -> f64 {
    (velocity.fastest() * time_step).min(FARTHEST)
}

fn cell_of<T: Real>(shape: Shape, position: &[T]) -> [usize; 3] {
    from_fn(|a| position.get(a).map_or(0, |x| (x.wide() as usize).min(shape.size()[a] - 1)))
}

fn keep_in_box<T: Real>(shape: Shape, position: &mut [T]) {
    for (x, &count) in position.iter_mut().zip(shape.extents()) {
        *x = x.max(T::of(CLEARANCE)).min(T::of(count as f64 - CLEARANCE));
    }
}

/// Moves the `end` of a particle's step so that its path crosses no wall. A particle that an
/// obstacle has trapped stays at `start`.
fn stop_at_walls<T: Real>(barriers: &Barriers, shape: Shape, start: &[T], end: &mut [T]) {
    let at = cell_of(shape, start);
    let displacement: [f64; 3] =
        from_fn(|a| start.get(a).map_or(0.0, |&start| (end[a] - start).wide()));
    let room = f64::from(barriers.clearance()[shape.index(at)]) - 1.0 - CLEARANCE;
    if displacement.iter().all(|length| length.abs() < room) {
        return;
    }
    let within = from_fn(|a| start.get(a).map_or(0.5, |x| x.wide() - at[a] as f64));
    let Some(place) = barriers.forward(CellPosition { at, within }, displacement) else {
        return end.copy_from_slice(start);
    };
    // Also keep it off its cell's faces, or rounding could put it in the next cell.
    let (place, edge) = (barriers.keep_off_walls(place, CLEARANCE), 4.0 * T::epsilon().wide());
    for ((x, n), within) in end.iter_mut().zip(place.at).zip(place.within) {
        let edge = edge * (n + 1) as f64;
        *x = T::of(n as f64 + within.clamp(edge, 1.0 - edge));
    }
}

/// The cells below and above face `n` of a block of faces across an axis. A side has none beyond it.
#[inline(always)]
fn cells_beside([layer, count]: [usize; 2], block: usize, n: usize) -> [Option<usize>; 2] {
    let cell = block * layer * count + n;
    [(n >= layer).then(|| cell - layer), (n < layer * count).then_some(cell)]
}
