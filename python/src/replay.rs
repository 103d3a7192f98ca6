//! The residual after each iteration of a solve.

use eddylab_solvers::Error;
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
