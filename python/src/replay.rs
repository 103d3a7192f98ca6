//! The residual after each iteration of a solve.

use eddylab_solvers::poisson::{Backend, Poisson};
use eddylab_solvers::{Error, Kernel, Real};
use pyo3::prelude::*;

use crate::fault::{PendingError, raised};

type History = dyn Fn(&PendingError) -> Result<Vec<f64>, Error> + Send + Sync;

/// A solve, which can be run again an iteration at a time. A residual costs more than a tuned
/// sweep, so the history is computed only when it is asked for.
#[pyclass(frozen, module = "eddylab._native")]
pub struct Replay(pub Box<History>);

#[pymethods]
impl Replay {
    fn history(&self, py: Python<'_>) -> PyResult<Vec<f64>> {
        let pending = PendingError::new();
        let history = py.detach(|| self.0(&pending));
        pending.raise().and(history.map_err(raised))
    }
}

pub fn replay<T: Real>(
    mut backend: Backend<T>,
    mut problem: Poisson<T>,
    iterations: usize,
    pending: &PendingError,
) -> Result<Vec<f64>, Error> {
    let (mut history, mut has_halted) = (vec![problem.relative_residual()], true);
    while history.len() <= iterations && !pending.is_set() {
        let is_fresh = has_halted;
        if is_fresh {
            backend.start(&mut problem)?;
        }
        let progress = backend.step(&mut problem, 1);
        backend.finish(&mut problem);
        has_halted = progress.halt.is_some() || progress.steps == 0;
        match progress.steps {
            0 if is_fresh => break,
            0 => {}
            _ => history.push(problem.relative_residual()),
        }
    }
    Ok(history)
}
