//! Dense arrays, from `.npy` or Matrix Market files.

use std::path::Path;

use eddylab_solvers::Real;

use super::{Input, matrix_market, npy, output};
use crate::failure::{Failure, Result};

/// Finite values in C order.
#[derive(Debug, Clone)]
pub struct Array {
    /// As NumPy gives it, so x is last.
    pub shape: Vec<usize>,
    pub values: Vec<f64>,
}

impl Array {
    /// Reads a file by its contents, whatever its extension.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let mut input = Input::open(path)?;
            let array = if input.starts_with(b"\x93NUMPY") {
                npy::read(input)?
            } else if input.starts_with(b"PK\x03\x04") {
                return Err("it is an .npz or zip archive: save the array with numpy.save".into());
            } else {
                matrix_market::read_array(input)?
            };
            match array.values.iter().position(|value| !value.is_finite()) {
                Some(n) => Err(format!("{}, but must be finite", array.describe(n))),
                None => Ok(array),
            }
        };
        read().map_err(|cause: String| Failure::file(path, cause))
    }

    /// Writes `.npy`, or one Matrix Market column if the name ends in `.mtx`.
    pub fn write<T: Real>(path: &Path, shape: &[usize], values: &[T]) -> Result<()> {
        let is_text = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("mtx"));
        output::write(path, |out| match is_text {
            true => matrix_market::write_column(out, values),
            false => npy::write(out, shape, values),
        })
    }

    /// Says what value `n` is, and where NumPy finds it.
    pub fn describe(&self, n: usize) -> String {
        let along =
            |axis: usize| n / self.shape[axis + 1..].iter().product::<usize>() % self.shape[axis];
        let index: Vec<usize> = (0..self.shape.len()).map(along).collect();
        format!("the value at index {index:?} is {}", self.values[n])
    }
}
