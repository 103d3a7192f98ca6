//! A multigrid cycle, on the levels that the host has built.

use std::ops::Range;

use eddylab_solvers::Error;
use eddylab_solvers::poisson::gpu_form::{CycleStep, SparseCycle};

use super::OPERATOR;
use super::red_black::{HalfSweeps, RedBlack};
use super::tiles::Vectors;
use crate::device::{LANES, Shader, Storage, Stream};
use crate::grid::{GRID, Grid};

static MULTIGRID: Shader = Shader(&[GRID, OPERATOR, include_str!("multigrid.wgsl")]);

/// Consecutive steps on no more rows than this share one dispatch of one workgroup.
const FEW_ROWS: usize = 2 * LANES;
/// The most steps that do.
const MOST_STEPS: u32 = 256;

/// One or a few dispatches.
enum Work {
    Smooth {
        count: usize,
        is_up: bool,
    },
    /// A transfer between the grid and level 1.
    Transfer(&'static str),
    Coarse {
        steps: Range<u32>,
        rows: usize,
    },
}

/// z ← M⁻¹ r, with the CPU's levels and its order of steps.
pub(super) struct Cycle {
    smoother: RedBlack,
    work: Vec<Work>,
    /// The rows of level 1.
    blocks: u32,
}

impl Cycle {
    /// The buffer of z.
    pub const ANSWER: &str = "z";
    const VECTORS: Vectors = Vectors { x: Self::ANSWER, b: "residual", storage: Storage::Single };

    pub fn new(stream: &mut Stream, grid: Grid, cycle: &SparseCycle) -> Result<Self, Error> {
        let rows = |level: usize| {
            cycle.levels[level - 1].colours[0].start..cycle.levels[level - 1].colours[1].end
        };
        // The first smoothing also zeroes z, so there is one even with no sweeps.
        let (mut work, mut steps) = (vec![Work::Smooth { count: 0, is_up: false }], Vec::new());
        let mut planned = cycle.steps.iter().copied().peekable();
        while let Some(step) = planned.next() {
            // From zero, a red row depends on no other, so its restriction can relax it too. That
            // from the grid cannot, as it already binds as many buffers as WebGPU allows.
            let mut relaxed = 0;
            if let CycleStep::Restrict { level: level @ 1.. } = step {
                let red = CycleStep::Relax { level: level + 1, colour: 0, is_up: false };
                if !cycle.levels[level].has_chains && planned.next_if_eq(&red).is_some() {
                    relaxed = cycle.levels[level].colours[0].end;
                }
            }
            // The kinds are those of `Step` in WGSL.
            let (kind, range) = match (step, work.last_mut()) {
                (
                    CycleStep::Relax { level: 0, is_up, .. },
                    Some(Work::Smooth { count, is_up: was_up }),
                ) if is_up == *was_up => {
                    *count += 1;
                    continue;
                }
                (CycleStep::Relax { level: 0, is_up, .. }, _) => {
                    work.push(Work::Smooth { count: 1, is_up });
                    continue;
                }
                (CycleStep::Restrict { level: 0 }, _) => {
                    work.push(Work::Transfer("restrict_grid"));
                    continue;
                }
                (CycleStep::Prolong { level: 0 }, _) => {
                    work.push(Work::Transfer("prolong_grid"));
                    continue;
                }
                (CycleStep::Relax { level, colour, is_up }, _) => {
                    (is_up.into(), cycle.levels[level - 1].colours[colour].clone())
                }
                (CycleStep::Restrict { level }, _) => (2, rows(level + 1)),
                (CycleStep::Prolong { level }, _) => (3, rows(level + 1)),
                (CycleStep::Solve, _) => (4, rows(cycle.levels.len())),
            };
            let number = steps.len() as u32;
            steps.push([kind, range.start, range.end, relaxed]);
            match work.last_mut() {
                Some(Work::Coarse { steps, rows })
                    if range.len().max(*rows) <= FEW_ROWS && number - steps.start < MOST_STEPS =>
                {
                    steps.end += 1
                }
                _ => work.push(Work::Coarse { steps: number..number + 1, rows: range.len() }),
            }
        }
        stream.upload("steps", &steps)?;
        stream.upload("rows", &cycle.rows)?;
        stream.upload("links", &cycle.links)?;
        stream.upload("children", &cycle.children)?;
        stream.upload("inverse", &cycle.inverse)?;
        stream.reserve("coarse_x", 4 * cycle.rows.len())?;
        stream.reserve("coarse_b", 4 * cycle.rows.len())?;
        stream.reserve(Self::ANSWER, 4 * grid.cells())?;
        let blocks = if cycle.levels.is_empty() { 0 } else { rows(1).end };
        Ok(Self { smoother: RedBlack::new(stream, grid, Self::VECTORS, 1.0)?, work, blocks })
    }

    pub fn apply(&self, stream: &mut Stream) {
        let renamed = [("x", Self::VECTORS.x), ("b", Self::VECTORS.b)];
        for (number, work) in self.work.iter().enumerate() {
            match work {
                &Work::Smooth { count, is_up } => {
                    self.smoother.relax(
                        stream,
                        HalfSweeps { count, is_reversed: is_up, is_from_zero: number == 0 },
                    );
                }
                Work::Transfer(entry) => {
                    let launch = stream.launch(&MULTIGRID, entry).storing(Storage::Single);
                    launch.binding(&renamed).with(&[0, self.blocks]).run(self.blocks as usize);
                }
                Work::Coarse { steps, rows } => {
                    let launch = stream.launch(&MULTIGRID, "coarse_steps").storing(Storage::Single);
                    launch.with(&[steps.start, steps.end]).run(if steps.len() > 1 {
                        LANES
                    } else {
                        *rows
                    });
                }
            }
        }
    }

    /// At most this many.
    pub fn dispatches(&self) -> usize {
        self.work
            .iter()
            .map(|own| if let Work::Smooth { count, .. } = own { count + 1 } else { 1 })
            .sum()
    }
}
