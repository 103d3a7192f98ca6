//! A flow, and the stages of its frame.

use fearless_simd::dispatch;

use super::confinement::Confinement;
use super::cuts::Cuts;
use super::fields::{Fields, NAMES, SOOT, TEMPERATURE};
use super::liquid::Liquid;
use super::projection::{add_gradient, divergence};
use super::two_fluids::TwoFluids;
use super::viscosity::Viscosity;
use super::walls::Walls;
use super::{Droplet, FlowSettings, Matter, Obstacle, Touch, buoyancy, fire, inflow};
use crate::advection::Advector;
use crate::grid::{Domain, Shape, Velocity};
use crate::obstacles::barriers::Barriers;
use crate::poisson::{Motion, Operator, Poisson};
use crate::real::dot;
use crate::{Cpu, Error, Real};

/// Smoke, fire, a liquid or two fluids in a box.
///
/// The caller runs the stages of a frame, so that it can time them and bring its own solver. For
/// smoke and fire, none of them allocates after the first frame.
///
/// ```
/// use eddylab_solvers::flow::{Flow, FlowSettings, Touch};
/// use eddylab_solvers::{Cpu, Registry};
///
/// let cpu = Cpu::new();
/// let mut smoke = Flow::<f32>::new("64x64".parse()?, FlowSettings::default())?;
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
pub struct Flow<T: Real> {
    pub(super) settings: FlowSettings,
    pub(super) domain: Domain,
    pub(super) obstacles: Vec<Obstacle>,
    pub(super) walls: Walls<T>,
    pub(super) cuts: Cuts,
    pub(super) barriers: Barriers,
    /// Whether `advect` has run. Until then, obstacles are placed at once, without motion.
    pub(super) has_begun: bool,
    /// The opposite of gravity, in units of its usual strength.
    pub(super) up: [f64; 3],
    pub(super) velocity: Velocity<T>,
    /// The pressure system. Its `motion` holds the velocity that the frame began with.
    pub(super) pressure: Poisson<T>,
    /// The divergence that a projection should leave. Empty for smoke.
    pub(super) expansion: Vec<T>,
    pub(super) fields: Fields<T>,
    pub(super) liquid: Option<Liquid<T>>,
    pub(super) two_fluids: Option<TwoFluids<T>>,
    advector: Advector<T>,
    /// The velocity plus half a step of the last pressure gradient, under `carry_pressure`.
    half_kicked: Option<Velocity<T>>,
    confinement: Option<Confinement<T>>,
    pub(super) viscosity: Option<Viscosity<T>>,
    scratch: Vec<T>,
}

impl<T: Real> Flow<T> {
    /// An empty box at rest. It is an error if its sides give a sealed region a net in- or outflow.
    #[inline(never)]
    pub fn new(shape: Shape, settings: FlowSettings) -> Result<Self, Error> {
        settings.check()?;
        let domain = Domain::closed(shape).with_sides(&settings.sides[..shape.dimensions()])?;
        let (walls, zeros) = (Walls::new(&Cpu::new(), &domain, &settings, &|_, _| 0.0), || {
            vec![T::zero(); shape.cells()]
        });
        let operator = Operator::grid(domain.clone());
        // With both inflow and outflow, obstacles that are added later may still balance them.
        if !settings.blows_in_and_out(shape.dimensions()) {
            inflow::check(&operator, &settings)?;
        }
        Ok(Self {
            barriers: Barriers::none(&domain),
            has_begun: false,
            obstacles: Vec::new(),
            up: [0.0, 1.0, 0.0],
            velocity: Velocity::zero(shape),
            pressure: Poisson::new(operator, zeros())?,
            expansion: if settings.matter == Matter::Smoke { Vec::new() } else { zeros() },
            fields: Fields::new(shape.cells(), &settings),
            liquid: match settings.matter {
                Matter::Liquid(ref transfer) => Some(Liquid::new(&domain, transfer.clone())?),
                _ => None,
            },
            two_fluids: match settings.matter {
                Matter::TwoFluids { density_ratio } => {
                    Some(TwoFluids::new(shape.cells(), density_ratio))
                }
                _ => None,
            },
            cuts: Cuts::default(),
            advector: Advector::new(settings.advection),
            half_kicked: settings.carry_pressure.then(|| Velocity::zero(shape)),
            confinement: (settings.vorticity > 0.0).then(|| Confinement::new(&domain)),
            viscosity: (settings.viscosity > 0.0).then(|| {
                Viscosity::new(&Cpu::new(), &domain, &settings, (&walls, &Cuts::default()))
            }),
            scratch: zeros(),
            walls,
            domain,
            settings,
        })
    }

    /// The settings that it was made with.
    pub fn settings(&self) -> &FlowSettings {
        &self.settings
    }

    /// Changes Δt, from the next frame on.
    pub fn set_time_step(&mut self, seconds: f64) -> Result<(), Error> {
        let settings = FlowSettings { time_step: seconds, ..self.settings.clone() };
        settings.check()?;
        self.pressure.motion_mut().iter_mut().for_each(|own| own.time_step = seconds);
        self.settings = settings;
        Ok(())
    }

    /// The grid, with the obstacles as solid cells. A liquid's air is only in its pressure system.
    pub fn domain(&self) -> &Domain {
        &self.domain
    }

    /// The name of each field that it has, with a value for each cell. Smoke has `red`, `green`,
    /// `blue` and perhaps `temperature`; fire has `temperature`, `fuel` and `soot`; a liquid
    /// has `fill`, which is ½ at its surface; and two fluids have `light`, which is ½ at their interface.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, &[T])> {
        let fill = self.liquid.as_ref().map(|liquid| ("fill", &liquid.surface.fill[..]));
        let carried = NAMES.into_iter().zip(self.fields.values.each_ref().map(Vec::as_slice));
        carried
            .filter(|own| !own.1.is_empty())
            .chain(fill)
            .chain(self.two_fluids.as_ref().map(|own| ("light", &own.light[..])))
    }

    /// One of the [`fields`](Self::fields).
    pub fn field(&self, name: &str) -> Option<&[T]> {
        self.fields().find(|own| own.0 == name).map(|own| own.1)
    }

    /// The [`fields`](Self::fields) of a gas, to change.
    pub fn fields_mut(&mut self) -> impl Iterator<Item = (&'static str, &mut [T])> {
        let carried = NAMES.into_iter().zip(self.fields.values.each_mut().map(Vec::as_mut_slice));
        carried.filter(|own| !own.1.is_empty())
    }

    /// How a cell looks: red, green and blue, which may exceed 1.
    pub fn colour(&self, cell: usize) -> [f32; 3] {
        let value = |field: usize| self.fields.values[field][cell].wide() as f32;
        let water =
            |wetness: f64| [0.1, 0.4, 0.8].map(|blue| blue * wetness.clamp(0.0, 1.0) as f32);
        match (&self.liquid, &self.two_fluids, &self.settings.matter) {
            (Some(liquid), ..) => water(4.0 * liquid.surface.fill[cell].wide() - 1.0),
            (_, Some(own), _) => water(0.5 - own.depth(cell)),
            (.., Matter::Fire(_)) => fire::colour(value(TEMPERATURE), value(SOOT)),
            _ => [0, 1, 2].map(value),
        }
    }

    /// Adds to a liquid. Droplets in solid cells are left out.
    #[inline(never)]
    pub fn pour(&mut self, droplets: &mut dyn Iterator<Item = Droplet>) -> Result<(), Error> {
        let refused = || Error::value("a flow that takes droplets", "a gas", "a liquid");
        let liquid = self.liquid.as_mut().ok_or_else(refused)?;
        if !self.has_begun {
            self.barriers.end_step(&self.domain, &self.obstacles);
        }
        liquid.pour(&self.domain, droplets, &mut self.velocity)
    }

    /// Places the lighter of two fluids. `depths` are how far each cell lies within it, in box units,
    /// and negative outside.
    pub fn add_bubbles(&mut self, depths: &[f64]) -> Result<(), Error> {
        let (domain, scale) = (&self.domain, self.domain.shape().longest() as f64);
        Error::check_length("the depths", domain.shape().cells(), depths.len())?;
        let refused = || Error::value("a flow that takes bubbles", "one fluid", "two");
        let is_sealed =
            !domain.has_air() && !self.settings.blows_in_and_out(domain.shape().dimensions());
        let own = self.two_fluids.as_mut().ok_or_else(refused)?;
        match own.fill(domain, depths.iter().map(|depth| depth * scale), is_sealed) > 0.0 {
            true => Ok(()),
            false => Err(Error::value(
                "the bubbles",
                "outside the fluid, or too small for the grid",
                "in some cell",
            )),
        }
    }

    /// A liquid's particles, in the order in which they were poured.
    pub fn droplets(&self) -> Vec<Droplet> {
        self.liquid.as_ref().map(Liquid::droplets).unwrap_or_default()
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

    /// The latest pressure system, to solve.
    pub fn pressure_mut(&mut self) -> &mut Poisson<T> {
        &mut self.pressure
    }

    /// Lets the calls that take no [`Cpu`] use these threads. [`pose`](Self::pose) does so too.
    #[doc(hidden)]
    pub fn use_threads(&mut self, cpu: &Cpu) {
        self.pressure.use_threads(cpu);
    }

    /// Turns gravity, as when a phone is tilted. It is `[0, -1, 0]` at first, and may be weaker or
    /// stronger.
    pub fn set_gravity(&mut self, gravity: [f64; 3]) -> Result<(), Error> {
        Self::check_gravity(gravity).map(|()| self.up = gravity.map(|g| -g))
    }

    /// Refuses what [`set_gravity`](Self::set_gravity) would.
    #[doc(hidden)]
    pub fn check_gravity(gravity: [f64; 3]) -> Result<(), Error> {
        match gravity.iter().all(|g| g.abs() <= 100.0) {
            true => Ok(()),
            false => Err(Error::value("gravity", format!("{gravity:?}"), "within 100 of zero")),
        }
    }

    /// Stage 1: advects the velocity and the matter.
    #[inline(never)]
    pub fn advect(&mut self, cpu: &Cpu) {
        self.in_pool(cpu, &|own| own.advect_here(cpu));
    }

    /// Enters the thread pool once for all the passes of a stage.
    fn in_pool(&mut self, cpu: &Cpu, stage: &(dyn Fn(&mut Self) + Sync)) {
        cpu.enter(self.domain.shape().cells(), || stage(self));
    }

    fn advect_here(&mut self, cpu: &Cpu) {
        let (domain, time_step) = (&self.domain, self.settings.time_step);
        let at_rest = || Motion { velocity: Velocity::zero(domain.shape()), time_step };
        let mut motion = self.pressure.motion_mut().take().unwrap_or_else(at_rest);
        std::mem::swap(&mut motion.velocity, &mut self.velocity);
        let space = (domain, self.barriers.any());
        if let Some(liquid) = &mut self.liquid {
            liquid.advect(cpu, space, &motion, &mut self.velocity);
        } else {
            if let Some(half_kicked) = &mut self.half_kicked {
                half_kicked.assign(cpu, &motion.velocity);
                add_gradient(cpu, (&self.pressure, &self.cuts), -time_step / 2.0, half_kicked);
                self.walls.impose(cpu, half_kicked);
            }
            let carried = self.half_kicked.as_ref().unwrap_or(&motion.velocity);
            self.advector.advect_faces(cpu, space, &motion, carried, &mut self.velocity);
            if self.half_kicked.is_some() {
                add_gradient(
                    cpu,
                    (&self.pressure, &self.cuts),
                    time_step / 2.0,
                    &mut self.velocity,
                );
            }
            match &mut self.two_fluids {
                Some(own) => own.advect(cpu, &mut self.advector, space, &motion),
                None => self.fields.advect(cpu, &mut self.advector, space, &motion),
            }
        }
        *self.pressure.motion_mut() = Some(motion);
        self.end_motion();
        self.round(cpu);
    }

    /// Leaves the obstacles where they have moved to, once the matter has been advected.
    #[doc(hidden)]
    pub fn end_motion(&mut self) {
        self.barriers.end_step(&self.domain, &self.obstacles);
        self.has_begun = true;
    }

    /// What gravity adds to a liquid's velocity in a step.
    fn fall(&self) -> [f64; 3] {
        let FlowSettings { gravity, time_step, .. } = self.settings;
        self.up.map(|up| -up * gravity * time_step * self.domain.shape().longest() as f64)
    }

    /// Stage 2: adds the touches, burns fuel, and applies the forces and the viscosity.
    #[inline(never)]
    pub fn add_forces(&mut self, cpu: &Cpu, touches: &[Touch]) {
        self.in_pool(cpu, &|own| own.add_forces_here(cpu, touches));
    }

    fn add_forces_here(&mut self, cpu: &Cpu, touches: &[Touch]) {
        let (fall, domain, settings, velocity) =
            (self.fall(), &self.domain, &self.settings, &mut self.velocity);
        for touch in touches {
            touch.apply((domain, self.barriers.any()), settings, &mut self.fields, velocity);
        }
        if let Matter::Fire(combustion) = settings.matter {
            combustion.burn(cpu, settings.time_step, &mut self.fields, &mut self.expansion);
        }
        if let Some(confinement) = &mut self.confinement {
            self.walls.impose(cpu, velocity);
            confinement.add(cpu, domain, settings.vorticity * settings.time_step, velocity);
        }
        if self.liquid.is_some() || self.two_fluids.is_some() {
            for (axis, fall) in fall.into_iter().enumerate().take(domain.shape().dimensions()) {
                cpu.update(velocity.component_mut(axis), |speed| speed + T::of(fall));
            }
        } else {
            buoyancy::add(
                cpu,
                (domain, settings, self.up),
                &self.fields,
                &mut self.scratch,
                velocity,
            );
        }
        if let Some(viscosity) = &mut self.viscosity {
            viscosity.diffuse(cpu, velocity);
            for (axis, faces) in velocity.components_mut().enumerate() {
                self.cuts.covered(axis).for_each(|(face, speed)| faces[face] = T::of(speed));
            }
        }
        self.walls.impose(cpu, velocity);
        self.round(cpu);
    }

    /// Stage 3: builds the pressure system, for the caller to solve.
    #[inline(never)]
    pub fn pose(&mut self, cpu: &Cpu) -> &mut Poisson<T> {
        self.use_threads(cpu);
        self.in_pool(cpu, &|own| own.pose_here(cpu));
        &mut self.pressure
    }

    fn pose_here(&mut self, cpu: &Cpu) {
        let time_step = self.settings.time_step;
        let liquid = self
            .liquid
            .as_ref()
            .map(|own| own.surface.domain(cpu, &self.domain, time_step, &mut self.expansion));
        if let Some(domain) =
            liquid.or_else(|| Some(self.two_fluids.as_ref()?.domain(cpu, &self.domain)))
        {
            self.pressure
                .set_operator(Operator::grid_on(cpu, domain))
                .expect("the grid is the same");
        }
        self.pressure.update_projected_rhs(|b| {
            divergence(cpu, (&self.velocity, &self.cuts), &self.expansion, -1.0 / time_step, b)
        });
    }

    /// Stage 4: subtracts the pressure gradient.
    #[inline(never)]
    pub fn project(&mut self, cpu: &Cpu) {
        self.in_pool(cpu, &|own| own.project_here(cpu));
    }

    fn project_here(&mut self, cpu: &Cpu) {
        let (fall, time_step) = (self.fall(), self.settings.time_step);
        add_gradient(cpu, (&self.pressure, &self.cuts), -time_step, &mut self.velocity);
        self.walls.impose(cpu, &mut self.velocity);
        if let Some((liquid, cells)) = self.liquid.as_mut().zip(self.pressure.operator().domain()) {
            liquid.extend(cpu, cells, (fall, time_step), &mut self.velocity);
        }
        self.round(cpu);
    }

    /// The divergence in each cell that a projection should have removed, in 1 / s.
    #[inline(never)]
    pub fn divergences(&mut self) -> &[T] {
        let cpu = &self.pressure.cpu;
        divergence(cpu, (&self.velocity, &self.cuts), &self.expansion, 1.0, &mut self.scratch);
        // No pressure can make a sealed region expand as a whole.
        match self.settings.matter {
            Matter::Smoke => self.pressure.operator().clear_outside(cpu, &mut self.scratch),
            _ => _ = self.pressure.operator().project_on(cpu, &mut self.scratch),
        }
        &self.scratch
    }

    /// The root mean square of the [`divergences`](Self::divergences).
    #[inline(never)]
    pub fn divergence(&mut self) -> f64 {
        let values = self.divergences();
        (dispatch!(Cpu::new().level, _ => dot(values, values)) / values.len() as f64).sqrt()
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
