//! Several passes of a relaxation in one dispatch.

use bytemuck::{Pod, Zeroable};

use super::OPERATOR;
use crate::device::{Shader, Storage, Stream};
use crate::grid::{GRID, Grid};

static TILES: Shader = Shader(&[GRID, OPERATOR, include_str!("tiles.wgsl")]);

const TILE: [usize; 2] = [64, 32];
/// With more, the overlap of the tiles would take over half of the work.
const MOST_PASSES: usize = 6;

/// The buffers that a relaxation works on.
#[derive(Clone, Copy)]
pub(super) struct Vectors {
    pub x: &'static str,
    pub b: &'static str,
    pub storage: Storage,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Passes {
    pub omega: f32,
    pub uniform_diagonal: f32,
    /// Of the first pass, or −1 for Jacobi.
    pub colour: i32,
    pub count: i32,
    pub is_from_zero: i32,
}

/// In 3D, the overlap of the tiles that fit in a workgroup would cost more than fusing saves.
pub(super) fn apply_to(grid: Grid) -> bool {
    grid.shape.dimensions() == 2 && !grid.is_weighted
}

/// Runs some passes in as few dispatches as may be. It needs a buffer `next`, as large as x.
pub(super) fn relax(stream: &mut Stream, grid: Grid, vectors: Vectors, mut rest: Passes) {
    while rest.count > 0 {
        let count = (rest.count as usize).div_ceil((rest.count as usize).div_ceil(MOST_PASSES));
        let tiles = [0, 1].map(|axis| grid.shape.size()[axis].div_ceil(TILE[axis] - 2 * count));
        let (renamed, own) =
            ([("x", vectors.x), ("b", vectors.b)], Passes { count: count as i32, ..rest });
        let launch =
            stream.launch(&TILES, "relax_tiles").storing(vectors.storage).binding(&renamed);
        launch.with(&own).run_groups(tiles[0] * tiles[1], count * grid.cells());
        stream.swap(vectors.x, "next");
        let colour = if rest.colour < 0 { rest.colour } else { (rest.colour + own.count) % 2 };
        rest = Passes { colour, count: rest.count - own.count, is_from_zero: 0, ..rest };
    }
}
