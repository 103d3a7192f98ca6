//! The parts of a linear system, from arrays and matrices.

use std::path::Path;

use eddylab_solvers::grid::{Cell, Domain, Shape};
use eddylab_solvers::poisson::Operator;

use super::{Array, matrix_market};
use crate::failure::{Failure, Result};

/// The grid of a right-hand side.
pub(super) fn shape(path: &Path, rhs: &[usize]) -> Result<Shape> {
    if !(2..=3).contains(&rhs.len()) {
        let cause =
            format!("its shape is {rhs:?}, but a grid is 2D or 3D, and a vector needs --matrix");
        return Err(Failure::file(path, cause));
    }
    let extents: Vec<usize> = rhs.iter().rev().copied().collect();
    Shape::new(&extents).map_err(|cause| Failure::file(path, cause))
}

/// The shape of an array over a grid, as NumPy gives it.
pub fn array_shape(shape: Shape) -> Vec<usize> {
    shape.extents().iter().rev().copied().collect()
}

/// `mask` has the grid's shape, and was read from `path`.
pub(super) fn with_mask(domain: Domain, path: &Path, mask: &Array) -> Result<Domain> {
    let cell = |(n, &value): (usize, &f64)| match value {
        0.0 => Ok(Cell::Fluid),
        1.0 => Ok(Cell::Solid),
        2.0 => Ok(Cell::Air),
        _ => Err(Failure::file(
            path,
            format!("{}, but must be 0 (fluid), 1 (solid) or 2 (air)", mask.describe(n)),
        )),
    };
    Ok(domain.with_cells(mask.values.iter().enumerate().map(cell).collect::<Result<_>>()?)?)
}

/// Reads the operator from a Matrix Market file, for a right-hand side of `unknowns` values. `room`
/// is the result of the memory check, which is reported only if the sizes agree.
pub(super) fn read_operator(path: &Path, unknowns: usize, room: Result<()>) -> Result<Operator> {
    let matrix = matrix_market::read_matrix(path, |[rows, columns]| match rows {
        _ if rows != columns => {
            Err(format!("the matrix is {rows} by {columns}, but must be square"))
        }
        _ if rows != unknowns => Err(format!(
            "the matrix has {rows} rows, but the right-hand side has {unknowns} values"
        )),
        _ => room.map_err(|cause| cause.to_string()),
    })?;
    Operator::matrix(matrix).map_err(|cause| Failure::file(path, cause))
}
