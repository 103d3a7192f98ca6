//! What a stencil is built from.

use crate::Real;
use crate::grid::{Cell, Domain, Shape};

/// An operator on a grid. Its *nodes* are the cells in C order, then any extra unknowns.
pub(crate) trait Source: Sync {
    fn shape(&self) -> Shape;

    /// The coupling along each axis, if it is the same between all adjacent cells that have
    /// unknowns.
    fn uniform(&self) -> Option<[f64; 3]>;

    /// Writes the diagonal of a row of cells. `scratch` is as long as a row.
    fn diagonal<T: Real>(&self, row: usize, out: &mut [T], scratch: &mut [T]);

    /// Whether a row is known to have the diagonal and the links of the row before it.
    fn repeats(&self, row: usize) -> bool;

    /// Writes the coupling of each cell in a row to the next cell along `axis`.
    fn links<T: Real>(&self, row: usize, axis: usize, out: &mut [T]);

    /// The cell in which each extra node lies.
    fn extra_cells(&self) -> &[u32];
}

/// Whether the `width` values from `first` on have the bits of those before them.
pub(crate) fn repeats_row<T: Real>(values: &[T], first: usize, width: usize) -> bool {
    let (before, own) = values[first - width..first + width].split_at(width);
    bytemuck::cast_slice::<T, u8>(before) == bytemuck::cast_slice::<T, u8>(own)
}

/// Nodes that the vector code leaves to sparse rows: those with a link that is not to an
/// adjacent cell.
#[derive(Debug, Default)]
pub(crate) struct Irregular {
    /// `(node, diagonal)`, by ascending node.
    pub nodes: Vec<(u32, f64)>,
    /// All of their links, as `(node, neighbour, coupling)`, by ascending node.
    pub links: Vec<(u32, u32, f64)>,
}

impl Source for Domain {
    fn shape(&self) -> Shape {
        self.shape()
    }

    fn uniform(&self) -> Option<[f64; 3]> {
        (!self.is_weighted()).then(|| self.couplings())
    }

    #[inline(always)]
    fn diagonal<T: Real>(&self, row: usize, out: &mut [T], scratch: &mut [T]) {
        self.sum_conductances(row, |beyond| beyond != Cell::Solid, out, scratch);
    }

    /// True if the two rows, and the rows on each side of them, hold the same cells and weights.
    fn repeats(&self, row: usize) -> bool {
        let [nx, ny, nz] = self.shape().size();
        let (j, k) = (row % ny, row / ny);
        let around =
            [(j.wrapping_sub(1), k), (j, k), (j + 1, k), (j, (k + 1) % nz), (j, (k + nz - 1) % nz)];
        let is_as_before = |cells: &[Cell], (j, k): (usize, usize)| {
            let (before, own) = cells[(k * ny + j - 1) * nx..][..2 * nx].split_at(nx);
            before.iter().zip(own).fold(true, |same, (a, b)| same & (a == b))
        };
        let has_same_weights = |axis: usize| {
            let Some(weights) = self.weights(axis) else { return true };
            let faces = self.shape().faces(axis);
            let rows: &[_] = match axis {
                0 => &[(j, k)],
                1 => &[(j, k), (j + 1, k)],
                // A periodic side uses the first face.
                _ => &[(j, k), (j, k + 1), (j, if k + 1 == nz { 0 } else { k })],
            };
            rows.iter().all(|&(j, k)| repeats_row(weights, faces.index([0, j, k]), faces.size()[0]))
        };
        (2..ny.saturating_sub(1)).contains(&j)
            && (0..self.shape().dimensions()).all(has_same_weights)
            && self.cells().is_none_or(|cells| {
                around[..2 * self.shape().dimensions() - 1]
                    .iter()
                    .all(|&at| is_as_before(cells, at))
            })
    }

    #[inline(always)]
    fn links<T: Real>(&self, row: usize, axis: usize, out: &mut [T]) {
        self.upper_links(row, axis, out);
    }

    fn extra_cells(&self) -> &[u32] {
        &[]
    }
}

impl Irregular {
    /// The cells that are linked across a periodic side.
    pub fn periodic(domain: &Domain) -> Self {
        let mut cells = Vec::new();
        domain.for_periodic_links(|a, b, _, _| cells.extend([a as u32, b as u32]));
        cells.sort_unstable();
        cells.dedup();
        Self::of_cells(domain, cells)
    }

    /// The rows of the given fluid cells, which must be ascending.
    pub fn of_cells(domain: &Domain, cells: Vec<u32>) -> Self {
        let (mut rows, width) = (Self::default(), domain.shape().size()[0] as u32);
        let mut runs = Vec::new();
        for cells in cells.chunk_by(|a, b| a / width == b / width) {
            runs.clear();
            domain.for_face_runs((cells[0] / width) as usize, |run| runs.push(run));
            for &cell in cells {
                let (mut diagonal, mut coupling) = (0.0, [0.0_f64]);
                for face in runs.iter().filter_map(|run| run.clip(cell as usize..cell as usize + 1))
                {
                    domain.conductances(face, |beyond| beyond != Cell::Solid, &mut coupling);
                    diagonal += coupling[0];
                    let beyond =
                        face.neighbour.filter(|&beyond| domain.cell(beyond) == Cell::Fluid);
                    rows.links.extend(beyond.map(|beyond| (cell, beyond as u32, coupling[0])));
                }
                rows.nodes.push((cell, diagonal));
            }
        }
        rows
    }
}
