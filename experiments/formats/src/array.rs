//! Dense arrays, from `.npy` or Matrix Market files.

use std::path::Path;

use eddylab_solvers::Real;

use super::output::Folder;
use super::{Input, matrix_market, npy, output};
use crate::failure::{Failure, Result};
use crate::memory;

/// Finite values in C order.
#[derive(Debug, Clone)]
pub struct Array {
    /// In NumPy's order, so x is last.
    pub shape: Vec<usize>,
    pub values: Vec<f64>,
}

/// A file whose header has been read, so that its shape can be checked before its values take
/// any memory.
pub struct ArrayFile<'a> {
    path: &'a Path,
    pub shape: Vec<usize>,
    rest: Rest,
}

enum Rest {
    Npy(Box<npy::Reader>),
    Text(matrix_market::Reader),
}

impl<'a> ArrayFile<'a> {
    /// Tells the format by the file's contents, whatever its extension.
    pub fn open(path: &'a Path) -> Result<Self> {
        let open = || {
            let mut input = Input::open(path)?;
            if input.starts_with(b"\x93NUMPY") {
                npy::open(input).map(|(shape, file)| (shape, Rest::Npy(Box::new(file))))
            } else if input.starts_with(b"PK\x03\x04") {
                Err("it is an .npz or zip archive: save the array with numpy.save".into())
            } else {
                matrix_market::open_array(input).map(|(shape, file)| (shape, Rest::Text(file)))
            }
        };
        let (shape, rest) = open().map_err(|cause: String| Failure::file(path, cause))?;
        Ok(Self { path, shape, rest })
    }

    /// The number of values.
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn read(self) -> Result<Array> {
        let (count, Self { path, shape, rest }) = (self.count(), self);
        let values = memory::require(count as u64, 8, "values").and_then(|()| match rest {
            Rest::Npy(file) => npy::read(*file, &shape),
            Rest::Text(file) => matrix_market::read_array(file),
        });
        let array = Array { shape, values: values.map_err(|cause| Failure::file(path, cause))? };
        match array.values.iter().position(|value| !value.is_finite()) {
            Some(n) => {
                Err(Failure::file(path, format!("{}, but must be finite", array.describe(n))))
            }
            None => Ok(array),
        }
    }

    /// Like [`read`](Self::read), but fails unless it has `shape`, that of the right-hand side.
    pub fn read_as(self, shape: &[usize]) -> Result<Array> {
        if self.shape != shape {
            let cause = format!(
                "its shape is {:?}, but that of the right-hand side is {shape:?}",
                self.shape
            );
            return Err(Failure::file(self.path, cause));
        }
        self.read()
    }
}

impl Array {
    /// Writes `.npy`, or one Matrix Market column if the name ends in `.mtx`.
    pub fn write<T: Real>(path: &Path, shape: &[usize], values: &[T]) -> Result<()> {
        let is_text = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("mtx"));
        output::write(path, &mut |out| match is_text {
            true => matrix_market::write_column(out, values),
            false => npy::write(out, shape, values),
        })
    }

    /// Writes `.npy` in a folder.
    pub fn write_in<T: Real>(
        folder: &Folder,
        name: &str,
        shape: &[usize],
        values: &[T],
    ) -> Result<()> {
        folder.fill(name, &mut |out| npy::write(out, shape, values))
    }

    /// Value `n` and its NumPy index, for an error message.
    pub fn describe(&self, n: usize) -> String {
        let along =
            |axis: usize| n / self.shape[axis + 1..].iter().product::<usize>() % self.shape[axis];
        let index: Vec<usize> = (0..self.shape.len()).map(along).collect();
        format!("the value at index {index:?} is {}", self.values[n])
    }
}
