//! Scenes: what a smoke simulation starts from, and what happens to it in each frame.

mod catalogue;
mod mover;
mod picture;
mod props;
pub(crate) mod slots;
mod stroke;
mod sunset;
mod written;

pub use catalogue::SCENES;
use eddylab_solvers::flow::{Body, Obstacle, Smoke, SmokeSettings, Touch};
use eddylab_solvers::grid::Shape;
use eddylab_solvers::poisson::Poisson;
use eddylab_solvers::{Cpu, Error, Real};
use fastrand::Rng;
pub use mover::Mover;
pub use picture::Picture;
use picture::View;
pub use props::Props;
pub use stroke::Stroke;
pub use written::Written;

/// The most cells that a scene may have. A cell takes about a kilobyte in an experiment.
pub const MAX_CELLS: usize = 1 << 24;

/// A scene on one grid.
#[derive(Debug, Clone)]
pub struct Scene {
    shape: Shape,
    settings: SmokeSettings,
    /// The first density of one plane. Empty for none.
    colours: Vec<[f64; 3]>,
    strokes: Vec<Stroke>,
    movers: Vec<Written<Mover>>,
    mask: Option<Obstacle>,
}

/// From shares of each side of the box to shares of its longest side.
fn box_units(shares: [f64; 3], shape: Shape) -> [f64; 3] {
    [0, 1, 2].map(|axis| shares[axis] * shape.size()[axis] as f64 / shape.longest() as f64)
}

impl Scene {
    /// Refuses a grid or a name that [`Scene::new`] would, without building anything.
    pub fn check(name: &str, shape: Shape) -> Result<(), Error> {
        if shape.cells() > MAX_CELLS {
            let limit = format!("{MAX_CELLS} cells in a scene, as in 4096x4096 or 256x256x256");
            return Err(Error::TooLarge { what: format!("the grid {shape}"), limit });
        }
        catalogue::defaults(name, &mut Rng::with_seed(0)).map(drop)
    }

    /// One of the [`SCENES`]. The seed moves its touches. Any seed but 0 also crops the picture
    /// at random, and an odd one mirrors it.
    pub fn new(name: &str, shape: Shape, seed: u64, props: &Props) -> Result<Self, Error> {
        Self::check(name, shape)?;
        let mut rng = Rng::with_seed(seed);
        let own = catalogue::defaults(name, &mut rng)?;
        let mut settings = SmokeSettings::default();
        settings.buoyancy = props.buoyancy.or(own.buoyancy).unwrap_or(settings.buoyancy);
        settings.time_step = props.time_step.unwrap_or(settings.time_step);
        settings.sides = props.sides.unwrap_or(settings.sides);
        let (share, offset) = (0.7 + 0.3 * rng.f64(), [rng.f64(), rng.f64()]);
        let varied = View { share, offset, mirrored: seed % 2 == 1 };
        let picture = props.picture.as_ref().or(own.picture.as_ref());
        let view = if seed == 0 { View::CENTRE } else { varied };
        let mask = props.mask.as_ref().map(|mask| {
            let plane = mask.stretch(shape);
            let dark = plane.iter().map(|colour| colour.iter().sum::<f64>() < 1.5);
            Obstacle::new(Body::Cells(dark.cycle().take(shape.cells()).collect()), [0.0; 3])
        });
        Ok(Self {
            shape,
            settings,
            colours: picture.map(|picture| picture.crop(shape, view)).unwrap_or_default(),
            strokes: props.touches.clone().or(own.touches).unwrap_or_default(),
            movers: [own.obstacles, props.obstacles.clone()].concat(),
            mask,
        })
    }

    /// Δt, in seconds.
    pub fn time_step(&self) -> f64 {
        self.settings.time_step
    }

    /// The smoke before frame 0.
    pub fn start<T: Real>(&self) -> Result<Smoke<T>, Error> {
        let mut smoke = Smoke::new(self.shape, self.settings.clone())?;
        for (channel, density) in smoke.density_mut().into_iter().enumerate() {
            for (density, colour) in density.iter_mut().zip(self.colours.iter().cycle()) {
                *density = T::of(colour[channel]);
            }
        }
        smoke.set_obstacles(&self.obstacles(0))?;
        Ok(smoke)
    }

    pub(crate) fn obstacles(&self, frame: usize) -> Vec<Obstacle> {
        let time = frame as f64 * self.time_step();
        let movers = self.movers.iter().map(|mover| mover.obstacle(time, self.shape));
        movers.chain(self.mask.clone()).collect()
    }

    pub(crate) fn touches(&self, frame: usize) -> Vec<Touch> {
        let touch = |stroke: &Stroke| stroke.touch(frame, self.shape, self.time_step());
        self.strokes.iter().filter_map(touch).collect()
    }

    /// Runs a frame up to its pressure system. Solve that, then call [`Smoke::project`].
    pub fn pose<'a, T: Real>(
        &self,
        smoke: &'a mut Smoke<T>,
        frame: usize,
        cpu: &Cpu,
    ) -> Result<&'a mut Poisson<T>, Error> {
        smoke.set_obstacles(&self.obstacles(frame))?;
        smoke.advect(cpu);
        smoke.add_forces(cpu, &self.touches(frame));
        Ok(smoke.pose(cpu))
    }
}
