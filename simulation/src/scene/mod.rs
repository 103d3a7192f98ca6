//! Scenes: what a flow starts from, and what happens to it in each frame.

mod catalogue;
mod droplets;
mod grid_size;
mod liquid_picture;
mod mask;
mod numbers;
mod obstacles;
mod options;
mod parts;
mod picture;
mod stroke;
mod sunset;

use std::f64::consts::TAU;
use std::sync::Arc;

pub use catalogue::SCENES;
use eddylab_solvers::flow::{Body, Droplet, Flow, FlowSettings, Matter, Obstacle};
use eddylab_solvers::grid::{Cell, Shape, Side};

use eddylab_solvers::{Cpu, Error, Real, Registry};
use fastrand::Rng;
pub use grid_size::GridSize;
pub use liquid_picture::paint_liquid;
pub use mask::solid_cells;
pub use numbers::{NUMBERS, Number};
pub use obstacles::MovingShape;
pub use options::SceneOptions;
pub use parts::{Fire, MovingSide, Rocking};
pub use picture::Picture;
use picture::View;
pub use stroke::Stroke;

use crate::executor::{DOWN, FrameInputs};

/// The most cells that a scene may have. A cell takes about a kilobyte in an experiment.
pub const MAX_CELLS: usize = 1 << 24;
/// The limit for a liquid, which may have eight particles in each cell.
const MAX_LIQUID_CELLS: usize = 1 << 22;

/// A scene on one grid.
#[derive(Debug, Clone)]
pub struct Scene {
    shape: Shape,
    settings: FlowSettings,
    /// The initial RGB density of one plane. Empty for none.
    colours: Arc<[[f64; 3]]>,
    droplets: Arc<[Droplet]>,
    /// How far each cell lies within a bubble. Empty for none.
    depths: Arc<[f64]>,
    strokes: Arc<[Stroke]>,
    /// The length in seconds of the frames in which strokes are timed.
    tick: f64,
    movers: Vec<MovingShape>,
    mask: Option<Obstacle>,
    rocking: Option<Rocking>,
}

/// What a case changes of a scene. `None` keeps the scene's own.
#[derive(Debug, Clone, Copy, Default)]
pub struct Variation<'a> {
    /// The name of the advection scheme of a gas.
    pub advection: Option<&'a str>,
    /// The name of the transfer of a liquid.
    pub transfer: Option<&'a str>,
    /// Δt, in seconds.
    pub time_step: Option<f64>,
}

/// From shares of each side of the box to shares of its longest side.
fn box_units(shares: [f64; 3], shape: Shape) -> [f64; 3] {
    [0, 1, 2].map(|axis| shares[axis] * shape.size()[axis] as f64 / shape.longest() as f64)
}

impl Scene {
    /// All that one of the [`SCENES`] holds, with some options on top.
    pub fn options(name: &str, options: &SceneOptions) -> Result<SceneOptions, Error> {
        Ok(options.over(&catalogue::defaults(name, &mut Rng::with_seed(0))?))
    }

    /// Refuses what [`Scene::new`] would, without building anything.
    pub fn check(
        registry: &Registry,
        name: &str,
        shape: Shape,
        options: &SceneOptions,
    ) -> Result<(), Error> {
        let mut all = Self::options(name, options)?;
        for Number { key, range, is_whole, slot } in NUMBERS {
            if let Some(value) =
                slot(&mut all).filter(|own| !range.contains(own) || is_whole && own.fract() != 0.0)
            {
                let kind = if is_whole { "a whole number" } else { "a number" };
                return Err(Error::value(
                    format!("`{key}`"),
                    value,
                    format!("{kind} from {} to {}", range.start(), range.end()),
                ));
            }
        }
        let (most, examples) = match all.settings(registry)?.matter {
            Matter::Liquid(_) => (MAX_LIQUID_CELLS, "of a liquid, as in 2048x2048 or 256x128x128"),
            _ => (MAX_CELLS, "in a scene, as in 4096x4096 or 256x256x256"),
        };
        if shape.cells() > most {
            let limit = format!("{most} cells {examples}");
            return Err(Error::TooLarge { what: format!("the grid {shape}"), limit });
        } else if let Some(side) = options.moving_sides.iter().find(|side| {
            all.sides.is_some_and(|sides| sides.as_flattened()[side.place] != Side::Closed)
        }) {
            let what = format!("the side of `{}`", side.text());
            return Err(Error::value(what, "open or periodic", "closed in order to move"));
        } else if options.picture.is_some()
            && (all.is_liquid() || all.fire.is_some() || !all.bubbles.is_empty())
        {
            return Err(Error::value(
                "a scene with a picture",
                "a fire, a liquid or two fluids",
                "smoke",
            ));
        }
        Ok(())
    }

    /// One of the [`SCENES`]. The seed moves its touches and bodies. Any seed but 0 also jitters a
    /// liquid's particles and crops the picture at random, and an odd one mirrors the picture.
    pub fn new(
        registry: &Registry,
        name: &str,
        shape: Shape,
        seed: u64,
        options: &SceneOptions,
    ) -> Result<Self, Error> {
        Self::check(registry, name, shape, options)?;
        let mut rng = Rng::with_seed(seed);
        let own = catalogue::defaults(name, &mut rng)?;
        let (all, is_scripted) = (options.over(&own), options.touches.is_some());
        let (share, offset) = (0.7 + 0.3 * rng.f64(), [rng.f64(), rng.f64()]);
        let varied = View { share, offset, mirrored: seed % 2 == 1 };
        let view = if seed == 0 { View::CENTRE } else { varied };
        let solids = all.mask.as_ref().map(|mask| mask.solid_cells(shape));
        let mask = solids.map(|solids| Obstacle::new(Body::Cells(solids.into()), [0.0; 3]));
        let settings = all.settings(registry)?;
        let placed = all.obstacles.iter().map(|own| own.placed(&all.shapes, shape, settings.sides));
        // With a generator of their own, more obstacles leave the first ones and the touches as they were.
        let mut scatter = Rng::with_seed(!seed);
        let random = (0..all.random_obstacles.unwrap_or(0.0) as usize)
            .map(|_| Ok(MovingShape::random(&mut scatter)));
        let depths =
            if shape.dimensions() == 2 { droplets::depths::<2> } else { droplets::depths::<3> };
        Ok(Self {
            shape,
            movers: placed.chain(random).collect::<Result<_, _>>()?,
            depths: depths(&all.bubbles, shape)?.into(),
            settings,
            tick: if is_scripted { &all } else { &own }.settings(registry)?.time_step,
            colours: all
                .picture
                .map(|picture| picture.crop(shape, view))
                .unwrap_or_default()
                .into(),
            droplets: droplets::droplets(&all.liquid, shape, (seed != 0).then_some(rng))?.into(),
            strokes: all.touches.unwrap_or_default().into(),
            mask,
            rocking: all.rocking.map(|rocking| *rocking),
        })
    }

    /// A copy with another advection, transfer or time step. Its touches keep their times.
    pub fn varied(&self, registry: &Registry, variation: Variation) -> Result<Self, Error> {
        let mut scene = self.clone();
        let settings = &mut scene.settings;
        settings.time_step = variation.time_step.unwrap_or(settings.time_step);
        if let Some(name) = variation.advection {
            settings.advection = registry.advection(name)?;
        }
        if let (Some(name), Matter::Liquid(transfer)) = (variation.transfer, &mut settings.matter) {
            *transfer = registry.transfer(name)?;
        }
        settings.check().map(|()| scene)
    }

    /// The grid.
    pub fn shape(&self) -> Shape {
        self.shape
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
        self.inputs(0, DOWN).apply_to(&mut flow)?;
        if flow.domain().cells().is_some_and(|cells| !cells.contains(&Cell::Fluid)) {
            let expected = "fluid somewhere. Mask pixels darker than 50% grey are solid, so a picture \
                that holds only the values 0 and 1 is solid throughout";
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
            // Build the system now, so that a solver that does not support air cells fails at once.
            flow.pose(&Cpu::new());
        } else if !self.depths.is_empty() {
            flow.add_bubbles(&self.depths)?;
            flow.pose(&Cpu::new());
        }
        Ok(flow)
    }

    /// By how many radians the box is turned anticlockwise in a frame, if it rocks.
    pub fn tilt(&self, frame: usize) -> Option<f64> {
        let time = frame as f64 * self.settings.time_step;
        self.rocking.map(|own| own.degrees.to_radians() * (TAU * time / own.period).sin())
    }

    /// The obstacles, touches and gravity of a frame. The gravity that is given is as it would be
    /// if the box did not rock.
    pub fn inputs(&self, frame: usize, [x, y, z]: [f64; 3]) -> FrameInputs {
        let (time_step, (sin, cos)) =
            (self.settings.time_step, self.tilt(frame).unwrap_or(0.0).sin_cos());
        let movers =
            self.movers.iter().map(|own| own.obstacle(frame as f64 * time_step, self.shape));
        let ticks = [frame, frame + 1].map(|frame| frame as f64 * (time_step / self.tick));
        FrameInputs {
            obstacles: movers.chain(self.mask.clone()).collect(),
            touches: self
                .strokes
                .iter()
                .flat_map(|own| own.touches(ticks, self.shape, self.tick))
                .collect(),
            gravity: [cos * x + sin * y, cos * y - sin * x, z],
        }
    }
}
