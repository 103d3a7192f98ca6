//! Scenes: what a flow starts from, and what happens to it in each frame.

mod catalogue;
mod grid_size;
mod mask;
mod mover;
mod options;
mod picture;
mod pool;
mod props;
pub(crate) mod slots;
mod stroke;
mod sunset;
mod water;
mod written;

use std::f64::consts::TAU;
use std::sync::Arc;

pub use catalogue::SCENES;
use eddylab_solvers::flow::{Body, Droplet, Flow, FlowSettings, Matter, Obstacle, Touch};
use eddylab_solvers::grid::{Cell, Shape, Side};
use eddylab_solvers::poisson::Poisson;
use eddylab_solvers::{Cpu, Error, Real, Registry};
use fastrand::Rng;
pub use grid_size::GridSize;
pub use mask::solid_cells;
pub use mover::Mover;
pub use options::{Fire, MovingSide, Rocking};
pub use picture::Picture;
use picture::View;
pub use props::Props;
pub use stroke::Stroke;
pub use water::paint_liquid;
pub use written::Written;

use crate::record::Case;

/// The most cells that a scene may have. A cell takes about a kilobyte in an experiment.
pub const MAX_CELLS: usize = 1 << 24;
/// The same for a liquid, which may have eight particles in each.
const MAX_LIQUID_CELLS: usize = 1 << 22;

/// A scene on one grid.
#[derive(Debug, Clone)]
pub struct Scene {
    shape: Shape,
    settings: FlowSettings,
    /// The first density of one plane. Empty for none.
    colours: Arc<[[f64; 3]]>,
    droplets: Arc<[Droplet]>,
    strokes: Arc<[Stroke]>,
    /// The seconds of the frames that the strokes count.
    tick: f64,
    movers: Vec<Written<Mover>>,
    mask: Option<Obstacle>,
    rocking: Option<Rocking>,
}

/// What is done to a flow in one frame.
#[derive(Debug, Clone)]
pub(crate) struct Cue {
    pub obstacles: Vec<Obstacle>,
    pub touches: Vec<Touch>,
    pub gravity: [f64; 3],
}

impl Cue {
    /// Moves the obstacles and turns gravity.
    pub fn arrange<T: Real>(&self, flow: &mut Flow<T>) -> Result<(), Error> {
        flow.set_gravity(self.gravity).and_then(|()| flow.set_obstacles(&self.obstacles))
    }
}

/// Gravity in a box that stands upright.
pub(crate) const DOWN: [f64; 3] = [0.0, -1.0, 0.0];

/// From shares of each side of the box to shares of its longest side.
fn box_units(shares: [f64; 3], shape: Shape) -> [f64; 3] {
    [0, 1, 2].map(|axis| shares[axis] * shape.size()[axis] as f64 / shape.longest() as f64)
}

impl Scene {
    /// All that one of the [`SCENES`] holds, with some props on top.
    pub fn props(name: &str, props: &Props) -> Result<Props, Error> {
        Ok(props.over(&catalogue::defaults(name, &mut Rng::with_seed(0))?))
    }

    /// Refuses what [`Scene::new`] would, without building anything.
    pub fn check(name: &str, shape: Shape, props: &Props) -> Result<(), Error> {
        let all = Self::props(name, props)?;
        let (most, examples) = match all.settings()?.matter {
            Matter::Liquid(_) => (MAX_LIQUID_CELLS, "of a liquid, as in 2048x2048 or 256x128x128"),
            _ => (MAX_CELLS, "in a scene, as in 4096x4096 or 256x256x256"),
        };
        if shape.cells() > most {
            let limit = format!("{most} cells {examples}");
            return Err(Error::TooLarge { what: format!("the grid {shape}"), limit });
        } else if let Some(side) = props.moving_sides.iter().find(|side| {
            all.sides.is_some_and(|sides| sides.as_flattened()[side.place] != Side::Closed)
        }) {
            let what = format!("the side of `{}`", side.text());
            return Err(Error::value(what, "open or periodic", "closed in order to move"));
        } else if props.picture.is_some() && (all.is_liquid() || all.fire.is_some()) {
            return Err(Error::value("a scene with a picture", "a fire or a liquid", "smoke"));
        }
        Ok(())
    }

    /// One of the [`SCENES`]. The seed moves its touches and bodies. Any seed but 0 also shakes a
    /// liquid's particles and crops the picture at random, and an odd one mirrors the picture.
    pub fn new(name: &str, shape: Shape, seed: u64, props: &Props) -> Result<Self, Error> {
        Self::check(name, shape, props)?;
        let mut rng = Rng::with_seed(seed);
        let own = catalogue::defaults(name, &mut rng)?;
        let (all, is_scripted) = (props.over(&own), props.touches.is_some());
        let (share, offset) = (0.7 + 0.3 * rng.f64(), [rng.f64(), rng.f64()]);
        let varied = View { share, offset, mirrored: seed % 2 == 1 };
        let view = if seed == 0 { View::CENTRE } else { varied };
        let solids = all.mask.as_ref().map(|mask| mask.solid_cells(shape));
        let mask = solids.map(|solids| Obstacle::new(Body::Cells(solids.into()), [0.0; 3]));
        Ok(Self {
            shape,
            settings: all.settings()?,
            tick: if is_scripted { &all } else { &own }.settings()?.time_step,
            colours: all
                .picture
                .map(|picture| picture.crop(shape, view))
                .unwrap_or_default()
                .into(),
            droplets: pool::droplets(&all.liquid, shape, (seed != 0).then_some(rng))?.into(),
            strokes: all.touches.unwrap_or_default().into(),
            movers: all.obstacles,
            mask,
            rocking: all.rocking.map(|rocking| *rocking),
        })
    }

    /// The same with a case's advection, transfer and time step, where it has them. Its touches
    /// keep their times.
    pub fn varied(&self, case: &Case) -> Result<Self, Error> {
        let (mut scene, registry) = (self.clone(), Registry::standard());
        let settings = &mut scene.settings;
        settings.time_step = case.time_step.unwrap_or(settings.time_step);
        if let Some(name) = &case.advection {
            settings.advection = registry.advection(name)?;
        }
        if let (Some(name), Matter::Liquid(transfer)) = (&case.transfer, &mut settings.matter) {
            *transfer = registry.transfer(name)?;
        }
        settings.check().map(|()| scene)
    }

    /// The constants of its flow.
    pub fn settings(&self) -> &FlowSettings {
        &self.settings
    }

    /// The flow before frame 0.
    pub fn start<T: Real>(&self) -> Result<Flow<T>, Error> {
        let mut flow = Flow::new(self.shape, self.settings.clone())?;
        for (channel, (_, density)) in flow.fields_mut().take(3).enumerate() {
            for (density, colour) in density.iter_mut().zip(self.colours.iter().cycle()) {
                *density = T::of(colour[channel]);
            }
        }
        self.cue(0, DOWN).arrange(&mut flow)?;
        if flow.domain().cells().is_some_and(|cells| !cells.contains(&Cell::Fluid)) {
            let expected = "fluid somewhere. A mask picture is solid where it is darker than half, \
                            so one of the values 0 and 1 is solid throughout";
            return Err(Error::value("the box", "filled by its mask and obstacles", expected));
        } else if !self.droplets.is_empty() {
            flow.pour(&mut self.droplets.iter().copied())?;
            if flow.droplets().is_empty() {
                return Err(Error::value(
                    "the liquid",
                    "wholly inside obstacles",
                    "in some open cell",
                ));
            }
            // Its system has air from the start, so that a solver that cannot take air is refused at once.
            flow.pose(&Cpu::new());
        }
        Ok(flow)
    }

    /// By how many radians the box is turned anticlockwise in a frame, if it rocks.
    pub fn tilt(&self, frame: usize) -> Option<f64> {
        let time = frame as f64 * self.settings.time_step;
        self.rocking.map(|own| own.degrees.to_radians() * (TAU * time / own.period).sin())
    }

    /// `gravity` is as it would be if the box did not rock.
    pub(crate) fn cue(&self, frame: usize, [x, y, z]: [f64; 3]) -> Cue {
        let (time_step, (sin, cos)) =
            (self.settings.time_step, self.tilt(frame).unwrap_or(0.0).sin_cos());
        let movers =
            self.movers.iter().map(|own| own.obstacle(frame as f64 * time_step, self.shape));
        let ticks = [frame, frame + 1].map(|frame| frame as f64 * (time_step / self.tick));
        Cue {
            obstacles: movers.chain(self.mask.clone()).collect(),
            touches: self
                .strokes
                .iter()
                .flat_map(|own| own.touches(ticks, self.shape, self.tick))
                .collect(),
            gravity: [cos * x + sin * y, cos * y - sin * x, z],
        }
    }

    /// Runs a frame up to its pressure system. Solve that, then call [`Flow::project`].
    pub fn pose<'a, T: Real>(
        &self,
        flow: &'a mut Flow<T>,
        frame: usize,
        cpu: &Cpu,
    ) -> Result<&'a mut Poisson<T>, Error> {
        let cue = self.cue(frame, DOWN);
        cue.arrange(flow)?;
        flow.advect(cpu);
        flow.add_forces(cpu, &cue.touches);
        Ok(flow.pose(cpu))
    }
}
