//! Measurements of transfers. Their case's backend is the name of a transfer.

use serde::{Deserialize, Serialize};

use super::{Case, Status};
use crate::statistics::least_seconds;

/// The times of particle-grid transfers on a cloud of particles.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    /// What ran.
    pub case: Case,
    /// Each repetition of a pass to the grid, with its sorting, in nanoseconds.
    pub to_grid: Vec<u64>,
    /// Each repetition of a transfer to the grid and back, in nanoseconds.
    pub round_trip: Vec<u64>,
    /// The change in momentum over all of them, as a share of Σ m |v|.
    pub error: f32,
    /// The most bytes that the transfer held, apart from the particles.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub peak_bytes: Option<u64>,
}

impl Pass {
    /// The seconds for each particle of a pass to the grid, and of a round trip.
    pub fn seconds_per_particle(&self) -> [f64; 2] {
        [&self.to_grid, &self.round_trip]
            .map(|times| least_seconds(times) / self.case.particles.unwrap_or(1) as f64)
    }
}

/// What a scheme conserves over a scene.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Motion {
    /// What ran.
    pub case: Case,
    /// How it ended.
    pub status: Status,
    /// The totals at the start, and at the end of each frame.
    pub moments: Vec<Moment>,
}

/// Sums over the particles at one time, in SI units.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Moment {
    /// The time since the start.
    pub seconds: f64,
    /// Σ m v.
    pub momentum: [f64; 3],
    /// About the middle of the box, with the affine part.
    pub angular_momentum: [f64; 3],
    /// The kinetic energy, with the affine part.
    pub kinetic_energy: f64,
    /// Stored in the deformation.
    pub elastic_energy: f64,
}
