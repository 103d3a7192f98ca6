//! What a stencil is built from.

use fearless_simd::dispatch;

use crate::grid::{Cell, Domain, Shape};

/// An operator on a grid. Its *nodes* are the cells in C order, then any extra unknowns.
pub(crate) trait Source: Sync {
    fn shape(&self) -> Shape;

    /// The coupling along each axis, if it is the same between all adjacent cells that have
    /// unknowns.
    fn uniform(&self) -> Option<[f64; 3]>;

    /// Writes the diagonal of a row of cells. `scratch` is as long as a row.
    fn diagonal(&self, row: usize, out: &mut [f64], scratch: &mut [f64]);

    /// Writes the coupling of each cell in a row to the next cell along `axis`.
    fn links(&self, row: usize, axis: usize, out: &mut [f64]);

    /// The cell in which each extra node lies.
    fn extra_cells(&self) -> &[u32];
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

    fn diagonal(&self, row: usize, out: &mut [f64], scratch: &mut [f64]) {
        dispatch!(fearless_simd::Level::new(), _ => {
            self.sum_conductances(row, |beyond| beyond != Cell::Solid, out, scratch);
        });
    }

    fn links(&self, row: usize, axis: usize, out: &mut [f64]) {
        dispatch!(fearless_simd::Level::new(), _ => self.upper_links(row, axis, out));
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

    /// Some ascending fluid cells.
    pub fn of_cells(domain: &Domain, cells: Vec<u32>) -> Self {
        let (mut rows, width) = (Self::default(), domain.shape().size()[0] as u32);
        let mut runs = Vec::new();
        for cells in cells.chunk_by(|a, b| a / width == b / width) {
            runs.clear();
            domain.for_face_runs((cells[0] / width) as usize, |run| runs.push(run));
            for &cell in cells {
                let (mut diagonal, mut coupling) = (0.0, [0.0]);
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
