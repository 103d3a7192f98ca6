//! A flow for an app: touch it, tilt it, step it and read its pixels. The C interface and the web
//! page are thin layers over this.

use std::sync::Arc;

use eddylab_solvers::flow::{Body, Flow, Obstacle, Touch};
use eddylab_solvers::grid::Shape;
use eddylab_solvers::{Cpu, Error};
use futures_lite::future::block_on;

use crate::checked::instability;
use crate::executor::{DOWN, FrameInputs, Limits, Platform, Session, StepInputs, StepStats};
use crate::scene::{Picture, Scene, SceneOptions, Stroke};

/// More fingers than this in one frame are refused.
const MOST_TOUCHES: usize = 256;

/// A fast swipe may move the flow across the whole box in a step, but only for this many steps.
const MOST_UNSTABLE_STEPS: usize = 8;

/// Half the thickness of a drawn wall, as a share of the box.
const WALL_RADIUS: f64 = 0.022;

/// An interactive scene in f32. Its calls block until the executor has answered.
pub struct Engine<'a> {
    platform: Platform<'a>,
    scene: Scene,
    frame: usize,
    session: Box<dyn Session<f32>>,
    limits: Limits,
    /// The cells that the user has made solid. Empty for none.
    solids: Arc<[bool]>,
    touches: Vec<Touch>,
    gravity: [f64; 3],
    /// The steps in a row in which the flow has crossed the whole box, and no finger has stirred.
    unstable_steps: usize,
}

impl<'a> Engine<'a> {
    /// An empty, closed box for smoke. It fails if the backend is unknown.
    pub fn new(
        platform: Platform<'a>,
        shape: Shape,
        (backend, limits): (&str, Limits),
        cpu: &Cpu,
    ) -> Result<Self, Error> {
        let scene = Scene::new(platform.registry, "empty", shape, 0, &SceneOptions::default())?;
        Ok(Self {
            platform,
            frame: 0,
            session: platform.open(scene.start()?, backend, cpu)?,
            scene,
            limits,
            solids: Default::default(),
            touches: Vec::new(),
            gravity: DOWN,
            unstable_steps: 0,
        })
    }

    /// Reads the flow.
    pub fn flow(&mut self) -> Result<&mut Flow<f32>, Error> {
        block_on(self.session.flow())
    }

    /// The grid.
    pub fn shape(&self) -> Shape {
        self.scene.shape()
    }

    /// Changes the solver, unless the new one does not apply. Its guess sees the last pressure.
    pub fn set_solver(&mut self, (name, limits): (&str, Limits)) -> Result<(), Error> {
        self.session.set_backend(self.platform.registry, name).map(|()| self.limits = limits)
    }

    /// Replaces the flow, unless the solver does not apply to the new one.
    fn replace_flow(&mut self, flow: Flow<f32>) -> Result<(), Error> {
        let before = self.flow()?.clone();
        self.session.write_state(flow.into());
        self.session.prepare().inspect_err(|_| self.session.write_state(before.into()))
    }

    /// Starts a built-in scene, unless the solver does not apply to it. The user's solids stay, and
    /// gravity points down again.
    pub fn set_scene(&mut self, name: &str, options: &SceneOptions) -> Result<(), Error> {
        let scene = Scene::new(self.platform.registry, name, self.shape(), 0, options)?;
        let mut flow = scene.start()?;
        with_solids(scene.inputs(0, DOWN), &self.solids).apply_to(&mut flow)?;
        let pressure = flow.pressure().clone();
        self.replace_flow(flow)?;
        (self.scene, self.frame, self.gravity) = (scene, 0, DOWN);
        self.touches.clear();
        // Overwrite the guess's history, a few frames at most, so that the old flow is forgotten.
        (0..32).for_each(|_| self.session.remember(&pressure));
        Ok(())
    }

    /// Starts again as smoke at rest, with a picture as the density. It is cropped to the grid's
    /// proportions. With none, the box is empty.
    pub fn set_picture(&mut self, picture: Option<Picture>) -> Result<(), Error> {
        self.set_scene("empty", &SceneOptions { picture, ..SceneOptions::default() })
    }

    /// Continues another engine's scene from its current frame. They must have the same grid.
    pub fn copy_state_from(&mut self, other: &mut Self) -> Result<(), Error> {
        let flow = other.flow()?.clone();
        self.session.remember(flow.pressure());
        self.session.write_state(flow.into());
        (self.scene, self.frame) = (other.scene.clone(), other.frame);
        Ok(())
    }

    /// Sets the direction of gravity, which is `[0, -1, 0]` in an upright box.
    pub fn set_gravity(&mut self, gravity: [f64; 3]) -> Result<(), Error> {
        Flow::<f32>::check_gravity(gravity).map(|()| self.gravity = gravity)
    }

    /// Sets the solid cells, in rows from the bottom, unless the solver does not support them.
    pub fn set_solids(&mut self, solids: &[bool]) -> Result<(), Error> {
        let (expected, found) = (self.shape().cells(), solids.len());
        if expected != found {
            return Err(Error::Length { what: "the mask".to_owned(), expected, found });
        } else if !solids.contains(&false) {
            return Err(Error::value("the mask", "solid in every cell", "fluid somewhere"));
        }
        let (solids, mut flow) = (solids.into(), self.flow()?.clone());
        with_solids(self.scene.inputs(self.frame, self.gravity), &solids).apply_to(&mut flow)?;
        self.replace_flow(flow).map(|()| self.solids = solids)
    }

    /// The cells that a wall along a line fills. Its ends are shares of the box, from the lower
    /// left.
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

    /// Builds or erases a wall along a line, unless the solver does not support it.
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
        let (first, time_step) = (stroke.frame as f64, self.scene.settings().time_step);
        self.touches.extend(stroke.touches([first, first + 1.0], self.shape(), time_step));
        Ok(())
    }

    /// Runs one frame, and clears the touches.
    pub fn step(&mut self) -> Result<StepStats, Error> {
        let mut frame = with_solids(self.scene.inputs(self.frame, self.gravity), &self.solids);
        frame.touches.append(&mut self.touches);
        let is_stirred = frame.touches.iter().any(|touch| touch.stir.is_some());
        let stats =
            block_on(self.session.step(&StepInputs { frame, ..StepInputs::new(self.limits) }));
        self.frame += 1;

        let (cells, time_step) = (self.shape().cells() as f64, self.scene.settings().time_step);
        let flow = self.flow()?;
        let divergence = flow.pressure().rhs_norm() * time_step / cells.sqrt();
        let is_unstable = !is_stirred && instability(flow).is_some();
        self.unstable_steps = if is_unstable { self.unstable_steps + 1 } else { 0 };
        // A divergence of 10⁶ / s is far beyond what any finger can stir up.
        match divergence < 1e6 && self.unstable_steps <= MOST_UNSTABLE_STEPS {
            true => stats,
            false => Err(Error::Failed {
                reason: "the flow blew up: give the solver more iterations or another guess".into(),
            }),
        }
    }
}

/// Adds the cells that the user has made solid, if there are any.
fn with_solids(mut inputs: FrameInputs, solids: &Arc<[bool]>) -> FrameInputs {
    let drawn = || Obstacle::new(Body::Cells(solids.clone()), [0.0; 3]);
    inputs.obstacles.extend((!solids.is_empty()).then(drawn));
    inputs
}
