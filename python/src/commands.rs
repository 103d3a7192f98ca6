//! The command line, sweeps within the process, and their records.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use eddylab::embedding::{self, Failure, Host, Invocation};
use eddylab_lab::record::{Origin, OriginKind};

use eddylab_solvers::registry::Entry;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::REGISTRY;
use crate::fault::{PendingError, lock, raised};
use crate::plugins::{Plugin, Prediction};
use crate::system::System;

fn invocation(py: Python<'_>, arguments: Vec<OsString>) -> PyResult<Invocation> {
    let python: OsString = py.import("sys")?.getattr("executable")?.extract()?;
    let binary = py.import("eddylab._native")?.getattr("__file__")?.extract()?;
    Ok(Invocation {
        program: vec![python, "-m".into(), "eddylab".into()],
        binary,
        arguments,
        host: None,
    })
}

#[pyfunction]
pub fn main(py: Python<'_>, arguments: Vec<OsString>) -> PyResult<u8> {
    let invocation = invocation(py, arguments)?;
    Ok(py.detach(|| embedding::main(REGISTRY.clone(), invocation)))
}

struct Caller {
    origins: Vec<Origin>,
    pending: Arc<PendingError>,
    warnings: Mutex<Vec<String>>,
}

impl Host for Caller {
    fn origins(&self) -> Vec<Origin> {
        self.origins.clone()
    }

    fn warn(&self, text: String) {
        lock(&self.warnings).push(text);
    }

    fn is_interrupted(&self) -> bool {
        self.pending.is_set()
    }
}

impl Caller {
    /// Does some work with the GIL released, and returns its warnings.
    fn host(
        self,
        py: Python<'_>,
        arguments: Vec<OsString>,
        work: impl FnOnce(Invocation) -> Result<(), Failure> + Send,
    ) -> PyResult<Vec<String>> {
        let caller = Arc::new(self);
        let invocation = Invocation { host: Some(caller.clone()), ..invocation(py, arguments)? };
        let done = py.detach(|| work(invocation));
        caller.pending.raise().and(done.map_err(raised))?;
        Ok(std::mem::take(&mut lock(&caller.warnings)))
    }
}

/// Runs a command with some methods, preconditioners and guesses added, and returns its warnings. `fingerprints` has
/// a hash of each one's code, by name.
#[pyfunction]
pub fn sweep(
    py: Python<'_>,
    arguments: Vec<OsString>,
    methods: Vec<(String, Py<PyAny>)>,
    preconditioners: Vec<(String, Py<PyAny>)>,
    guesses: Vec<(String, Py<PyAny>, usize)>,
    fingerprints: Vec<(String, String)>,
) -> PyResult<Vec<String>> {
    let (mut registry, pending) = (REGISTRY.clone(), Arc::new(PendingError::new()));
    // A registry entry needs a `'static` name, so it is leaked.
    let entry = |name: String| Entry::new(name.leak(), "Written in Python");
    let plugin = |adapter| Plugin { adapter: Arc::new(adapter), pending: pending.clone() };
    for (name, adapter) in methods {
        let method = plugin(adapter);
        registry.add_method(entry(name), move |_| Ok(method.clone()));
    }
    for (name, adapter) in preconditioners {
        registry.add_preconditioner(entry(name), plugin(adapter));
    }
    for (name, adapter, depth) in guesses {
        let guess = Prediction::new(plugin(adapter), depth);
        registry.add_guess(entry(name), move |_| Ok(guess.clone()));
    }
    let origin = |(name, fingerprint)| Origin {
        name,
        kind: OriginKind::Python,
        fingerprint,
        greeting: None,
        doubt: None,
    };
    let origins = fingerprints.into_iter().map(origin).collect();
    let caller = Caller { origins, pending, warnings: Mutex::default() };
    caller.host(py, arguments, |invocation| embedding::call(registry, invocation))
}

/// The records of some runs, each as a line of JSON, and the warnings.
#[pyfunction]
pub fn records(py: Python<'_>, runs: Vec<PathBuf>) -> PyResult<(Vec<String>, Vec<String>)> {
    let (mut lines, pending) = (Vec::new(), Arc::new(PendingError::new()));
    let caller =
        Caller { origins: Vec::new(), pending: pending.clone(), warnings: Mutex::default() };
    let warnings = caller.host(py, Vec::new(), |invocation| {
        embedding::for_records(&runs, invocation, &mut |line| {
            lines.push(line);
            if pending.is_set() { Err(Failure::Work("interrupted".to_owned())) } else { Ok(()) }
        })
    })?;
    Ok((lines, warnings))
}

/// Reads the user's files with the GIL released, and returns the warnings too.
pub fn reading<R: Send>(
    py: Python<'_>,
    read: impl FnOnce() -> Result<R, Failure> + Send,
) -> PyResult<(R, Vec<String>)> {
    let (pending, mut found) = (Arc::new(PendingError::new()), None);
    let caller = Caller { origins: Vec::new(), pending, warnings: Mutex::default() };
    let warnings = caller
        .host(py, Vec::new(), |invocation| invocation.enter(read).map(|own| found = Some(own)))?;
    Ok((found.expect("the work is done"), warnings))
}

/// A frame's operator and b, and the warnings.
#[pyfunction]
pub fn read_system<'py>(
    py: Python<'py>,
    scene: &str,
    grid: Option<&str>,
    seed: u64,
    frame: usize,
) -> PyResult<(System, Bound<'py, PyArray1<f64>>, Vec<String>)> {
    let grid = grid.map(str::parse).transpose().map_err(raised)?;
    let (frame, warnings) = reading(py, || embedding::system(&REGISTRY, scene, grid, seed, frame))?;
    Ok((System(frame.operator), frame.rhs.into_pyarray(py), warnings))
}
