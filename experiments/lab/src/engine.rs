//! Smoke for an app: touch it, tilt it, step it and read its pixels. The C interface and the web
//! page are thin layers over this.

use eddylab_solvers::flow::{Body, Obstacle, Smoke, Touch};
use eddylab_solvers::grid::{Cell, Shape};
use eddylab_solvers::poisson::Backend;
use eddylab_solvers::{Cpu, Error, Registry};

use crate::harness::{Laps, Limits, timed_frame};
use crate::scene::{Picture, Props, Scene, Stroke};

/// More fingers than this in one frame are refused.
const MOST_TOUCHES: usize = 256;

/// Half the thickness of a drawn wall, as a share of the box.
const WALL_RADIUS: f64 = 0.022;

/// Interactive smoke in f32, at Δt = 1/30 s.
pub struct Engine {
    cpu: Cpu,
    smoke: Smoke<f32>,
    backend: Backend<f32>,
    limits: Limits,
    obstacles: Vec<Obstacle>,
    touches: Vec<Touch>,
    time_step: f64,
}

impl Engine {
    /// An empty, closed box. It fails if the backend is unknown.
    pub fn new(
        registry: &Registry,
        shape: Shape,
        (backend, limits): (&str, Limits),
        cpu: &Cpu,
    ) -> Result<Self, Error> {
        let scene = Scene::new("empty", shape, 0, &Props::default())?;
        let (backend, smoke, time_step) =
            (registry.backend(backend, cpu)?, scene.start()?, scene.time_step());
        let (obstacles, touches) = (Vec::new(), Vec::with_capacity(MOST_TOUCHES));
        Ok(Self { cpu: cpu.clone(), smoke, backend, limits, obstacles, touches, time_step })
    }

    /// The smoke as it is now.
    pub fn smoke(&mut self) -> &mut Smoke<f32> {
        &mut self.smoke
    }

    /// The grid.
    pub fn shape(&self) -> Shape {
        self.smoke.domain().shape()
    }

    /// Changes the solver, unless the new one does not apply. Its guess sees the last pressure.
    pub fn set_solver(
        &mut self,
        registry: &Registry,
        (name, limits): (&str, Limits),
    ) -> Result<(), Error> {
        let mut backend = registry.backend(name, &self.cpu)?;
        backend.prepare(self.smoke.pressure().operator())?;
        backend.remember(self.smoke.pressure());
        (self.backend, self.limits) = (backend, limits);
        Ok(())
    }

    /// Starts again from rest, with a picture as the density. It is cropped to the grid's
    /// proportions. With none, the box is empty. Obstacles stay, and gravity points down again.
    pub fn set_picture(&mut self, picture: Option<Picture>) -> Result<(), Error> {
        let props = Props { picture, ..Props::default() };
        self.touches.clear();
        self.smoke = Scene::new("empty", self.shape(), 0, &props)?.start()?;
        self.smoke.set_obstacles(&self.obstacles)?;
        // A guess looks back a few frames at most, and must not bring the old flow with it.
        (0..32).for_each(|_| self.backend.remember(self.smoke.pressure()));
        Ok(())
    }

    /// Says which cells are solid, in rows from the bottom, unless the solver cannot take them.
    pub fn set_solids(&mut self, solids: &[bool]) -> Result<(), Error> {
        let (expected, found) = (self.shape().cells(), solids.len());
        if expected != found {
            return Err(Error::Length { what: "the mask".to_owned(), expected, found });
        }
        let obstacles = vec![Obstacle::new(Body::Cells(solids.into()), [0.0; 3])];
        self.smoke.set_obstacles(&obstacles)?;
        match self.backend.prepare(self.smoke.pressure().operator()) {
            Ok(()) => self.obstacles = obstacles,
            Err(cause) => return self.smoke.set_obstacles(&self.obstacles).and(Err(cause)),
        }
        Ok(())
    }

    /// The cells that a wall along a line fills. Its ends are shares of the box, from the lower left.
    pub fn cells_along(&self, [from, to]: [[f64; 2]; 2]) -> impl Iterator<Item = usize> + use<> {
        let (shape, along) = (self.shape(), [to[0] - from[0], to[1] - from[1]]);
        let reach = WALL_RADIUS.max(1.0 / shape.longest() as f64);
        let is_near = move |(_, at): &(usize, [usize; 3])| {
            let [x, y] =
                [0, 1].map(|axis| (at[axis] as f64 + 0.5) / shape.size()[axis] as f64 - from[axis]);
            let share = ((x * along[0] + y * along[1])
                / (along[0].powi(2) + along[1].powi(2)).max(1e-12))
            .clamp(0.0, 1.0);
            (x - share * along[0]).powi(2) + (y - share * along[1]).powi(2) <= reach * reach
        };
        shape.positions().enumerate().filter(is_near).map(|own| own.0)
    }

    /// Builds or erases a wall along a line, unless the solver cannot take it.
    pub fn draw_wall(&mut self, line: [[f64; 2]; 2], is_solid: bool) -> Result<(), Error> {
        let cells = 0..self.shape().cells();
        let mut solids =
            Vec::from_iter(cells.map(|cell| self.smoke.domain().cell(cell) == Cell::Solid));
        self.cells_along(line).for_each(|cell| solids[cell] = is_solid);
        self.set_solids(&solids)
    }

    /// Puts a finger down for the next step, as the first frame of a stroke in a script would.
    pub fn touch(&mut self, stroke: &Stroke) -> Result<(), Error> {
        let is_near = stroke.from.iter().chain(&stroke.to).all(|share| share.abs() <= 10.0);
        if !is_near
            || !(0.0..=1.0).contains(&stroke.radius)
            || !stroke.source.iter().all(|rate| rate.abs() <= 100.0)
        {
            let expected = "near the box, with a radius from 0 to 1 and colours within 100 of zero";
            return Err(Error::value("the touch", "out of range", expected));
        } else if self.touches.len() == MOST_TOUCHES {
            let what = "the set of touches in one step".to_owned();
            return Err(Error::TooLarge { what, limit: MOST_TOUCHES.to_string() });
        }
        self.touches.extend(stroke.touch(stroke.frame, self.shape(), self.time_step));
        Ok(())
    }

    /// Runs one frame, and lifts the fingers.
    pub fn step(&mut self) -> Result<Laps, Error> {
        let input = (&self.obstacles[..], &self.touches[..]);
        let laps = timed_frame(&mut self.smoke, &mut self.backend, &self.cpu, input, self.limits);
        self.touches.clear();
        // A divergence of a million a second is far beyond what any finger can stir up.
        let cells = self.shape().cells() as f64;
        match self.smoke.pressure().rhs_norm() * self.time_step / cells.sqrt() < 1e6 {
            true => laps,
            false => Err(Error::Failed {
                reason: "the flow blew up: give the solver more iterations or another guess".into(),
            }),
        }
    }
}
