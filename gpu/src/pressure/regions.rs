//! The sealed regions, in each of which b must sum to zero.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use eddylab_solvers::poisson::Operator;
use eddylab_solvers::{Cpu, Error};

use crate::device::{Shader, Stream};
use crate::grid::{GRID, Grid, MOST_PARTIALS, SEALED, SUMS};

static REGIONS: Shader = Shader(&[GRID, SUMS, include_str!("regions.wgsl")]);

/// A chunk is cut no smaller than this.
const FEWEST_CELLS: usize = 1024;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Chunk {
    first: i32,
    end: i32,
    is_listed: i32,
    first_chunk: i32,
    end_chunk: i32,
    cells: f32,
}

pub struct Regions {
    chunks: usize,
    cells: usize,
}

impl Regions {
    /// Uploads an operator: its grid, its flags and its regions.
    pub fn upload(stream: &mut Stream, operator: &Operator, cpu: &Cpu) -> Result<Self, Error> {
        let domain = operator.domain().expect("a GPU has only grids");
        let (grid, regions) = (Grid::of(domain), Vec::from_iter(operator.sealed_regions()));
        let size = |runs: &[Range<usize>]| runs.iter().map(Range::len).sum::<usize>();
        let largest = (0..regions.len()).max_by_key(|&n| size(&regions[n]));
        let (mut flags, mut chunks, mut members) =
            (grid.flags(domain, cpu), Vec::new(), Vec::new());
        for (number, runs) in regions.iter().enumerate() {
            let is_listed = Some(number) != largest;
            let span = if is_listed {
                let first = members.len();
                members.extend(runs.iter().cloned().flatten().map(|cell| grid.slot(cell) as i32));
                first..members.len()
            } else {
                runs.iter()
                    .for_each(|run| mark_sealed(&mut flags, run.clone(), grid.shape.size()[0]));
                0..grid.cells()
            };
            let each = span.len().div_ceil(MOST_PARTIALS).max(FEWEST_CELLS);
            let (first_chunk, cells) = (chunks.len() as i32, size(runs) as f32);
            let end_chunk = first_chunk + span.len().div_ceil(each) as i32;
            chunks.extend(span.clone().step_by(each).map(|first| Chunk {
                first: first as i32,
                end: span.end.min(first + each) as i32,
                is_listed: is_listed.into(),
                first_chunk,
                end_chunk,
                cells,
            }));
        }
        grid.upload(stream, domain)?;
        stream.upload("flags", &flags)?;
        stream.upload("chunks", &chunks)?;
        stream.upload("members", &members)?;
        stream.reserve("chunk_sums", 4 * chunks.len())?;
        Ok(Self { chunks: chunks.len(), cells: grid.cells() })
    }

    pub fn remove_means(&self, stream: &mut Stream) {
        for entry in ["sum_chunks", "subtract_means"] {
            stream
                .launch(&REGIONS, entry)
                .with(&(self.chunks as i32))
                .run_groups(self.chunks, self.cells);
        }
    }
}

/// Flags a run of cells. Within a row, its even cells are adjacent slots, and so are its odd ones.
fn mark_sealed(flags: &mut [u8], cells: Range<usize>, width: usize) {
    for first in (cells.start / width * width..cells.end).step_by(width) {
        let [from, to] = [cells.start.saturating_sub(first), width.min(cells.end - first)];
        let (even, odd) = flags[first..][..width].split_at_mut(width.div_ceil(2));
        even[from.div_ceil(2)..to.div_ceil(2)]
            .iter_mut()
            .chain(&mut odd[from / 2..to / 2])
            .for_each(|own| *own |= SEALED);
    }
}
