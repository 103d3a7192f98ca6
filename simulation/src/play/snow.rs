//! Snowballs in a box.

use eddylab_solvers::flow::Layers;
use eddylab_solvers::grid::Shape;
use eddylab_solvers::mpm::{Grid, Particles, SolidSettings};
use eddylab_solvers::{Cpu, Error};

use crate::executor::{Opened, Platform, Session, StepInputs, StepStats};
use crate::solids::{FRAME_TIME, SolidScene, unit_grid};

const RADIUS: f64 = 0.08;
/// The box counts as full once snow fills this fraction of it, at four particles a cell.
const FULLEST: f64 = 0.35;
/// Each frame of the page runs this many of the scene's, which shows it at half its speed.
const FRAMES: f64 = 2.0;
const FASTEST: f64 = 7.0;
const PIXELS: usize = 320;

/// What opens a session on snow.
struct Snowbox<'a> {
    platform: Platform<'a>,
    grid: Grid<2>,
    transfer: String,
    gravity: [f64; 2],
}

impl Snowbox<'_> {
    fn open(&self, particles: Particles<f32, 2>) -> Opened<f32> {
        let mut settings = SolidSettings::default();
        settings.gravity = self.gravity.map(|share| 9.81 * share);
        self.platform.open_solid((self.grid, particles, settings), &self.transfer, &Cpu::new())
    }

    fn add(&self, bodies: &[&str], particles: &mut Particles<f32, 2>) -> Result<(), Error> {
        let mut scene = SolidScene::new("collide")?;
        scene.bodies = bodies.iter().map(|own| own.parse()).collect::<Result<_, _>>()?;
        scene.fill(self.platform.registry, &self.grid, particles.len() as u64, particles).map(drop)
    }
}

pub struct Snow<'a> {
    setup: Snowbox<'a>,
    session: Box<dyn Session<f32>>,
}

impl<'a> Snow<'a> {
    /// Two snowballs on their way to each other.
    pub(super) fn new(platform: Platform<'a>, shape: Shape, transfer: &str) -> Result<Self, Error> {
        let (grid, mut particles) = (unit_grid(shape)?, Particles::default());
        let setup = Snowbox { platform, grid, transfer: transfer.to_owned(), gravity: [0.0, -1.0] };
        let bodies = [
            "ball:x=0.15,y=0.55,radius=0.11,vx=3,vy=2",
            "ball:x=0.85,y=0.62,radius=0.09,vx=-3.5,vy=2",
        ];
        setup.add(&bodies, &mut particles)?;
        Ok(Self { session: setup.open(particles)?, setup })
    }

    pub async fn particles(&mut self) -> Result<&Particles<f32, 2>, Error> {
        Ok(self.session.solid().await?.particles())
    }

    pub(super) async fn set_transfer(&mut self, transfer: &str) -> Result<(), Error> {
        let particles = self.particles().await?.clone();
        let setup = Snowbox { transfer: transfer.to_owned(), ..self.setup };
        (self.session, self.setup) = (setup.open(particles)?, setup);
        Ok(())
    }

    /// Adds a snowball. `speed` is in box lengths per second of display time.
    pub(super) async fn throw(&mut self, at: [f64; 2], speed: [f64; 2]) -> Result<(), Error> {
        let (mut particles, [nx, ny]) = (self.particles().await?.clone(), self.setup.grid.counts());
        if particles.len() as f64 > FULLEST * (4 * nx * ny) as f64 {
            let reason = "the box is full: restart to throw more".to_owned();
            return Err(Error::Failed { reason });
        }
        let [x, y] = at.map(|share| share.clamp(RADIUS + 0.01, 0.99 - RADIUS));
        let [vx, vy] =
            speed.map(|speed| (speed / (30.0 * FRAMES * FRAME_TIME)).clamp(-FASTEST, FASTEST));
        let ball = format!("ball:x={x},y={y},radius={RADIUS},vx={vx},vy={vy}");
        self.setup.add(&[&ball], &mut particles)?;
        self.setup.open(particles).map(|session| self.session = session)
    }

    /// A new gravity needs a new session, so small changes wait until they add up.
    pub(super) async fn tilt(&mut self, gravity: [f64; 2]) -> Result<(), Error> {
        let before = self.setup.gravity;
        if (gravity[0] - before[0]).hypot(gravity[1] - before[1]) > 0.03 {
            let particles = self.particles().await?.clone();
            self.setup.gravity = gravity;
            self.session = self.setup.open(particles)?;
        }
        Ok(())
    }

    pub(super) async fn step(&mut self) -> Result<StepStats, Error> {
        self.session.step(&StepInputs::lasting(FRAMES * FRAME_TIME)).await
    }

    /// Each particle is a soft disc. Packed snow is bluer.
    pub(super) async fn paint(&mut self) -> Result<Layers, Error> {
        let reach = 0.62 * PIXELS as f32 / self.setup.grid.counts()[0] as f32;
        // How much snow covers each pixel, and how packed it is.
        let (particles, mut cover) = (self.particles().await?, vec![[0.0_f32; 2]; PIXELS * PIXELS]);
        for (position, compaction) in particles.positions().iter().zip(particles.compactions()) {
            let [x, y] = position.map(|share| share * PIXELS as f32 - 0.5);
            let span = |middle: f32| {
                (middle - reach).ceil() as usize..PIXELS.min((middle + reach) as usize + 1)
            };
            for (i, j) in span(y).flat_map(|j| span(x).map(move |i| (i, j))) {
                let weight = (1.0
                    - ((i as f32 - x).powi(2) + (j as f32 - y).powi(2)) / (reach * reach))
                    .max(0.0)
                    .powi(2);
                let [amount, packing] = &mut cover[j * PIXELS + i];
                (*amount, *packing) = (
                    *amount + weight,
                    *packing + weight * (5.0 * (1.0 - compaction)).clamp(0.0, 1.0),
                );
            }
        }
        let mut layers = Layers::new(Shape::new(&[PIXELS; 2])?);
        layers.paint(&|pixel| {
            let ([amount, packing], height) =
                (cover[pixel], (pixel / PIXELS) as f32 / PIXELS as f32);
            let (opacity, packed) = ((1.1 * amount).min(1.0), packing / amount.max(1e-6));
            let (sky, snow) = (
                [0.13 - 0.08 * height, 0.19 - 0.11 * height, 0.3 - 0.14 * height],
                [0.97 - 0.35 * packed, 0.98 - 0.18 * packed, 1.0],
            );
            [0, 1, 2].map(|channel| sky[channel] + opacity * (snow[channel] - sky[channel]))
        });
        Ok(layers)
    }
}
