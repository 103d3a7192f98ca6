//! The Jacobi method.

use eddylab_solvers::{Error, Pace};

use super::OPERATOR;
use super::method::Method;
use super::tiles::{self, Passes, Vectors};
use crate::device::{Shader, Stream};
use crate::grid::{GRID, Grid};

static JACOBI: Shader = Shader(&[GRID, OPERATOR, include_str!("jacobi.wgsl")]);

/// x ← x + ω D⁻¹ (b − A x), for all cells at once (Jacobi 1845).
pub(super) struct Jacobi {
    grid: Grid,
    omega: f32,
    /// Zero for the true diagonal.
    uniform_diagonal: f32,
}

impl Jacobi {
    pub fn new(
        stream: &mut Stream,
        grid: Grid,
        omega: f64,
        uniform_diagonal: Option<f64>,
    ) -> Result<Self, Error> {
        stream.reserve("next", grid.cells() * stream.storage.bytes())?;
        Ok(Self {
            grid,
            omega: omega as f32,
            uniform_diagonal: uniform_diagonal.unwrap_or(0.0) as f32,
        })
    }
}

impl Method for Jacobi {
    fn iterate(&mut self, stream: &mut Stream, count: usize) {
        let Self { grid, omega, uniform_diagonal } = *self;
        if tiles::apply_to(grid) && count > 1 {
            let passes = Passes {
                omega,
                uniform_diagonal,
                colour: -1,
                count: count as i32,
                is_from_zero: 0,
            };
            return tiles::relax(
                stream,
                grid,
                Vectors { x: "x", b: "b", storage: stream.storage },
                passes,
            );
        }
        for _ in 0..count {
            stream.launch(&JACOBI, "jacobi").with(&[omega, uniform_diagonal]).run(grid.cells());
            stream.swap("x", "next");
        }
    }

    fn pace(&self) -> Pace {
        Pace::Unchecked
    }
}
