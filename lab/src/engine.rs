//! A flow for an app: touch it, tilt it, step it and read its pixels. The C interface and the web
//! page are thin layers over this.

use eddylab_solvers::flow::{Body, Flow, Obstacle, Touch};
use eddylab_solvers::grid::Shape;
use eddylab_solvers::poisson::Backend;
use eddylab_solvers::{Cpu, Error, Registry};

use crate::harness::{Laps, Limits, timed_frame, wildness};
use crate::scene::{Cue, DOWN, Picture, Props, Scene, Stroke};

/// More fingers than this in one frame are refused.
const MOST_TOUCHES: usize = 256;

/// A flick may throw the flow across the box, but it calms down within so many steps.
const MOST_WILD_STEPS: usize = 8;

/// Half the thickness of a drawn wall, as a share of the box.
const WALL_RADIUS: f64 = 0.022;

/// An interactive scene in f32.
pub struct Engine {
    cpu: Cpu,
    scene: Scene,
    frame: usize,
    flow: Flow<f32>,
    backend: Backend<f32>,
    limits: Limits,
    /// The cells that the user has made solid. Empty for none.
    solids: std::sync::Arc<[bool]>,
    touches: Vec<Touch>,
    gravity: [f64; 3],
    /// The steps in a row in which the flow has crossed the whole box, and no finger has stirred.
    wild_steps: usize,
}

impl Engine {
    /// An empty, closed box for smoke. It fails if the backend is unknown.
    pub fn new(
        registry: &Registry,
        shape: Shape,
        (backend, limits): (&str, Limits),
        cpu: &Cpu,
    ) -> Result<Self, Error> {
        let scene = Scene::new("empty", shape, 0, &Props::default())?;
        Ok(Self {
            cpu: cpu.clone(),
            frame: 0,
            flow: scene.start()?,
            scene,
            backend: registry.backend(backend, cpu)?,
            limits,
            solids: Default::default(),
            touches: Vec::new(),
            gravity: DOWN,
            wild_steps: 0,
        })
    }

    /// The flow as it is now.
    pub fn flow(&mut self) -> &mut Flow<f32> {
        &mut self.flow
    }

    /// The grid.
    pub fn shape(&self) -> Shape {
        self.flow.domain().shape()
    }

    /// Changes the solver, unless the new one does not apply. Its guess sees the last pressure.
    pub fn set_solver(
        &mut self,
        registry: &Registry,
        (name, limits): (&str, Limits),
    ) -> Result<(), Error> {
        let mut backend = registry.backend(name, &self.cpu)?;
        backend.prepare(self.flow.pressure().operator())?;
        backend.remember(self.flow.pressure());
        (self.backend, self.limits) = (backend, limits);
        Ok(())
    }

    /// Starts a built-in scene, unless the solver does not apply to it. The user's solids stay, and
    /// gravity points down again.
    pub fn set_scene(&mut self, name: &str, props: &Props) -> Result<(), Error> {
        let scene = Scene::new(name, self.shape(), 0, props)?;
        let flow = scene.start()?;
        self.backend.prepare(flow.pressure().operator())?;
        (self.flow, self.scene, self.frame, self.gravity) = (flow, scene, 0, DOWN);
        self.touches.clear();
        self.cue().arrange(&mut self.flow)?;
        // A guess looks back a few frames at most, and must not bring the old flow with it.
        (0..32).for_each(|_| self.backend.remember(self.flow.pressure()));
        Ok(())
    }

    /// Starts again as smoke at rest, with a picture as the density. It is cropped to the grid's
    /// proportions. With none, the box is empty.
    pub fn set_picture(&mut self, picture: Option<Picture>) -> Result<(), Error> {
        self.set_scene("empty", &Props { picture, ..Props::default() })
    }

    /// Takes up another's scene where that has got to. They must have the same grid.
    pub fn follow(&mut self, other: &Self) {
        (self.scene, self.frame, self.flow) =
            (other.scene.clone(), other.frame, other.flow.clone());
        self.backend.remember(self.flow.pressure());
    }

    /// Turns gravity, which is `[0, -1, 0]` in an upright box.
    pub fn set_gravity(&mut self, gravity: [f64; 3]) -> Result<(), Error> {
        self.flow.set_gravity(gravity).map(|()| self.gravity = gravity)
    }

    fn cue(&self) -> Cue {
        let mut cue = self.scene.cue(self.frame, self.gravity);
        let drawn = || Obstacle::new(Body::Cells(self.solids.clone()), [0.0; 3]);
        cue.obstacles.extend((!self.solids.is_empty()).then(drawn));
        cue.touches.extend(&self.touches);
        cue
    }

    /// Says which cells are solid, in rows from the bottom, unless the solver cannot take them.
    pub fn set_solids(&mut self, solids: &[bool]) -> Result<(), Error> {
        let (expected, found) = (self.shape().cells(), solids.len());
        if expected != found {
            return Err(Error::Length { what: "the mask".to_owned(), expected, found });
        } else if !solids.contains(&false) {
            return Err(Error::value("the mask", "solid in every cell", "fluid somewhere"));
        }
        let before = std::mem::replace(&mut self.solids, solids.into());
        let arranged = self.cue().arrange(&mut self.flow);
        arranged.and_then(|()| self.backend.prepare(self.flow.pressure().operator())).or_else(
            |cause| {
                self.solids = before;
                self.cue().arrange(&mut self.flow).and(Err(cause))
            },
        )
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
        let mut solids = self.solids.to_vec();
        solids.resize(self.shape().cells(), false);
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
        let (first, time_step) = (stroke.frame as f64, self.flow.settings().time_step);
        self.touches.extend(stroke.touches([first, first + 1.0], self.shape(), time_step));
        Ok(())
    }

    /// Runs one frame, and lifts the fingers.
    pub fn step(&mut self) -> Result<Laps, Error> {
        let cue = self.cue();
        let laps = timed_frame(&mut self.flow, &mut self.backend, &self.cpu, &cue, self.limits);
        self.touches.clear();
        self.frame += 1;
        let is_wild =
            cue.touches.iter().all(|touch| touch.stir.is_none()) && wildness(&self.flow).is_some();
        self.wild_steps = if is_wild { self.wild_steps + 1 } else { 0 };
        // A divergence of a million a second is far beyond what any finger can stir up.
        let (cells, time_step) = (self.shape().cells() as f64, self.flow.settings().time_step);
        match self.flow.pressure().rhs_norm() * time_step / cells.sqrt() < 1e6
            && self.wild_steps <= MOST_WILD_STEPS
        {
            true => laps,
            false => Err(Error::Failed {
                reason: "the flow blew up: give the solver more iterations or another guess".into(),
            }),
        }
    }
}
