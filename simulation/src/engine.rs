//! A flow for an app: touch it, tilt it, step it and read its pixels. The C interface and the web
//! page are thin layers over this.

use std::sync::Arc;

use eddylab_solvers::flow::{Body, Flow, Obstacle, Touch};
use eddylab_solvers::grid::Shape;
use eddylab_solvers::{Cpu, Error};
use serde::{Deserialize, Serialize};

use crate::checked::instability;
use crate::executor::{Clock, DOWN, FrameInputs, Limits, Platform, Session, StepInputs, StepStats};
use crate::scene::{Picture, Scene, SceneOptions, Stroke, Variation};

/// More fingers than this in one frame are refused.
const MOST_TOUCHES: usize = 256;

/// After a fast swipe the flow may look unstable, but only for this many steps.
const MOST_UNSTABLE_STEPS: usize = 8;
/// It does if its cells swell or shrink by this many volumes in a step, as a root mean square. A single
/// Jacobi sweep a frame keeps smoke below 1.
const MOST_EXPANSION: f64 = 3.0;

/// Half the thickness of a drawn wall, as a share of the box.
const WALL_RADIUS: f64 = 0.022;
/// How many times as wide the eraser is, so that it need not follow a wall exactly.
const ERASER: f64 = 2.5;

/// A stroke that builds or erases a wall. Its ends are fractions of the box, from the lower left.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WallStroke {
    pub from: [f64; 2],
    pub to: [f64; 2],
    pub erases: bool,
}

impl WallStroke {
    fn covers(&self, shape: Shape, at: [usize; 3]) -> bool {
        let (from, along) = (self.from, [self.to[0] - self.from[0], self.to[1] - self.from[1]]);
        let reach =
            WALL_RADIUS.max(1.0 / shape.longest() as f64) * if self.erases { ERASER } else { 1.0 };
        let [x, y] =
            [0, 1].map(|axis| (at[axis] as f64 + 0.5) / shape.size()[axis] as f64 - from[axis]);
        let share = ((x * along[0] + y * along[1])
            / (along[0].powi(2) + along[1].powi(2)).max(1e-12))
        .clamp(0.0, 1.0);
        (x - share * along[0]).powi(2) + (y - share * along[1]).powi(2) <= reach * reach
    }
}

/// An interactive scene in f32.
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
    /// The steps since the last check, or since a finger stirred the flow.
    unchecked_steps: usize,
    /// The steps in a row in which the flow has looked unstable, and no finger has stirred.
    unstable_steps: usize,
}

impl<'a> Engine<'a> {
    /// A built-in scene. It fails if the backend is unknown, or does not apply.
    pub fn new(
        platform: Platform<'a>,
        (name, shape, options): (&str, Shape, &SceneOptions),
        (backend, limits): (&str, Limits),
        cpu: &Cpu,
    ) -> Result<Self, Error> {
        let scene = Scene::new(platform.registry, name, shape, 0, options)?;
        let mut session = platform.open(scene.start()?, backend, cpu)?;
        session.prepare()?;
        Ok(Self {
            platform,
            frame: 0,
            session,
            scene,
            limits,
            solids: Default::default(),
            touches: Vec::new(),
            gravity: DOWN,
            unchecked_steps: 0,
            unstable_steps: 0,
        })
    }

    /// Reads the flow.
    pub async fn flow(&mut self) -> Result<&mut Flow<f32>, Error> {
        self.session.flow().await
    }

    pub fn session(&mut self) -> &mut dyn Session<f32> {
        &mut *self.session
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
    async fn replace_flow(&mut self, flow: Flow<f32>) -> Result<(), Error> {
        let before = self.flow().await?.clone();
        self.session.write_state(flow.into());
        self.session.prepare().inspect_err(|_| self.session.write_state(before.into()))
    }

    /// Starts again as smoke at rest, with a picture as the density. It is cropped to the grid's
    /// proportions. The user's solids and time step stay, and gravity points down again.
    pub async fn set_picture(&mut self, picture: Picture) -> Result<(), Error> {
        let time_step = Some(self.scene.settings().time_step);
        let options = SceneOptions { picture: Some(picture), time_step, ..SceneOptions::default() };
        let scene = Scene::new(self.platform.registry, "empty", self.shape(), 0, &options)?;
        let mut flow = scene.start()?;
        with_solids(scene.inputs(0, DOWN), &self.solids).apply_to(&mut flow)?;
        let pressure = flow.pressure().clone();
        self.replace_flow(flow).await?;
        (self.scene, self.frame, self.gravity) = (scene, 0, DOWN);
        self.touches.clear();
        // Overwrite the guess's history, a few frames at most, so that the old flow is forgotten.
        (0..32).for_each(|_| self.session.remember(&pressure));
        Ok(())
    }

    /// Plays the scene's own touches again, on the flow as it is.
    pub fn rewind(&mut self) {
        self.frame = 0;
    }

    /// Continues another engine's scene from its current frame. They must have the same grid.
    pub async fn copy_state_from(&mut self, other: &mut Self) -> Result<(), Error> {
        let flow = other.flow().await?.clone();
        self.replace_flow(flow.clone()).await?;
        self.session.remember(flow.pressure());
        (self.scene, self.frame) = (other.scene.clone(), other.frame);
        (self.solids, self.gravity) = (other.solids.clone(), other.gravity);
        Ok(())
    }

    /// Changes the seconds of a step. Call it before that step's touches.
    pub async fn set_time_step(&mut self, seconds: f64) -> Result<(), Error> {
        if seconds != self.scene.settings().time_step {
            let variation = Variation { time_step: Some(seconds), ..Variation::default() };
            let (scene, mut flow) =
                (self.scene.varied(self.platform.registry, variation)?, self.flow().await?.clone());
            flow.set_time_step(seconds)?;
            self.session.write_state(flow.into());
            self.scene = scene;
        }
        Ok(())
    }

    /// Sets the direction of gravity, which is `[0, -1, 0]` in an upright box.
    pub fn set_gravity(&mut self, gravity: [f64; 3]) -> Result<(), Error> {
        Flow::<f32>::check_gravity(gravity).map(|()| self.gravity = gravity)
    }

    /// The cells that the user has made solid, in rows from the bottom.
    pub fn solids(&self) -> Vec<bool> {
        let mut solids = self.solids.to_vec();
        solids.resize(self.shape().cells(), false);
        solids
    }

    /// Sets the solid cells, in rows from the bottom, unless the solver does not support them.
    pub async fn set_solids(&mut self, solids: &[bool]) -> Result<(), Error> {
        let (expected, found) = (self.shape().cells(), solids.len());
        if expected != found {
            return Err(Error::Length { what: "the mask".to_owned(), expected, found });
        } else if !solids.contains(&false) {
            return Err(Error::value("the mask", "solid in every cell", "fluid somewhere"));
        }
        let (solids, mut flow) = (solids.into(), self.flow().await?.clone());
        with_solids(self.scene.inputs(self.frame, self.gravity), &solids).apply_to(&mut flow)?;
        self.replace_flow(flow).await.map(|()| self.solids = solids)
    }

    /// Builds and erases walls in order, unless the solver does not support the result.
    pub async fn draw_walls(&mut self, strokes: &[WallStroke]) -> Result<(), Error> {
        let (mut solids, shape) = (self.solids(), self.shape());
        for (solid, at) in solids.iter_mut().zip(shape.positions()) {
            let last = strokes.iter().rfind(|stroke| stroke.covers(shape, at));
            *solid = last.map_or(*solid, |stroke| !stroke.erases);
        }
        self.set_solids(&solids).await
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

    /// Runs one frame, and clears the touches. Unless the clock is off, it then reads the flow, and
    /// fails if that has blown up.
    pub async fn step(&mut self, clock: Clock) -> Result<StepStats, Error> {
        let mut frame = with_solids(self.scene.inputs(self.frame, self.gravity), &self.solids);
        frame.touches.append(&mut self.touches);
        self.unchecked_steps += 1;
        if frame.touches.iter().any(|touch| touch.stir.is_some()) {
            (self.unchecked_steps, self.unstable_steps) = (0, 0);
        }
        let inputs = StepInputs { frame, clock, ..StepInputs::new(self.limits) };
        let stats = self.session.step(&inputs).await;
        self.frame += 1;
        if clock == Clock::Off {
            return stats;
        }

        let (cells, time_step) = (self.shape().cells() as f64, self.scene.settings().time_step);
        let flow = self.flow().await?;
        let divergence = flow.pressure().rhs_norm() * time_step / cells.sqrt();
        let is_unstable = instability(flow).is_some() || divergence * time_step > MOST_EXPANSION;
        let steps = std::mem::take(&mut self.unchecked_steps);
        self.unstable_steps = if is_unstable { self.unstable_steps + steps } else { 0 };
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
