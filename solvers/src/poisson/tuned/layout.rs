//! Where each cell is stored.
//!
//! A *line* is a run of cells, contiguous in storage, none of which is a neighbour of another,
//! and whose neighbours all lie at the same offsets. Every slot that is not a cell holds zero, so
//! kernels need no boundary cases. The kernels rely on two invariants: no aligned vector holds
//! cells of two lines, and every neighbour of every lane of such a vector is within the array.

use std::ops::Range;

use fearless_simd::dispatch;

use super::buffer::{LANES, Shared};
use crate::grid::Shape;
use crate::{Cpu, Real};

/// How cells are grouped into lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    /// Each row is two lines: its red cells (even index sum), then its black cells.
    RedBlack,
    /// Each anti-diagonal x + y = d of each plane is a line. Taking them in turn gives every cell
    /// the same old and new neighbours as C order does (Lamport's wavefronts).
    Wavefront,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Line {
    /// Where its cells are stored.
    pub slots: Range<usize>,
    /// Offsets to the neighbours at −x, +x, −y and +y.
    pub near: [isize; 4],
    /// The offset from a slot to its place in the arrays of coefficients.
    pub coefficients: isize,
    /// Its irregular nodes, in the stencil's list.
    pub irregular: Range<u32>,
    /// The offset from a slot to its parent, in a multigrid level's staging array.
    pub parent: isize,
    /// The first cell, in C order.
    pub cell: usize,
}

#[derive(Debug)]
pub(super) struct Layout {
    pub shape: Shape,
    pub order: Order,
    pub lines: Vec<Line>,
    /// The offset to the neighbour at +z.
    pub plane: usize,
    /// Slots in an array.
    pub len: usize,
    /// A slab is a plane in 3D, and a row or a wavefront in 2D. Only adjacent ones are neighbours.
    pub lines_per_slab: usize,
    /// A band is the slabs that a pipeline takes at once.
    pub slabs_per_band: usize,
}

/// Enough cells that the cost of calling a kernel does not show.
const BAND_CELLS: usize = 2048;

impl Layout {
    pub fn new(shape: Shape, order: Order) -> Self {
        let (mut lines, plane) = match order {
            Order::RedBlack => red_black_plane(shape),
            Order::Wavefront => wavefront_plane(shape),
        };
        let (deep, per_plane, [nx, ny, nz]) = (shape.dimensions() == 3, lines.len(), shape.size());
        if deep {
            // A plane of zeros lies below the first plane and above the last.
            let first = std::mem::take(&mut lines);
            lines.reserve_exact(nz * per_plane);
            for k in 0..nz {
                let swap_colours = usize::from(order == Order::RedBlack && k % 2 == 1);
                lines.extend((0..per_plane).map(|n| {
                    let (line, shift) = (&first[n ^ swap_colours], (k + 1) * plane);
                    let slots = line.slots.start + shift..line.slots.end + shift;
                    Line { slots, cell: line.cell + k * nx * ny, ..line.clone() }
                }));
            }
        }
        let lines_per_slab = match order {
            _ if deep => per_plane,
            Order::RedBlack => 2,
            Order::Wavefront => 1,
        };
        let slabs_per_band = (BAND_CELLS * (lines.len() / lines_per_slab)).div_ceil(shape.cells());
        let len = if deep { plane * (nz + 2) } else { plane };
        Self { shape, order, lines, plane, len, lines_per_slab, slabs_per_band }
    }

    pub fn bands(&self) -> usize {
        (self.lines.len() / self.lines_per_slab).div_ceil(self.slabs_per_band)
    }

    pub fn slabs_of(&self, band: usize) -> Range<usize> {
        band * self.slabs_per_band
            ..((band + 1) * self.slabs_per_band).min(self.lines.len() / self.lines_per_slab)
    }

    pub fn lines_of(&self, slabs: Range<usize>) -> &[Line] {
        &self.lines[slabs.start * self.lines_per_slab..slabs.end * self.lines_per_slab]
    }

    /// The whole vectors that hold some slabs, and no cell of any other.
    pub fn slots_of(&self, slabs: Range<usize>) -> Range<usize> {
        let lines = self.lines_of(slabs);
        let ends = lines.iter().take(2).chain(lines.iter().rev().take(2));
        let start = ends.clone().map(|line| line.slots.start).min().unwrap_or(0);
        start / LANES * LANES
            ..ends.map(|line| line.slots.end).max().unwrap_or(0).next_multiple_of(LANES)
    }

    /// The line of the cell at `[x, y, z]`, and its slot.
    #[inline]
    pub fn locate(&self, [i, j, k]: [usize; 3]) -> (usize, usize) {
        let [nx, ny, _] = self.shape.size();
        let (line, along) = match self.order {
            Order::RedBlack => (2 * (k * ny + j) + (i + j + k) % 2, i / 2),
            Order::Wavefront => (k * (nx + ny - 1) + i + j, j - (i + j).saturating_sub(nx - 1)),
        };
        (line, self.lines[line].slots.start + along)
    }

    /// In red-black order: the slots of a row's cells at even x, and at odd x.
    #[inline(always)]
    pub fn halves(&self, row: usize) -> [Range<usize>; 2] {
        let (a, b) = (self.lines[2 * row].slots.clone(), self.lines[2 * row + 1].slots.clone());
        if a.start < b.start { [a, b] } else { [b, a] }
    }

    /// Splits the rows into ranges and calls `work` on each, in parallel if the grid is large.
    pub fn share_rows(&self, cpu: &Cpu, work: &(dyn Fn(Range<usize>) + Sync)) {
        cpu.enter(self.shape.cells(), || {
            let (rows, parts) = (self.shape.rows(), cpu.parts_for(self.shape.cells()));
            cpu.fork(parts, &|part| work(rows * part / parts..rows * (part + 1) / parts));
        });
    }

    /// Copies one row of cells into their slots, moved by `offset`.
    ///
    /// # Safety
    /// Those slots are within the array, and nothing else touches them.
    #[inline(always)]
    pub unsafe fn put_row<T: Real>(
        &self,
        row: usize,
        values: &[T],
        slots: Shared<T>,
        offset: isize,
    ) {
        // SAFETY: the caller guarantees that the row's slots are in bounds and not shared.
        let moved = |range: Range<usize>| unsafe {
            slots.slice_mut(
                range.start.wrapping_add_signed(offset)..range.end.wrapping_add_signed(offset),
            )
        };
        match self.order {
            Order::RedBlack => {
                let [even, odd] = self.halves(row);
                deinterleave(values, moved(even), moved(odd));
            }
            Order::Wavefront => {
                let [_, j, k] = self.shape.position(row * values.len());
                for (i, &value) in values.iter().enumerate() {
                    let slot = self.locate([i, j, k]).1;
                    moved(slot..slot + 1)[0] = value;
                }
            }
        }
    }

    /// Copies an array in C order into its slots.
    pub fn pack<T: Real>(&self, cpu: &Cpu, cells: &[T], slots: &mut [T]) {
        let width = self.shape.size()[0];
        match self.order {
            Order::RedBlack => {
                let slots = Shared::write(&mut slots[..self.len], self.len);
                self.share_rows(cpu, &|rows| {
                    dispatch!(cpu.level, _ => for row in rows {
                        // SAFETY: the length is checked, and this thread alone has this row.
                        unsafe { self.put_row(row, &cells[row * width..][..width], slots, 0) };
                    })
                });
            }
            Order::Wavefront => {
                for line in &self.lines {
                    for (n, slot) in slots[line.slots.clone()].iter_mut().enumerate() {
                        *slot = cells[line.cell + n * (width - 1)];
                    }
                }
            }
        }
    }

    /// Copies slots into an array in C order.
    pub fn unpack<T: Real>(&self, cpu: &Cpu, slots: &[T], cells: &mut [T]) {
        let width = self.shape.size()[0];
        match self.order {
            Order::RedBlack => {
                let rows_per_chunk = 16_384_usize.div_ceil(width);
                cpu.for_chunks(cells, rows_per_chunk * width, |chunk, rows| {
                    dispatch!(cpu.level, _ => for (row, values) in (chunk * rows_per_chunk..).zip(rows.chunks_mut(width)) {
                        let [even, odd] = self.halves(row);
                        interleave(&slots[even], &slots[odd], values);
                    });
                });
            }
            Order::Wavefront => {
                for line in &self.lines {
                    for (n, &slot) in slots[line.slots.clone()].iter().enumerate() {
                        cells[line.cell + n * (width - 1)] = slot;
                    }
                }
            }
        }
    }
}

#[inline(always)]
pub(super) fn deinterleave<A: Real, T: Real>(values: &[A], even: &mut [T], odd: &mut [T]) {
    let (pairs, last) = values.as_chunks::<2>();
    for ((pair, even), odd) in pairs.iter().zip(even.iter_mut()).zip(odd) {
        (*even, *odd) = (T::of(pair[0].wide()), T::of(pair[1].wide()));
    }
    if let [last] = last {
        even[pairs.len()] = T::of(last.wide());
    }
}

#[inline(always)]
pub(super) fn interleave<T: Real>(even: &[T], odd: &[T], values: &mut [T]) {
    let (pairs, last) = values.as_chunks_mut::<2>();
    for ((pair, &even), &odd) in pairs.iter_mut().zip(even).zip(odd) {
        *pair = [even, odd];
    }
    if let [last] = last {
        *last = even[pairs.len()];
    }
}

/// The lines of one plane and the slots that it takes. A row is stored as its even cells, a
/// vector of zeros that stands beyond both of its ends, and its odd cells.
fn red_black_plane(shape: Shape) -> (Vec<Line>, usize) {
    let [nx, ny, _] = shape.size();
    let half = nx.div_ceil(2).next_multiple_of(LANES);
    let (across, pitch) = (half + LANES, 2 * half + LANES);
    let line = |j: usize, odd: usize| {
        let start = (j + 1) * pitch + odd * across;
        let left = if odd == 0 { across as isize - 1 } else { -(across as isize) };
        let near = [left, left + 1, -(pitch as isize), pitch as isize];
        Line {
            slots: start..start + (nx + 1 - odd) / 2,
            near,
            cell: j * nx + odd,
            ..Line::default()
        }
    };
    // In 3D, the row of zeros before the next plane is also the one after this.
    let rows = if shape.dimensions() == 3 { ny + 1 } else { ny + 2 };
    ((0..ny).flat_map(|j| [line(j, j % 2), line(j, 1 - j % 2)]).collect(), rows * pitch)
}

/// The wavefront lines of one plane and the slots that it takes. Each is stored by ascending y, in
/// the lane y mod `LANES`, with a zero on either side.
fn wavefront_plane(shape: Shape) -> (Vec<Line>, usize) {
    let [nx, ny, _] = shape.size();
    let (mut lines, mut origins, mut end) = (Vec::<Line>::new(), Vec::new(), 2 * LANES);
    for d in 0..nx + ny - 1 {
        let (low, high) = (d.saturating_sub(nx - 1), d.min(ny - 1));
        let mut start = end.next_multiple_of(LANES) + low % LANES;
        if start == end {
            start += LANES;
        }
        end = start + high - low + 1;
        origins.push(start as isize - low as isize);
        lines.push(Line { slots: start..end, cell: low * nx + d - low, ..Line::default() });
    }
    for (d, line) in lines.iter_mut().enumerate() {
        // The first and the last wavefront are single cells, with zeros a vector away.
        let before = if d == 0 { -(LANES as isize) } else { origins[d - 1] - origins[d] };
        let after = origins.get(d + 1).map_or(LANES as isize, |next| next - origins[d]);
        line.near = [before, after, before - 1, after + 1];
    }
    (lines, end.next_multiple_of(LANES) + 3 * LANES)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// These are the invariants on which the unchecked loads rest.
    #[test]
    fn neighbours_are_cells_or_zeros_and_all_lanes_stay_in_bounds() {
        let sides = [1, 2, 3, 15, 16, 17, 32, 33, 50];
        let flat = sides.iter().flat_map(|&nx| sides.map(|ny| vec![nx, ny]));
        for extents in flat.flat_map(|e| [[&e[..], &[1]].concat(), [&e[..], &[3]].concat(), e]) {
            for order in [Order::RedBlack, Order::Wavefront] {
                check(&Layout::new(Shape::new(&extents).unwrap(), order));
            }
        }
    }

    fn check(layout: &Layout) {
        let (shape, mut slots) = (layout.shape, vec![0.0; layout.len]);
        let numbers: Vec<f64> = (1..=shape.cells()).map(|n| n as f64).collect();
        layout.pack(&Cpu::new(), &numbers, &mut slots);
        let offsets = |line: &Line| {
            let z = [-(layout.plane as isize), layout.plane as isize];
            [&line.near[..], &z[..2 * (shape.dimensions() - 2)]].concat()
        };
        for at in shape.positions() {
            let (line, slot) = layout.locate(at);
            assert_eq!(slots[slot], numbers[shape.index(at)]);
            for (face, offset) in offsets(&layout.lines[line]).into_iter().enumerate() {
                let mut beyond = at;
                beyond[face / 2] = (at[face / 2] + 2 * (face % 2)).wrapping_sub(1);
                let inside = beyond[face / 2] < shape.size()[face / 2];
                let expected = if inside { numbers[shape.index(beyond)] } else { 0.0 };
                assert_eq!(
                    slots[slot.strict_add_signed(offset)],
                    expected,
                    "{shape} {at:?} face {face}"
                );
            }
        }
        let mut taken = std::collections::HashSet::new();
        for line in layout.lines.iter().filter(|line| !line.slots.is_empty()) {
            for vector in line.slots.start / LANES..line.slots.end.div_ceil(LANES) {
                assert!(taken.insert(vector), "{shape}: two lines share a vector");
                assert!(
                    offsets(line)
                        .iter()
                        .all(|&o| (vector * LANES).strict_add_signed(o) + LANES <= layout.len)
                );
            }
        }
    }
}
