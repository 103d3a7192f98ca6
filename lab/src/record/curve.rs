//! Convergence curves: a backend on one system, stopped after more and more iterations.

use serde::{Deserialize, Serialize};

use super::{Case, Code, Status};
use crate::statistics::least_seconds;

/// The convergence of a backend on the first frame after a case's lead-in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    /// What ran. The curve ends at its tolerance or its cap.
    pub case: Case,
    /// Which code ran.
    pub implementation: Code,
    /// How it ended.
    pub status: Status,
    /// By ascending iterations.
    pub points: Vec<Point>,
}

/// One solve of a [`Curve`], from the guess.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// Iterations taken.
    pub iterations: usize,
    /// ‖b − A x‖₂ / ‖b‖₂, recomputed in f64.
    pub relative_residual: f32,
    /// ‖x − x*‖₂ / ‖x*‖₂, for the exact x*.
    pub error: f32,
    /// The share of the error's energy in the upper half of the frequencies along either axis.
    /// It is computed on 2D grids of up to 128 cells a side.
    pub high_frequency_share: Option<f32>,
    /// Each repetition of the solve, with its guess and without its set-up.
    pub nanoseconds: Vec<u64>,
}

impl Point {
    /// The time of the solve.
    pub fn seconds(&self) -> f64 {
        least_seconds(&self.nanoseconds)
    }
}

impl Curve {
    /// The last point that takes no longer than `seconds`, or else the first.
    pub fn within(&self, seconds: f64) -> Option<&Point> {
        self.points.iter().rfind(|point| point.seconds() <= seconds).or(self.points.first())
    }
}
