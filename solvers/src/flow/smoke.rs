//! The paper's smoke.

use fearless_simd::dispatch;

use super::advection::{advect_cells, advect_velocity};
use super::projection::{Walls, add_across_faces, divergence};
use super::{Obstacle, Touch};
use crate::grid::{Cell, Domain, Shape, Side, Velocity};
use crate::poisson::{Motion, Operator, Poisson};
use crate::real::{dot, sum_pairs};
use crate::{Cpu, Error, Real};

/// The constants of a smoke simulation.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SmokeSettings {
    /// Δt, in seconds. The default is 1/30.
    pub time_step: f64,
    /// α in f = −α (ρ − mean ρ) ŷ, where ρ is the mean of red, green and blue. With the default
    /// of 1, what is thinner than average rises.
    pub buoyancy: f64,
    /// The lower and the upper side along x, y and z. The default is closed.
    pub sides: [[Side; 2]; 3],
}

impl Default for SmokeSettings {
    fn default() -> Self {
        Self { time_step: 1.0 / 30.0, buoyancy: 1.0, sides: [[Side::Closed; 2]; 3] }
    }
}

/// Inviscid, incompressible, buoyant smoke with an RGB density (Kim, Song and Ko, "Interactive
/// Fluid Simulation Method for Mobile Device").
///
/// The caller runs the stages of a frame, so that it can time them and bring its own solver. None
/// of them allocates.
///
/// ```
/// use eddylab_solvers::flow::{Smoke, SmokeSettings, Touch};
/// use eddylab_solvers::{Cpu, Registry};
///
/// let cpu = Cpu::new();
/// let mut smoke = Smoke::<f32>::new("64x64".parse()?, SmokeSettings::default())?;
/// let mut backend = Registry::standard().backend("gauss-seidel+advected", &cpu)?;
///
/// smoke.advect(&cpu);
/// smoke.add_forces(&cpu, &[Touch::new([0.5, 0.8, 0.0], 0.1, [3.0, 1.0, 0.0])]);
/// backend.iterate(smoke.pose(&cpu), 20)?;
/// smoke.project(&cpu);
/// assert!(smoke.speed() > 0.0);
/// # Ok::<(), eddylab_solvers::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Smoke<T> {
    settings: SmokeSettings,
    velocity: Velocity<T>,
    density: [Vec<T>; 3],
    spare: [Vec<T>; 3],
    /// Its motion holds the velocity that the frame began with.
    pressure: Poisson<T>,
    obstacles: Vec<Obstacle>,
    walls: Walls<T>,
    /// Against gravity, in units of its usual strength.
    up: [f64; 3],
}

/// Thinner smoke is dropped. It would decay to denormal numbers, which some cores take a hundred
/// times as long over.
const THINNEST: f64 = 1e-12;

fn grid_of(operator: &Operator) -> &Domain {
    operator.domain().expect("smoke sets only grid operators")
}

impl<T: Real> Smoke<T> {
    /// An empty box at rest.
    pub fn new(shape: Shape, settings: SmokeSettings) -> Result<Self, Error> {
        if !(settings.time_step > 0.0 && settings.time_step.is_finite()) {
            return Err(Error::value("the time step", settings.time_step, "positive"));
        } else if !settings.buoyancy.is_finite() {
            return Err(Error::value("the buoyancy", settings.buoyancy, "finite"));
        }
        let domain = Domain::closed(shape).with_sides(&settings.sides[..shape.dimensions()])?;
        let (walls, zeros) = (Walls::new(&domain, |_, _| 0.0), || vec![T::zero(); shape.cells()]);
        let pressure = Poisson::new(Operator::grid(domain), zeros())?;
        let [density, spare] = [(); 2].map(|()| [zeros(), zeros(), zeros()]);
        Ok(Self {
            settings,
            velocity: Velocity::zero(shape),
            density,
            spare,
            pressure,
            obstacles: Vec::new(),
            walls,
            up: [0.0, 1.0, 0.0],
        })
    }

    /// The grid, with the obstacles as solid cells.
    pub fn domain(&self) -> &Domain {
        grid_of(self.pressure.operator())
    }

    /// Red, green and blue.
    pub fn density(&self) -> [&[T]; 3] {
        self.density.each_ref().map(Vec::as_slice)
    }

    /// Red, green and blue, to change.
    pub fn density_mut(&mut self) -> [&mut [T]; 3] {
        self.density.each_mut().map(Vec::as_mut_slice)
    }

    /// The velocity.
    pub fn velocity(&self) -> &Velocity<T> {
        &self.velocity
    }

    /// The velocity, to change.
    pub fn velocity_mut(&mut self) -> &mut Velocity<T> {
        &mut self.velocity
    }

    /// The latest pressure system.
    pub fn pressure(&self) -> &Poisson<T> {
        &self.pressure
    }

    /// The same, to solve.
    pub fn pressure_mut(&mut self) -> &mut Poisson<T> {
        &mut self.pressure
    }

    /// Replaces the obstacles. The operator changes, and backends set up again, only if other
    /// cells are now solid.
    #[inline(never)]
    pub fn set_obstacles(&mut self, obstacles: &[Obstacle]) -> Result<(), Error> {
        if obstacles == self.obstacles {
            return Ok(());
        }
        let shape = self.velocity.shape();
        let (h, dimensions) = (1.0 / shape.longest() as f64, shape.dimensions());
        let owner = |(cell, at): (usize, [usize; 3])| {
            let point = at.map(|n| (n as f64 + 0.5) * h);
            obstacles.iter().find(|obstacle| obstacle.fills(cell, &point[..dimensions], h))
        };
        let owners: Vec<Option<&Obstacle>> = shape.positions().enumerate().map(owner).collect();
        let cells =
            owners.iter().map(|owner| if owner.is_some() { Cell::Solid } else { Cell::Fluid });
        let domain =
            Domain::closed(shape).with_sides(self.domain().sides())?.with_cells(cells.collect())?;
        self.walls = Walls::new(&domain, |cell, axis| {
            owners[cell].map_or(0.0, |owner| owner.velocity[axis] / h)
        });
        self.obstacles = obstacles.to_vec();
        if &domain == self.domain() {
            Ok(())
        } else {
            self.pressure.set_operator(Operator::grid(domain))
        }
    }

    /// Turns gravity, as when a phone is tilted. It is `[0, -1, 0]` at first, and may be weaker or
    /// stronger.
    pub fn set_gravity(&mut self, gravity: [f64; 3]) -> Result<(), Error> {
        if !gravity.iter().all(|g| g.abs() <= 100.0) {
            return Err(Error::value("gravity", format!("{gravity:?}"), "within 100 of zero"));
        }
        self.up = gravity.map(|g| -g);
        Ok(())
    }

    /// Stage 1: carries the velocity and the density along the flow.
    #[inline(never)]
    pub fn advect(&mut self, cpu: &Cpu) {
        let (shape, time_step) = (self.velocity.shape(), self.settings.time_step);
        let motion = self.pressure.motion_mut().take();
        let mut motion =
            motion.unwrap_or_else(|| Motion { velocity: Velocity::zero(shape), time_step });
        std::mem::swap(&mut motion.velocity, &mut self.velocity);
        std::mem::swap(&mut self.density, &mut self.spare);
        let domain = grid_of(self.pressure.operator());
        advect_velocity(cpu, domain, &motion, &mut self.velocity);
        let (from, to) = (
            self.spare.each_ref().map(Vec::as_slice),
            self.density.each_mut().map(Vec::as_mut_slice),
        );
        advect_cells(cpu, domain, &motion, from, to);
        *self.pressure.motion_mut() = Some(motion);
    }

    /// Stage 2: adds the touches and the buoyancy.
    #[inline(never)]
    pub fn add_forces(&mut self, cpu: &Cpu, touches: &[Touch]) {
        touches.iter().for_each(|touch| self.touch(touch));
        let domain = grid_of(self.pressure.operator());
        let ([red, green, blue], grey) = (&mut self.density, &mut self.spare[0]);
        let (settings, shape) = (&self.settings, domain.shape());
        let lift = -settings.buoyancy * settings.time_step * shape.longest() as f64 / 2.0;
        dispatch!(cpu.level, _ => {
            for (((grey, red), green), blue) in grey.iter_mut().zip(red).zip(green).zip(blue) {
                for density in [&mut *red, &mut *green, &mut *blue] {
                    *density = if density.abs() < T::of(THINNEST) { T::zero() } else { *density };
                }
                *grey = (*red + *green + *blue) * T::of(1.0 / 3.0);
            }
            // Summing differences makes the mean of a uniform picture exact, so nothing moves.
            let first = grey[0].wide();
            let mean = T::of(first + sum_pairs(grey, grey, |value, _| value.wide() - first) / grey.len() as f64);
            for axis in (0..shape.dimensions()).filter(|&axis| self.up[axis] != 0.0) {
                let lift = T::of(lift * self.up[axis]);
                let force = |below: T, above: T| lift * ((below - mean) + (above - mean));
                add_across_faces(domain, axis, grey, self.velocity.component_mut(axis), |inside| inside, force);
            }
        });
        self.walls.impose(&mut self.velocity);
    }

    fn touch(&mut self, touch: &Touch) {
        let (domain, shape) = (grid_of(self.pressure.operator()), self.velocity.shape());
        for at in touch.cells(shape).filter(|&at| domain.cell(shape.index(at)) == Cell::Fluid) {
            for (density, source) in self.density.iter_mut().zip(touch.source) {
                density[shape.index(at)] += T::of(source * self.settings.time_step);
            }
            for (axis, speed) in
                touch.stir.into_iter().flatten().enumerate().take(shape.dimensions())
            {
                // The faces on the sides are left alone: a periodic pair must stay equal.
                for n in
                    [at[axis], at[axis] + 1].into_iter().filter(|n| n % shape.size()[axis] != 0)
                {
                    let face = shape
                        .faces(axis)
                        .index(std::array::from_fn(|a| if a == axis { n } else { at[a] }));
                    self.velocity.component_mut(axis)[face] = T::of(speed * shape.longest() as f64);
                }
            }
        }
    }

    /// Stage 3: poses the pressure system, for the caller to solve.
    #[inline(never)]
    pub fn pose(&mut self, cpu: &Cpu) -> &mut Poisson<T> {
        let scale = T::of(-1.0 / self.settings.time_step);
        self.pressure
            .update_rhs(|_, b| dispatch!(cpu.level, _ => divergence(&self.velocity, scale, b)));
        &mut self.pressure
    }

    /// Stage 4: subtracts the pressure gradient.
    #[inline(never)]
    pub fn project(&mut self, cpu: &Cpu) {
        let (domain, time_step) =
            (grid_of(self.pressure.operator()), T::of(self.settings.time_step));
        dispatch!(cpu.level, _ => for axis in 0..domain.shape().dimensions() {
            let (pressure, faces) = (self.pressure.solution(), self.velocity.component_mut(axis));
            add_across_faces(domain, axis, pressure, faces, |_| T::zero(), |below, above| time_step * (below - above));
        });
        self.walls.impose(&mut self.velocity);
    }

    /// The root mean square of the divergence over the cells, in 1 / s, leaving out solids.
    #[inline(never)]
    pub fn divergence(&mut self) -> f64 {
        let values = &mut self.spare[0];
        divergence(&self.velocity, T::one(), values);
        self.pressure.operator().clear_outside(values);
        (dot(values, values) / values.len() as f64).sqrt()
    }

    /// The root mean square of the speed, in box units a second.
    pub fn speed(&self) -> f64 {
        let shape = self.velocity.shape();
        let squares = (0..shape.dimensions())
            .map(|axis| self.velocity.component(axis))
            .map(|values| dot(values, values));
        (squares.sum::<f64>() / shape.cells() as f64).sqrt() / shape.longest() as f64
    }
}
