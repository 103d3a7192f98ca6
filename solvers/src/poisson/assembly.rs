//! The operator of a domain as a sparse matrix, cell by cell from its definition. It is the
//! independent check of the matrix-free code, so it uses none of that code's helpers.

use sprs::{CsMat, TriMat};

use crate::grid::{Cell, Domain, Side};

pub(super) fn assemble(domain: &Domain) -> CsMat<f64> {
    let shape = domain.shape();
    let mut entries = TriMat::new((shape.cells(), shape.cells()));
    for (row, at) in
        shape.positions().enumerate().filter(|(row, _)| domain.cell(*row) == Cell::Fluid)
    {
        for (axis, &count) in shape.extents().iter().enumerate() {
            for upper in [0, 1] {
                let (mut beyond, mut face) = (at, at);
                beyond[axis] = (at[axis] + count + 2 * upper - 1) % count;
                face[axis] += upper;
                let column = shape.index(beyond);
                let outside = face[axis] == 0 || face[axis] == count;
                let kind = match domain.sides()[axis][upper] {
                    Side::Closed if outside => Cell::Solid,
                    Side::Open if outside => Cell::Air,
                    _ => domain.cell(column),
                };
                if domain.is_periodic(axis) {
                    face[axis] %= count;
                }
                let weight = domain.weights(axis).map_or(1.0, |w| w[shape.faces(axis).index(face)]);
                let conductance = weight / domain.spacing()[axis].powi(2);
                let is_itself = kind == Cell::Fluid && column == row;
                if kind != Cell::Solid && conductance > 0.0 && !is_itself {
                    entries.add_triplet(row, row, conductance);
                    if kind == Cell::Fluid {
                        entries.add_triplet(row, column, -conductance);
                    }
                }
            }
        }
    }
    entries.to_csr()
}
