//! The command line, sweeps within the process, and their records.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use eddylab::embedding::{self, Failure, Host, Invocation};
use eddylab_solvers::Registry;
use eddylab_solvers::registry::Entry;
use pyo3::prelude::*;

use crate::fault::{Alarm, lock, raised};
use crate::plugins::{Plugin, Prediction};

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
    Ok(py.detach(|| embedding::main(Registry::standard(), invocation)))
}

struct Caller {
    identity: String,
    alarm: Arc<Alarm>,
    warnings: Mutex<Vec<String>>,
}

impl Host for Caller {
    fn identity(&self) -> String {
        self.identity.clone()
    }

    fn warn(&self, text: String) {
        lock(&self.warnings).push(text);
    }

    fn is_interrupted(&self) -> bool {
        self.alarm.has_sounded()
    }
}

/// Runs a command with some methods and guesses added, and returns its warnings.
#[pyfunction]
pub fn sweep(
    py: Python<'_>,
    arguments: Vec<OsString>,
    methods: Vec<(String, Py<PyAny>)>,
    guesses: Vec<(String, Py<PyAny>, usize)>,
    identity: String,
) -> PyResult<Vec<String>> {
    let (mut registry, alarm) = (Registry::standard(), Arc::new(Alarm::new()));
    // Entries live as long as the program.
    let entry = |name: String| Entry::new(name.leak(), "Written in Python");
    let plugin = |adapter| Plugin { adapter: Arc::new(adapter), alarm: alarm.clone() };
    for (name, adapter) in methods {
        let method = plugin(adapter);
        registry.add_method(entry(name), move |_| Ok(method.clone()));
    }
    for (name, adapter, depth) in guesses {
        let guess = Prediction { plugin: plugin(adapter), depth, pressures: Vec::new() };
        registry.add_guess(entry(name), move |_| Ok(guess.clone()));
    }
    let caller = Arc::new(Caller { identity, alarm, warnings: Mutex::default() });
    let invocation = Invocation { host: Some(caller.clone()), ..invocation(py, arguments)? };
    let done = py.detach(|| embedding::call(registry, invocation));
    caller.alarm.raise().and(done.map_err(raised))?;
    Ok(std::mem::take(&mut lock(&caller.warnings)))
}

/// The records of some runs, each as a line of JSON.
#[pyfunction]
pub fn records(py: Python<'_>, runs: Vec<PathBuf>) -> PyResult<Vec<String>> {
    let (mut lines, alarm) = (Vec::new(), Alarm::new());
    let read = py.detach(|| {
        embedding::for_records(&runs, &mut |line| {
            lines.push(line);
            if alarm.has_sounded() { Err(Failure::Work("interrupted".to_owned())) } else { Ok(()) }
        })
    });
    alarm.raise().and(read.map_err(raised)).map(|()| lines)
}
