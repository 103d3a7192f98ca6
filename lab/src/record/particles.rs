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
    /// Of a study that ran to its end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub study: Option<Study>,
}

/// The cost, the error and the stability of a transfer on a scene.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Study {
    /// The time that all the frames took.
    pub seconds: f64,
    /// Their substeps.
    pub substeps: usize,
    /// The root mean square distance, by mass, between where the particles end and where they do on a
    /// grid that is twice as fine, in metres. `None` if that run failed.
    pub error: Option<f64>,
    /// `None` if no step that was tried is stable.
    pub stable: Option<StableStep>,
}

impl Study {
    /// The transfer of the finer run.
    pub const REFERENCE: &str = "apic:spline=quadratic";
    /// A run is unstable if its energy rises by more than this share.
    pub const GAIN: f64 = 0.05;
}

/// The longest substeps that were found to be stable.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct StableStep {
    /// The CFL number that chose them.
    pub courant: f64,
    /// Their mean length.
    pub seconds: f64,
    /// No longer step was tried.
    pub is_bound: bool,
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
    /// That of gravity, from the floor.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub potential_energy: f64,
    /// What an affine fit in each box of two cells a side leaves of the velocities, in metres a second.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub noise: Option<f64>,
}

fn is_zero(value: &f64) -> bool {
    *value == 0.0
}

impl Moment {
    /// Kinetic, elastic and potential.
    pub fn energy(&self) -> f64 {
        self.kinetic_energy + self.elastic_energy + self.potential_energy
    }
}
