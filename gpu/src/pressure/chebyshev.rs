//! Jacobi with Chebyshev acceleration.

use eddylab_solvers::poisson::gpu_form::Weights;
use eddylab_solvers::{Error, Pace};

use super::OPERATOR;
use super::method::Method;
use crate::device::{Shader, Stream};
use crate::grid::{GRID, Grid};

static CHEBYSHEV: Shader = Shader(&[GRID, OPERATOR, include_str!("chebyshev.wgsl")]);

/// xₖ₊₁ = xₖ₋₁ + ωₖ (xₖ + γ D⁻¹ (b − A xₖ) − xₖ₋₁) (Golub and Varga 1961).
pub(super) struct Chebyshev {
    grid: Grid,
    weights: Weights,
    done: usize,
}

impl Chebyshev {
    pub fn new(stream: &mut Stream, grid: Grid, weights: Weights) -> Result<Self, Error> {
        stream.reserve("next", grid.cells() * stream.storage.bytes())?;
        Ok(Self { grid, weights, done: 0 })
    }
}

impl Method for Chebyshev {
    fn start(&mut self, _: &mut Stream, _: f64) {
        self.done = 0;
    }

    fn iterate(&mut self, stream: &mut Stream, count: usize) {
        for sweep in self.done..self.done + count {
            let omega = if sweep == 0 { 0.0 } else { self.weights.omega(sweep) };
            stream
                .launch(&CHEBYSHEV, "chebyshev")
                .with(&[self.weights.damping as f32, omega])
                .run(self.grid.cells());
            stream.swap("x", "next");
        }
        self.done += count;
    }

    fn pace(&self) -> Pace {
        Pace::Stepwise
    }
}
