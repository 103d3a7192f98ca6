//! Particles to a grid, and back.

use std::array::from_fn;

use eddylab_solvers::mpm::{Grid, Particles, Transfer};
use eddylab_solvers::{Cpu, Error};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::REGISTRY;
use crate::fault::{PendingError, raised};
use crate::running::in_order;

/// The most nodes whose values are returned.
const MOST_NODES: usize = 1 << 27;

/// Rows of position, velocity and mass; the grid's origin, size and counts; and the transfer's name
/// and threads.
type Request<'py> = (PyReadonlyArray1<'py, f64>, (Vec<f64>, Vec<f64>, Vec<usize>), String, usize);

struct Cloud<const D: usize> {
    grid: Grid<D>,
    particles: Particles<f64, D>,
    transfer: Transfer<f64, D>,
}

impl<const D: usize> Cloud<D> {
    fn new((rows, (origin, size, counts), name, threads): &Request) -> PyResult<Self> {
        if [origin.len(), size.len(), counts.len()] != [D; 3] {
            return Err(raised(Error::value(
                "the grid",
                "of mixed dimensions",
                "2D or 3D throughout",
            )));
        }
        let grid = Grid::new(from_fn(|a| origin[a]), from_fn(|a| size[a]), from_fn(|a| counts[a]))
            .map_err(raised)?;
        let mut particles = Particles::default();
        for (number, row) in rows.as_slice()?.chunks_exact(2 * D + 1).enumerate() {
            let pushed =
                particles.push(&grid, from_fn(|a| row[a]), from_fn(|a| row[D + a]), row[2 * D]);
            pushed.map_err(|cause| {
                pyo3::exceptions::PyValueError::new_err(format!("particle {number}: {cause}"))
            })?;
        }
        let transfer = REGISTRY.transfer(name).and_then(|settings| {
            Transfer::new(grid, settings, &Cpu::new().with_threads(*threads)?)
        });
        Ok(Self { grid, particles, transfer: transfer.map_err(raised)? })
    }

    fn rasterise(mut self) -> Result<[Vec<f64>; 3], Error> {
        if self.grid.nodes().iter().map(|&n| n as f64).product::<f64>() > MOST_NODES as f64 {
            let (what, limit) = ("the grid".to_owned(), format!("{MOST_NODES} nodes"));
            return Err(Error::TooLarge { what, limit });
        }
        self.transfer.estimate_volumes(&mut self.particles);
        let (masses, momenta) = self.transfer.dense_nodes();
        Ok([masses, momenta.into_flattened(), in_order(&self.particles, self.particles.volumes())])
    }

    fn round_trip(mut self, passes: usize, pending: &PendingError) -> Vec<f64> {
        (0..passes)
            .take_while(|_| !pending.is_set())
            .for_each(|_| self.transfer.round_trip(&mut self.particles));
        in_order(&self.particles, self.particles.velocities().as_flattened())
    }
}

/// The mass and the momentum of each node, and the volume of each particle.
#[pyfunction]
pub fn rasterise<'py>(
    py: Python<'py>,
    request: Request<'py>,
) -> PyResult<[Bound<'py, PyArray1<f64>>; 3]> {
    let arrays = match request.1.0.len() {
        2 => Cloud::<2>::new(&request).map(|cloud| py.detach(|| cloud.rasterise()))?,
        _ => Cloud::<3>::new(&request).map(|cloud| py.detach(|| cloud.rasterise()))?,
    };
    Ok(arrays.map_err(raised)?.map(|values| values.into_pyarray(py)))
}

/// The velocities after so many passes to the grid and back.
#[pyfunction]
pub fn round_trip<'py>(
    py: Python<'py>,
    request: Request<'py>,
    passes: usize,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let pending = PendingError::new();
    let velocities = match request.1.0.len() {
        2 => Cloud::<2>::new(&request)
            .map(|cloud| py.detach(|| cloud.round_trip(passes, &pending)))?,
        _ => Cloud::<3>::new(&request)
            .map(|cloud| py.detach(|| cloud.round_trip(passes, &pending)))?,
    };
    pending.raise().map(|()| velocities.into_pyarray(py))
}
