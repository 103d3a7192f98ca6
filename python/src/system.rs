//! The matrix A.

use eddylab::embedding::{Sides, sides_text};
use eddylab_solvers::Error;
use eddylab_solvers::grid::{Cell, Domain, Shape};
use eddylab_solvers::poisson::Operator;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use sprs::CsMat;

use crate::fault::raised;

#[pyclass(frozen, module = "eddylab._native")]
pub struct System(pub Operator);

/// A CSR matrix: the row starts, the column indices and the values.
type Rows<'py> =
    (Bound<'py, PyArray1<usize>>, Bound<'py, PyArray1<usize>>, Bound<'py, PyArray1<f64>>);

/// The arguments of [`System::grid`].
type Grid<'py> =
    (Vec<usize>, Bound<'py, PyArray1<u8>>, String, Vec<f64>, Vec<Bound<'py, PyArray1<f64>>>);

#[pymethods]
impl System {
    /// Extents, spacings and weights are x first. A single array holds per-cell weights.
    #[staticmethod]
    fn grid(
        py: Python<'_>,
        extents: Vec<usize>,
        mask: Option<PyReadonlyArray1<'_, u8>>,
        sides: Option<&str>,
        spacing: Vec<f64>,
        weights: Vec<PyReadonlyArray1<'_, f64>>,
    ) -> PyResult<Self> {
        let mut domain = Domain::closed(Shape::new(&extents).map_err(raised)?)
            .with_spacing(&spacing)
            .map_err(raised)?;
        if let Some(sides) = sides {
            let sides = sides
                .parse::<Sides>()
                .map_err(raised)?
                .resolve(extents.len())
                .map_err(PyValueError::new_err)?;
            domain = domain.with_sides(&sides[..extents.len()]).map_err(raised)?;
        }
        if let Some(mask) = mask {
            let cell = |&kind: &u8| match kind {
                0 => Cell::Fluid,
                1 => Cell::Solid,
                _ => Cell::Air,
            };
            domain =
                domain.with_cells(mask.as_slice()?.iter().map(cell).collect()).map_err(raised)?;
        }
        if let [in_cells] = &weights[..] {
            domain = domain.with_cell_weights(in_cells.as_slice()?).map_err(raised)?;
        } else if !weights.is_empty() {
            let weights =
                weights.iter().map(|own| Ok(own.as_slice()?.to_vec())).collect::<PyResult<_>>()?;
            domain = domain.with_weights(weights).map_err(raised)?;
        }
        Ok(Self(py.detach(|| Operator::grid(domain))))
    }

    #[staticmethod]
    fn matrix(
        py: Python<'_>,
        starts: PyReadonlyArray1<'_, usize>,
        columns: PyReadonlyArray1<'_, usize>,
        values: PyReadonlyArray1<'_, f64>,
    ) -> PyResult<Self> {
        let (starts, columns, values) = (
            starts.as_slice()?.to_vec(),
            columns.as_slice()?.to_vec(),
            values.as_slice()?.to_vec(),
        );
        let side = starts.len().saturating_sub(1);
        let matrix = CsMat::try_new((side, side), starts, columns, values);
        let matrix = matrix
            .map_err(|cause| raised(Error::value("the matrix", cause.3, "in sorted CSR form")))?;
        py.detach(|| Operator::matrix(matrix)).map(Self).map_err(raised)
    }

    /// `None` for a matrix.
    fn parts<'py>(&self, py: Python<'py>) -> Option<Grid<'py>> {
        let domain = self.0.domain()?;
        let mask = Vec::from_iter((0..domain.shape().cells()).map(|cell| domain.cell(cell) as u8));
        let weights =
            (0..3).filter_map(|axis| domain.weights(axis)).map(|own| PyArray1::from_slice(py, own));
        Some((
            domain.shape().extents().to_vec(),
            mask.into_pyarray(py),
            sides_text(domain),
            domain.spacing().to_vec(),
            weights.collect(),
        ))
    }

    fn rows<'py>(&self, py: Python<'py>) -> Rows<'py> {
        let (starts, columns, values) = py.detach(|| self.0.assemble().into_raw_storage());
        (starts.into_pyarray(py), columns.into_pyarray(py), values.into_pyarray(py))
    }
}
