//! Recorded pressure systems. A single system is a trace of one frame.

mod recording;

use std::any::Any;

use eddylab_solvers::grid::{Motion, Velocity};
use eddylab_solvers::poisson::{Operator, Poisson};
use eddylab_solvers::{Error, Real};
pub use recording::Recording;
use serde::{Deserialize, Serialize};

/// A sequence of pressure systems, read one at a time.
pub trait Trace: Any + Send + Sync + std::fmt::Debug {
    fn header(&self) -> &TraceHeader;
    /// Reads one frame.
    fn frame(&self, number: usize) -> Result<TraceFrame, Error>;
    /// The user's x from before the first frame, which guesses see as the last pressure.
    fn initial(&self) -> Option<&[f64]>;
}

/// What is known of a trace without reading a frame.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct TraceHeader {
    /// The extents of every frame's grid from x, or the number of rows of its matrix.
    pub grid: Vec<usize>,
    pub frames: usize,
    /// The seconds between frames, if the user has said.
    pub time_step: Option<f64>,
    /// The most entries in a frame's matrix, or 0 for a grid.
    pub entries: usize,
    /// A short text that tells traces apart.
    pub description: String,
}

impl TraceHeader {
    /// Whether it is one system, and no part of a simulation. Solving it includes the set-up.
    pub fn is_single(&self) -> bool {
        self.frames == 1 && self.time_step.is_none()
    }

    pub fn is_matrix(&self) -> bool {
        self.grid.len() == 1
    }

    /// What turns a residual into a divergence. With no time step, the two are the same.
    pub fn time_step(&self) -> f64 {
        self.time_step.unwrap_or(1.0)
    }
}

/// Refuses a right-hand side that a precision cannot hold.
pub fn check_range<T: Real>(rhs: &[f64]) -> Result<(), Error> {
    match rhs.iter().fold(0.0, |largest: f64, b| largest.max(b.abs())) {
        largest if largest == 0.0 || T::of(largest).is_normal() => Ok(()),
        largest => Err(Error::Failed {
            reason: format!("b reaches {largest:.1e}, beyond the range of {}", T::NAME),
        }),
    }
}

/// One system A p = b, with b = −div u / Δt.
#[derive(Debug, Clone)]
pub struct TraceFrame {
    pub operator: Operator,
    pub rhs: Vec<f64>,
    /// The velocity that advected the fluid since the previous frame.
    pub velocity: Option<Velocity<f64>>,
}

impl TraceFrame {
    /// Whether its operator has the same coefficients as another.
    pub fn has_operator(&self, other: &Operator) -> bool {
        let own = &self.operator;
        own.is(other)
            || own.domain() == other.domain()
                && (own.domain().is_some() || own.assemble() == other.assemble())
    }

    /// Its system. That shares the `last` operator if it can, so that solvers keep their set-up.
    pub fn system<T: Real>(
        self,
        time_step: f64,
        last: Option<&Operator>,
    ) -> Result<Poisson<T>, Error> {
        let operator =
            last.filter(|last| self.has_operator(last)).unwrap_or(&self.operator).clone();
        let mut problem = Poisson::new(operator, self.rhs.into_iter().map(T::of).collect())?;
        *problem.motion_mut() = self.velocity.map(|own| Motion::new(own.converted(), time_step));
        Ok(problem)
    }
}
