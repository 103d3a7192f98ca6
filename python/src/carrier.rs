//! The advection of a frame, for a guess that is written in Python.

use std::time::Instant;

use eddylab_simulation::trace::TraceFrame;
use eddylab_solvers::grid::Velocity;
use eddylab_solvers::poisson::{Operator, Poisson};
use eddylab_solvers::{Cpu, Error, Real};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::REGISTRY;
use crate::fault::raised;

#[pyclass(frozen, module = "eddylab._native")]
pub struct Carrier {
    operator: Operator,
    /// The velocity and the time step.
    motion: Option<(Velocity<f64>, f64)>,
}

impl Carrier {
    pub fn new<T: Real>(problem: &Poisson<T>) -> Self {
        Self {
            operator: problem.operator().clone(),
            motion: problem.motion().map(|own| (own.velocity.converted(), own.time_step)),
        }
    }

    fn carry(&self, field: &[f64]) -> Result<(Vec<f64>, f64), Error> {
        let (velocity, time_step) = self.motion.clone().unzip();
        let frame =
            TraceFrame { operator: self.operator.clone(), rhs: vec![0.0; field.len()], velocity };
        let mut problem = frame.system::<f64>(time_step.unwrap_or(1.0), None)?;
        let mut backend = REGISTRY.backend("jacobi+advected", &Cpu::new())?;
        problem.solution_mut().copy_from_slice(field);
        backend.remember(&problem);
        let clock = Instant::now();
        backend.predict(&mut problem);
        let seconds = clock.elapsed().as_secs_f64();
        Ok((problem.solution().to_vec(), seconds))
    }
}

#[pymethods]
impl Carrier {
    /// What the guess `advected` makes of a field, and the seconds that it takes.
    fn advect<'py>(
        &self,
        field: PyReadonlyArray1<'py, f64>,
    ) -> PyResult<(Bound<'py, PyArray1<f64>>, f64)> {
        let (values, seconds) = self.carry(field.as_slice()?).map_err(raised)?;
        Ok((values.into_pyarray(field.py()), seconds))
    }
}
