//! The stages of a frame.

use serde::{Deserialize, Serialize};

/// The parts of a frame that are timed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    /// Marking the cells of obstacles that moved.
    Obstacles,
    /// Advecting the velocity and the density.
    Advection,
    /// Touches and buoyancy.
    Forces,
    /// Forming the right-hand side.
    Divergence,
    /// The solver's set-up, if the operator changed.
    SetUp,
    /// Making the guess, and keeping its history.
    Guess,
    /// Copying into the solver's layout and back, and its first residual.
    Load,
    /// The solver's iterations.
    Iterations,
    /// Subtracting the pressure gradient.
    Gradient,
    /// Turning the density into RGBA8.
    Pixels,
    /// All the substeps of a solid.
    Particles,
}

impl Stage {
    /// The stages that make up a pressure solve.
    pub const SOLVE: &[Self] = &[Self::SetUp, Self::Guess, Self::Load, Self::Iterations];
    /// The other stages of a step of smoke.
    pub const FLOW: &[Self] =
        &[Self::Obstacles, Self::Advection, Self::Forces, Self::Divergence, Self::Gradient];
}
