//! The faces of a domain, in runs that loops can take as slices.

use std::ops::Range;

use super::{Cell, Domain, Side};
use crate::Real;

/// The same face of some consecutive cells in one row. Closed sides give no runs.
#[derive(Debug, Clone, Copy)]
pub(crate) struct FaceRun {
    /// The first cell.
    pub cell: usize,
    pub len: usize,
    pub axis: usize,
    pub upper: bool,
    /// The cell beyond the first face, or `None` beyond an open side.
    pub neighbour: Option<usize>,
    /// The faces cross a periodic side.
    pub wraps: bool,
    /// The first face, in the array of faces across `axis`.
    pub face: usize,
}

impl FaceRun {
    /// The part of the run that belongs to `cells`.
    #[inline(always)]
    pub fn clip(self, cells: Range<usize>) -> Option<Self> {
        let (cell, end) = (self.cell.max(cells.start), cells.end.min(self.cell + self.len));
        let skipped = cell - self.cell;
        let neighbour = self.neighbour.map(|neighbour| neighbour + skipped);
        (cell < end).then(|| Self {
            cell,
            len: end - cell,
            neighbour,
            face: self.face + skipped,
            ..self
        })
    }
}

impl Domain {
    /// Calls `visit` with every face of the cells in one row, axis by axis, lower before upper.
    #[inline(always)]
    pub(crate) fn for_face_runs(&self, row: usize, mut visit: impl FnMut(FaceRun)) {
        let (shape, mut runs, mut count) = (self.shape(), [None; 8], 0);
        let (size, first) = (shape.size(), shape.position(row * shape.size()[0]));
        let mut add = |from: usize, len: usize, axis: usize, upper: bool| {
            let at = [from, first[1], first[2]];
            let outside = at[axis] == if upper { size[axis] - 1 } else { 0 };
            let side = self.sides()[axis][usize::from(upper)];
            if len == 0
                || outside && (side == Side::Closed || side == Side::Periodic && size[axis] == 1)
            {
                return;
            }
            let wraps = outside && side == Side::Periodic;
            let (mut beyond, mut face) = (at, at);
            beyond[axis] = match (upper, outside) {
                (true, false) => at[axis] + 1,
                (false, false) => at[axis] - 1,
                (true, true) => 0,
                (false, true) => size[axis] - 1,
            };
            // Both ends of a periodic axis use its first face.
            face[axis] = if wraps { 0 } else { at[axis] + usize::from(upper) };
            let neighbour = (wraps || !outside).then(|| shape.index(beyond));
            let (cell, face) = (shape.index(at), shape.faces(axis).index(face));
            runs[count] = Some(FaceRun { cell, len, axis, upper, neighbour, wraps, face });
            count += 1;
        };
        add(0, 1, 0, false);
        add(1, size[0] - 1, 0, false);
        add(0, size[0] - 1, 0, true);
        add(size[0] - 1, 1, 0, true);
        for axis in 1..shape.dimensions() {
            add(0, size[0], axis, false);
            add(0, size[0], axis, true);
        }
        // One call site, so that `visit` is inlined once and takes the caller's instruction set.
        for run in runs.into_iter().flatten() {
            visit(run);
        }
    }

    /// Writes w / h² for each face of a run between a fluid cell and a cell that `counts` accepts,
    /// and 0 for the other faces. The outside of an open side counts as air.
    #[inline(always)]
    pub(crate) fn conductances<W: Real>(
        &self,
        run: FaceRun,
        counts: impl Fn(Cell) -> bool,
        out: &mut [W],
    ) {
        let (out, h) = (&mut out[..run.len], self.spacing()[run.axis]);
        let coupling = if run.neighbour.is_some() || counts(Cell::Air) {
            W::of(1.0 / (h * h))
        } else {
            W::zero()
        };
        match (self.cells(), run.neighbour) {
            (None, Some(_)) if !counts(Cell::Fluid) => out.fill(W::zero()),
            (None, _) => out.fill(coupling),
            (Some(cells), None) => {
                for (out, &cell) in out.iter_mut().zip(&cells[run.cell..]) {
                    *out = if cell == Cell::Fluid { coupling } else { W::zero() };
                }
            }
            (Some(cells), Some(neighbour)) => {
                for ((out, &cell), &beyond) in
                    out.iter_mut().zip(&cells[run.cell..]).zip(&cells[neighbour..])
                {
                    *out =
                        if (cell == Cell::Fluid) & counts(beyond) { coupling } else { W::zero() };
                }
            }
        }
        if let Some(weights) = self.weights(run.axis) {
            out.iter_mut()
                .zip(&weights[run.face..])
                .for_each(|(out, &weight)| *out *= W::of(weight));
        }
    }

    /// Writes, for each cell of a row, the sum of its [`conductances`](Self::conductances).
    /// `scratch` is as long as a row.
    #[inline(always)]
    pub(crate) fn sum_conductances<W: Real>(
        &self,
        row: usize,
        counts: impl Fn(Cell) -> bool + Copy,
        out: &mut [W],
        scratch: &mut [W],
    ) {
        let first = row * out.len();
        out.fill(W::zero());
        self.for_face_runs(
            row,
            #[inline(always)]
            |run| {
                self.conductances(run, counts, scratch);
                out[run.cell - first..]
                    .iter_mut()
                    .zip(&scratch[..run.len])
                    .for_each(|(out, &w)| *out += w);
            },
        );
    }

    /// Calls `visit(cell, the fluid cell beyond, w / h²)` for each open face of each fluid cell.
    /// A face to the air has no cell beyond.
    pub(crate) fn for_conductances(&self, visit: &mut dyn FnMut(usize, Option<usize>, f64)) {
        let mut weights = vec![0.0_f64; self.shape().size()[0]];
        for row in 0..self.shape().rows() {
            self.for_face_runs(row, |run| {
                self.conductances(run, |beyond| beyond != Cell::Solid, &mut weights);
                for (n, &weight) in weights[..run.len].iter().enumerate().filter(|own| *own.1 > 0.0)
                {
                    let beyond = run.neighbour.map(|first| first + n);
                    visit(
                        run.cell + n,
                        beyond.filter(|&cell| self.cell(cell) == Cell::Fluid),
                        weight,
                    );
                }
            });
        }
    }

    /// Calls `visit(lower cell, upper cell, axis, w / h²)` for each open face between two fluid
    /// cells that crosses a periodic side. Its lower cell is the last along the axis.
    pub(crate) fn for_periodic_links(&self, mut visit: impl FnMut(usize, usize, usize, f64)) {
        let shape = self.shape();
        if !(0..shape.dimensions()).any(|axis| self.is_periodic(axis)) {
            return;
        }
        let mut weights = vec![0.0_f64; shape.size()[0]];
        for row in 0..shape.rows() {
            self.for_face_runs(row, |run| {
                if let (true, Some(neighbour)) = (run.wraps && run.upper, run.neighbour) {
                    self.conductances(run, |beyond| beyond == Cell::Fluid, &mut weights);
                    for (n, &weight) in
                        weights[..run.len].iter().enumerate().filter(|(_, w)| **w > 0.0)
                    {
                        visit(run.cell + n, neighbour + n, run.axis, weight);
                    }
                }
            });
        }
    }

    /// Writes, for each cell of a row, w / h² towards the next fluid cell along `axis`, not
    /// counting periodic sides.
    #[inline(always)]
    pub(crate) fn upper_links<W: Real>(&self, row: usize, axis: usize, out: &mut [W]) {
        out.fill(W::zero());
        self.for_face_runs(
            row,
            #[inline(always)]
            |run| {
                if run.axis == axis && run.upper && !run.wraps && run.neighbour.is_some() {
                    self.conductances(run, |beyond| beyond == Cell::Fluid, out);
                }
            },
        );
    }
}
