//! Snowballs in a box.

use eddylab_simulation::block_on;
use eddylab_simulation::executor::{Opened, Session, StepInputs};
use eddylab_simulation::solids::{FRAME_TIME, SolidScene, unit_grid};
use eddylab_solvers::flow::Layers;
use eddylab_solvers::grid::Shape;
use eddylab_solvers::mpm::{Grid, Particles, SolidSettings};
use eddylab_solvers::{Cpu, Error};
use serde_json::{Value, json};

const RADIUS: f64 = 0.08;
/// The box counts as full once snow fills this fraction of it, at four particles a cell.
const FULLEST: f64 = 0.35;
/// Each frame of the page runs this many of the scene's, which shows it at half its speed.
const FRAMES: f64 = 2.0;
const FASTEST: f64 = 7.0;
const PIXELS: usize = 320;

pub struct Snow {
    grid: Grid<2>,
    transfer: String,
    session: Box<dyn Session<f32>>,
    gravity: [f64; 2],
    layers: Layers,
    /// How much snow covers each pixel, and how packed it is.
    cover: Vec<[f32; 2]>,
    /// The seconds and the frames since the last statistics.
    tally: [f64; 2],
}

fn open(
    grid: Grid<2>,
    transfer: &str,
    particles: Particles<f32, 2>,
    gravity: [f64; 2],
) -> Opened<f32> {
    let mut settings = SolidSettings::default();
    settings.gravity = gravity.map(|share| 9.81 * share);
    let transfer = format!("{transfer}:spline=quadratic");
    crate::platform().open_solid((grid, particles, settings), &transfer, &Cpu::new())
}

fn particles(session: &mut Box<dyn Session<f32>>) -> Result<&Particles<f32, 2>, Error> {
    Ok(block_on(session.solid())?.particles())
}

impl Snow {
    /// Two snowballs on their way to each other.
    pub fn new(shape: Shape, transfer: &str) -> Result<Self, Error> {
        let (grid, mut scene, mut particles, gravity) =
            (unit_grid(shape)?, SolidScene::new("collide")?, Particles::default(), [0.0, -1.0]);
        scene.bodies = vec![
            "ball:x=0.15,y=0.55,radius=0.11,vx=3,vy=2".parse()?,
            "ball:x=0.85,y=0.62,radius=0.09,vx=-3.5,vy=2".parse()?,
        ];
        scene.fill(crate::platform().registry, &grid, 0, &mut particles)?;
        let (session, layers) =
            (open(grid, transfer, particles, gravity)?, Layers::new(Shape::new(&[PIXELS; 2])?));
        Ok(Self {
            grid,
            transfer: transfer.to_owned(),
            session,
            gravity,
            layers,
            cover: vec![[0.0; 2]; PIXELS * PIXELS],
            tally: [0.0; 2],
        })
    }

    pub fn restart(&mut self) -> Result<(), Error> {
        Self::new(Shape::new(&self.grid.counts())?, &self.transfer).map(|new| *self = new)
    }

    fn rebuild(&mut self, particles: Particles<f32, 2>) -> Result<(), Error> {
        open(self.grid, &self.transfer, particles, self.gravity)
            .map(|session| self.session = session)
    }

    pub fn set_transfer(&mut self, transfer: &str) -> Result<(), Error> {
        self.session =
            open(self.grid, transfer, particles(&mut self.session)?.clone(), self.gravity)?;
        transfer.clone_into(&mut self.transfer);
        Ok(())
    }

    /// Adds a snowball. `speed` is in box lengths per second of display time.
    pub fn throw(&mut self, at: [f64; 2], speed: [f64; 2]) -> Result<(), Error> {
        let (mut scene, mut particles) =
            (SolidScene::new("collide")?, particles(&mut self.session)?.clone());
        if particles.len() as f64
            > FULLEST * 4.0 * self.grid.counts().iter().product::<usize>() as f64
        {
            return Err(Error::Failed {
                reason: "the box is full: restart to throw more".to_owned(),
            });
        }
        let [x, y] = at.map(|share| share.clamp(RADIUS + 0.01, 0.99 - RADIUS));
        let [vx, vy] =
            speed.map(|speed| (speed / (30.0 * FRAMES * FRAME_TIME)).clamp(-FASTEST, FASTEST));
        scene.bodies = vec![format!("ball:x={x},y={y},radius={RADIUS},vx={vx},vy={vy}").parse()?];
        scene.fill(
            crate::platform().registry,
            &self.grid,
            particles.len() as u64,
            &mut particles,
        )?;
        self.rebuild(particles)
    }

    pub fn step(&mut self, gravity: [f64; 2]) -> Result<(), Error> {
        if (gravity[0] - self.gravity[0]).hypot(gravity[1] - self.gravity[1]) > 0.03 {
            self.gravity = gravity;
            particles(&mut self.session).cloned().and_then(|own| self.rebuild(own))?;
        }
        let stats = block_on(self.session.step(&StepInputs::lasting(FRAMES * FRAME_TIME)))?;
        self.tally = [self.tally[0] + stats.seconds[0].1, self.tally[1] + 1.0];
        Ok(())
    }

    /// Each particle is a soft disc. Packed snow is bluer.
    pub fn paint(&mut self) -> Result<&Layers, Error> {
        let (particles, reach) =
            (particles(&mut self.session)?, 0.62 * PIXELS as f32 / self.grid.counts()[0] as f32);
        self.cover.fill([0.0; 2]);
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
                let [amount, packing] = &mut self.cover[j * PIXELS + i];
                (*amount, *packing) = (
                    *amount + weight,
                    *packing + weight * (5.0 * (1.0 - compaction)).clamp(0.0, 1.0),
                );
            }
        }
        self.layers.paint(&|pixel| {
            let ([amount, packing], height) =
                (self.cover[pixel], (pixel / PIXELS) as f32 / PIXELS as f32);
            let (opacity, packed) = ((1.1 * amount).min(1.0), packing / amount.max(1e-6));
            let (sky, snow) = (
                [0.13 - 0.08 * height, 0.19 - 0.11 * height, 0.3 - 0.14 * height],
                [0.97 - 0.35 * packed, 0.98 - 0.18 * packed, 1.0],
            );
            [0, 1, 2].map(|channel| sky[channel] + opacity * (snow[channel] - sky[channel]))
        });
        Ok(&self.layers)
    }

    pub fn statistics(&mut self) -> Result<Value, Error> {
        let ([seconds, frames], count) =
            (std::mem::take(&mut self.tally), particles(&mut self.session)?.len());
        Ok(
            json!({ "label": format!("{}, {count} particles", self.transfer), "stages": [["substeps", 1e3 * seconds / frames.max(1.0)]] }),
        )
    }
}
