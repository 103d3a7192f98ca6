//! The inputs and the statistics of one frame.

use eddylab_solvers::flow::{Flow, Obstacle, Touch};
use eddylab_solvers::poisson::Stop;
use eddylab_solvers::{Error, Real};

use super::Stage;

/// Gravity in a box that stands upright.
pub const DOWN: [f64; 3] = [0.0, -1.0, 0.0];

/// What is done to a flow in one frame.
#[derive(Debug, Clone)]
pub struct FrameInputs {
    pub obstacles: Vec<Obstacle>,
    pub touches: Vec<Touch>,
    pub gravity: [f64; 3],
}

impl FrameInputs {
    /// Sets a flow's obstacles and its direction of gravity.
    pub fn apply_to<T: Real>(&self, flow: &mut Flow<T>) -> Result<(), Error> {
        flow.set_gravity(self.gravity).and_then(|()| flow.set_obstacles(&self.obstacles))
    }
}

/// When a frame's solve stops.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Limits {
    /// At this relative residual.
    pub tolerance: Option<f64>,
    /// With a tolerance: or at this ‖b − A x‖₂, if that comes first.
    pub absolute: f64,
    /// After this many iterations. With no tolerance either, it is one.
    pub cap: Option<usize>,
}

impl Limits {
    /// A fixed number of iterations, with no residual computed.
    pub fn iterations(cap: usize) -> Self {
        Self::new(None, Some(cap))
    }

    /// With no absolute tolerance.
    pub const fn new(tolerance: Option<f64>, cap: Option<usize>) -> Self {
        Self { tolerance, absolute: 0.0, cap }
    }

    /// The relative residual at which a solve stops, given ‖b‖₂.
    pub fn relative(&self, rhs_norm: f64) -> Option<f64> {
        self.tolerance
            .map(|own| if rhs_norm > 0.0 { own.max(self.absolute / rhs_norm) } else { own })
    }
}

/// How the stages of a frame are timed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Clock {
    /// Wall time, as an app sees it. The iterations include loading, residual checks, and any
    /// communication with an external solver.
    Wall,
    /// Only the solver's own calls count, with loading as its own stage, and a solver may report
    /// its own time. For a coarse clock, each stage is repeated until it has taken `shortest`
    /// seconds.
    Kernel { shortest: f64 },
    /// No time is needed, so a device need not wait for a capped frame, and counts the whole cap.
    Off,
}

/// Called now and then during a long solve. An error ends the solve with that error.
pub type InterruptCheck<'a> = &'a dyn Fn() -> Result<(), Error>;

/// The request for one frame.
pub struct StepInputs<'a> {
    /// Only a flow uses these.
    pub frame: FrameInputs,
    /// The seconds by which a solid advances. A flow has its own time step.
    pub duration: f64,
    pub limits: Limits,
    /// Whether the answer is added to the guess's history.
    pub remembers: bool,
    pub clock: Clock,
    pub check: InterruptCheck<'a>,
}

impl StepInputs<'_> {
    /// A frame with no obstacles and no touches, which is solved to some limits.
    pub fn new(limits: Limits) -> Self {
        let frame = FrameInputs { obstacles: Vec::new(), touches: Vec::new(), gravity: DOWN };
        Self {
            frame,
            duration: 0.0,
            limits,
            remembers: true,
            clock: Clock::Wall,
            check: &|| Ok(()),
        }
    }

    /// A frame that advances a solid by `duration` seconds.
    pub fn lasting(duration: f64) -> Self {
        Self { duration, ..Self::new(Limits::default()) }
    }
}

/// What one frame took. It holds no residual, as callers compute that from the state.
#[derive(Debug, Clone, PartialEq)]
pub struct StepStats {
    pub seconds: Vec<(Stage, f64)>,
    /// The solver's iterations, or a solid's substeps.
    pub iterations: usize,
    /// Never a breakdown, which is an error.
    pub stop: Stop,
    /// The method that did the work, if the backend delegated to another.
    pub delegate: Option<String>,
    /// The solver ran elsewhere, and reported its own time.
    pub is_self_timed: bool,
    /// The memory that the session holds on a GPU, if its state is there.
    pub device_bytes: Option<u64>,
}
