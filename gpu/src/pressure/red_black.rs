//! Red-black Gauss-Seidel and SOR.

use eddylab_solvers::{Error, Pace};

use super::OPERATOR;
use super::method::Method;
use super::tiles::{self, Passes, Vectors};
use crate::device::{Shader, Stream};
use crate::grid::{self, GRID, Grid};

static RED_BLACK: Shader = Shader(&[GRID, OPERATOR, include_str!("red_black.wgsl")]);

/// Relaxes the cells whose indices sum to an even number, then the rest (Young 1950).
pub(super) struct RedBlack {
    grid: Grid,
    vectors: Vectors,
    omega: f32,
}

/// Passes over one colour at a time.
pub(super) struct HalfSweeps {
    pub count: usize,
    /// Black comes first, and neighbours of one colour are taken in reverse.
    pub is_reversed: bool,
    pub is_from_zero: bool,
}

fn is_tiled(grid: Grid) -> bool {
    tiles::apply_to(grid) && !grid.has_odd_period
}

impl RedBlack {
    pub fn new(
        stream: &mut Stream,
        grid: Grid,
        vectors: Vectors,
        omega: f64,
    ) -> Result<Self, Error> {
        if is_tiled(grid) {
            stream.reserve("next", grid.cells() * vectors.storage.bytes())?;
        }
        Ok(Self { grid, vectors, omega: omega as f32 })
    }

    pub fn relax(
        &self,
        stream: &mut Stream,
        HalfSweeps { count, is_reversed, is_from_zero }: HalfSweeps,
    ) {
        let Self { grid, vectors, omega } = *self;
        let [count, first, from_zero] = [count as i32, is_reversed.into(), is_from_zero.into()];
        if is_tiled(grid) && count > 0 {
            let passes = Passes {
                omega,
                uniform_diagonal: 0.0,
                colour: first,
                count,
                is_from_zero: from_zero,
            };
            return tiles::relax(stream, grid, vectors, passes);
        }
        // A first pass can zero x itself, unless cells of one colour are neighbours.
        let is_zeroing = is_from_zero && count > 0 && !grid.has_odd_period;
        if is_from_zero && !is_zeroing {
            grid::clear(stream, (vectors.x, vectors.storage), grid.cells());
        }
        let (renamed, width) = ([("x", vectors.x), ("b", vectors.b)], grid.shape.size()[0]);
        for half in first..first + count {
            let params = [omega.to_bits(), half as u32 % 2, is_reversed.into()];
            let (entry, threads) = if is_zeroing && half == first {
                ("relax_from_zero", grid.cells())
            } else {
                ("relax_colour", grid.cells() / width * width.div_ceil(2))
            };
            let launch = stream.launch(&RED_BLACK, entry).storing(vectors.storage);
            launch.binding(&renamed).with(&params).run(threads);
        }
    }
}

impl Method for RedBlack {
    fn iterate(&mut self, stream: &mut Stream, count: usize) {
        self.relax(
            stream,
            HalfSweeps { count: 2 * count, is_reversed: false, is_from_zero: false },
        );
    }

    fn pace(&self) -> Pace {
        Pace::Unchecked
    }

    fn dispatches(&self) -> usize {
        2
    }
}
