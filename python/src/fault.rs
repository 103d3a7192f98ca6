//! Turns errors and Ctrl-C into Python exceptions.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use eddylab::embedding::Failure;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// Wrong input is a `ValueError`, and work that failed a `RuntimeError`.
pub fn raised(cause: impl Into<Failure>) -> PyErr {
    match cause.into() {
        Failure::Input(text) => PyValueError::new_err(text),
        Failure::Work(text) => PyRuntimeError::new_err(text),
    }
}

pub fn lock<V>(mutex: &Mutex<V>) -> MutexGuard<'_, V> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Taking the GIL may mean waiting for another thread, so signals are checked only this often.
const SIGNAL_CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// The first exception that arises while Rust is at work, to raise once that has stopped.
pub struct PendingError(Mutex<(Instant, Option<PyErr>)>);

impl PendingError {
    pub fn new() -> Self {
        Self(Mutex::new((Instant::now(), None)))
    }

    pub fn set(&self, cause: PyErr) {
        lock(&self.0).1.get_or_insert(cause);
    }

    /// Whether there has been an exception, or a signal that raises one.
    pub fn is_set(&self) -> bool {
        let is_due = lock(&self.0).0.elapsed() > SIGNAL_CHECK_INTERVAL;
        if is_due {
            Python::attach(|py| py.check_signals()).unwrap_or_else(|cause| self.set(cause));
            lock(&self.0).0 = Instant::now();
        }
        lock(&self.0).1.is_some()
    }

    pub fn raise(&self) -> PyResult<()> {
        lock(&self.0).1.take().map_or(Ok(()), Err)
    }
}
