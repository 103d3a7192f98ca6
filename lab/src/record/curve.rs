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

    /// The share of the residual that an iteration leaves, as a geometric mean over the second half of
    /// the iterations. It leaves out a tail on which rounding has stopped the residual.
    pub fn convergence_factor(&self) -> Option<f64> {
        let residual = |point: &Point| f64::from(point.relative_residual);
        let floor = 2.0 * self.points.iter().map(residual).reduce(f64::min)?;
        let first_low = self.points.iter().position(|own| residual(own) <= floor)?;
        let has_tail =
            first_low + 1 < self.points.len() && residual(&self.points[0]) > 100.0 * floor;
        let points = if has_tail { &self.points[..first_low] } else { &self.points };
        let last = points.last()?;
        let middle = points.iter().rfind(|own| {
            2 * own.iterations <= last.iterations && own.iterations < last.iterations
        })?;
        Some(
            (residual(last) / residual(middle))
                .powf(1.0 / (last.iterations - middle.iterations) as f64),
        )
        .filter(|own| own.is_finite())
    }

    /// The iterations and the seconds to its tolerance, if it gets there. Between two points, the
    /// residual is taken to fall geometrically.
    pub fn to_tolerance(&self) -> Option<[f64; 2]> {
        let (tolerance, residual) =
            (self.case.tolerance?, |own: &Point| f64::from(own.relative_residual));
        let at = self.points.iter().position(|own| own.relative_residual <= tolerance as f32)?;
        let [before, after] = [at.saturating_sub(1), at].map(|n| &self.points[n]);
        let steps = (after.iterations - before.iterations) as f64;
        let share = (tolerance / residual(before)).ln() / (residual(after) / residual(before)).ln();
        let share =
            if steps > 1.0 { (share * steps).ceil().clamp(1.0, steps) / steps } else { 1.0 };
        Some([
            before.iterations as f64 + share * steps,
            before.seconds() + share * (after.seconds() - before.seconds()),
        ])
    }
}
