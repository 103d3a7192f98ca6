//! A linear system in files: the operator from a mask, weights or a matrix, and its export.

use std::path::{Path, PathBuf};

use eddylab_solvers::Real;
use eddylab_solvers::grid::{Cell, Domain, Shape};
use eddylab_solvers::poisson::Operator;

use super::output::Folder;
use super::{Array, ArrayFile, matrix_market};
use crate::failure::{Failure, Result};

/// The grid of a right-hand side.
pub fn shape(path: &Path, rhs: &[usize]) -> Result<Shape> {
    if !(2..=3).contains(&rhs.len()) {
        let cause =
            format!("its shape is {rhs:?}, but a grid is 2D or 3D, and a vector needs --matrix");
        return Err(Failure::file(path, cause));
    }
    let extents: Vec<usize> = rhs.iter().rev().copied().collect();
    Shape::new(&extents).map_err(|cause| Failure::file(path, cause))
}

/// The shape of an array over a grid, as NumPy gives it.
pub(super) fn array_shape(shape: Shape) -> Vec<usize> {
    shape.extents().iter().rev().copied().collect()
}

pub fn with_mask(domain: Domain, path: &Path) -> Result<Domain> {
    let mask = ArrayFile::open(path)?.read_as(&array_shape(domain.shape()))?;
    with_mask_of(domain, path, &mask)
}

/// [`with_mask`] for a mask of the right shape that has already been read from `path`.
pub(super) fn with_mask_of(domain: Domain, path: &Path, mask: &Array) -> Result<Domain> {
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

/// Takes one array for the faces across each axis, told apart by their shapes, or one array of
/// weights at the cell centres.
pub fn with_weights(domain: Domain, paths: &[PathBuf]) -> Result<Domain> {
    let shape = domain.shape();
    let faces: Vec<_> =
        (0..shape.dimensions()).map(|axis| array_shape(shape.faces(axis))).collect();
    let mut weights = vec![Vec::new(); faces.len()];
    let expected = format!(
        "one array for each axis, of the shapes {faces:?}, or one of {:?}",
        array_shape(shape)
    );
    for path in paths {
        let array = ArrayFile::open(path)?;
        match faces.iter().position(|faces| *faces == array.shape) {
            Some(axis) if weights[axis].is_empty() => weights[axis] = array.read()?.values,
            None if paths.len() == 1 && array.shape == array_shape(shape) => {
                let weighted = domain.with_cell_weights(&array.read()?.values);
                return weighted.map_err(|cause| Failure::file(path, cause));
            }
            _ => {
                return Err(Failure::file(
                    path,
                    format!("its shape is {:?}, but --weights takes {expected}", array.shape),
                ));
            }
        }
    }
    if weights.iter().any(Vec::is_empty) {
        return Err(Failure::flag("--weights", format!("an axis is missing: it takes {expected}")));
    }
    let names = Vec::from_iter(paths.iter().map(|path| path.display().to_string())).join(", ");
    domain.with_weights(weights).map_err(|cause| Failure::flag(&names, cause))
}

/// Reads the operator from a Matrix Market file, for a right-hand side of `unknowns` values. `room`
/// is the result of the memory check, which is reported only if the sizes agree.
pub fn read_operator(path: &Path, unknowns: usize, room: Result<()>) -> Result<Operator> {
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

/// The files that [`export`] may write.
pub fn export_names(has_mask: bool) -> Vec<String> {
    ["matrix.mtx", "rhs.npy"]
        .into_iter()
        .chain(has_mask.then_some("mask.npy"))
        .map(str::to_owned)
        .collect()
}

/// Writes `matrix.mtx` and `rhs.npy`, and `mask.npy` for a grid with obstacles or air.
pub fn export<T: Real>(folder: &Folder, operator: &Operator, rhs: &[T]) -> Result<()> {
    folder.fill("matrix.mtx", &mut |out| matrix_market::write_matrix(out, &operator.assemble()))?;
    let shape = operator.domain().map_or(vec![rhs.len()], |domain| array_shape(domain.shape()));
    if let Some(cells) = operator.domain().and_then(Domain::cells) {
        let mask: Vec<f32> = cells.iter().map(|&cell| f32::from(cell as u8)).collect();
        Array::write_in(folder, "mask.npy", &shape, &mask)?;
    }
    Array::write_in(folder, "rhs.npy", &shape, rhs)
}
