//! A backend that keeps its set-up and its guess's history.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::Instant;

use eddylab_simulation::cpu::residual_history;
use eddylab_simulation::executor::{Platform, Scalar};
use eddylab_solvers::poisson::{
    Backend, Convention, Operator, Poisson, Stop, StopRule, solve_watched,
};
use eddylab_solvers::registry::split_backend;
use eddylab_solvers::{Cpu, Error, Kernel};
use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::REGISTRY;
use crate::fault::{PendingError, lock, raised};
use crate::replay::Replay;
use crate::system::System;

#[pyclass(frozen, module = "eddylab._native")]
pub struct Solver {
    name: String,
    cpu: Cpu,
    platform: Platform<'static>,
    single: Mutex<Backend<f32>>,
    double: Mutex<Backend<f64>>,
}

impl Solver {
    fn solve_in<'py, T: Scalar + Element>(
        &self,
        backend: &Mutex<Backend<T>>,
        operator: &Operator,
        (b, x0): (PyReadonlyArray1<'py, T>, Option<PyReadonlyArray1<'py, T>>),
        rule: StopRule,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (py, pending) = (b.py(), PendingError::new());
        let mut problem = Poisson::new(operator.clone(), b.as_slice()?.to_vec()).map_err(raised)?;
        if let Some(x0) = &x0 {
            problem.solution_mut().copy_from_slice(x0.as_slice()?);
        }
        let is_given = x0.is_some();
        let guesses = !is_given && split_backend(&self.name).1.is_some();
        let solved = py.detach(|| -> Result<_, Error> {
            let (backend, clock) = (&mut *lock(backend), Instant::now());
            backend.prepare(operator)?;
            let set_up = clock.elapsed().as_secs_f64();
            if guesses {
                backend.predict(&mut problem);
            }
            let start = (is_given || guesses).then(|| problem.solution().to_vec());
            let mut watch = |_, _| {
                if pending.is_set() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            let outcome = solve_watched(backend, &mut problem, rule, &mut watch)?;
            if let Stop::Breakdown(cause) = outcome.stop {
                return Err(cause);
            }
            backend.remember(&problem);
            Ok((
                outcome,
                start,
                backend.delegate().map(str::to_owned),
                [set_up, clock.elapsed().as_secs_f64() - set_up],
            ))
        });
        let (outcome, start, delegate, [set_up, seconds]) =
            pending.raise().and(solved.map_err(|cause| match cause {
                Error::NoSolution { .. } => PyValueError::new_err(format!(
                    "{cause}. To drop that part and solve for the rest, pass least_squares=True"
                )),
                cause => raised(cause),
            }))?;
        let (x, start) =
            (problem.solution().to_vec(), start.filter(|_| !outcome.is_guess_discarded));
        let (result, name, cpu, iterations) =
            (PyDict::new(py), self.name.clone(), self.cpu.clone(), outcome.iterations);
        result.set_item("x", x.into_pyarray(py))?;
        result.set_item("iterations", iterations)?;
        result.set_item("relative_residual", outcome.relative_residual)?;
        result.set_item("scaled_residual", outcome.scaled_residual)?;
        result.set_item("stop", outcome.stop.name())?;
        result.set_item("delegate", delegate)?;
        result.set_item("setup_seconds", set_up)?;
        result.set_item("solve_seconds", seconds)?;
        result.set_item("dropped_share", problem.dropped().share())?;
        let recognised = operator.conventions().iter().map(Convention::name);
        result.set_item("recognised", PyTuple::new(py, recognised)?)?;
        let has_stagnated = outcome.stop == Stop::Stagnated && rule.tolerance > 0.0;
        let warnings = [
            problem.dropped().warning(),
            (is_given && outcome.is_guess_discarded).then(|| {
                "x0 is a worse guess than zero, so the solve started from zero".to_owned()
            }),
            outcome.shortfall::<T>(rule.tolerance).filter(|_| has_stagnated),
        ];
        result.set_item("warnings", Vec::from_iter(warnings.into_iter().flatten()))?;
        let platform = self.platform;
        result.set_item("adapter", platform.executor.adapter().map(|own| own.label()))?;
        let history = move |pending: &PendingError| {
            let mut problem = problem.clone();
            problem.solution_mut().fill(T::zero());
            start.iter().for_each(|start| problem.solution_mut().copy_from_slice(start));
            residual_history(&mut platform.backend(&name, &cpu)?, problem, iterations, &|| {
                pending.is_set()
            })
        };
        result.set_item("replay", Replay(Box::new(history))).map(|()| result)
    }
}

#[pymethods]
impl Solver {
    #[new]
    fn new(name: String, threads: usize, device: &str) -> PyResult<Self> {
        let open = || {
            let (platform, cpu) = (
                eddylab::embedding::platform(&REGISTRY).timed_on(device)?,
                Cpu::new().with_threads(threads)?,
            );
            let (single, double) =
                (platform.backend(&name, &cpu)?.into(), platform.backend(&name, &cpu)?.into());
            Ok::<_, Error>(Self { single, double, name, cpu, platform })
        };
        open().map_err(raised)
    }

    /// Solves in the precision of `b`. `x0` must have the same type.
    fn solve<'py>(
        &self,
        system: &System,
        b: &Bound<'py, PyAny>,
        x0: &Bound<'py, PyAny>,
        tolerance: f64,
        cap: Option<usize>,
        least_squares: bool,
    ) -> PyResult<Bound<'py, PyDict>> {
        let mut rule = StopRule::tolerance(tolerance).capped(cap.unwrap_or(usize::MAX));
        rule.least_squares = least_squares;
        match b.extract::<PyReadonlyArray1<f32>>() {
            Ok(b) => self.solve_in(&self.single, &system.0, (b, x0.extract()?), rule),
            Err(_) => self.solve_in(&self.double, &system.0, (b.extract()?, x0.extract()?), rule),
        }
    }

    /// One iteration from the guess, with no check.
    fn iterate<'py>(
        &self,
        system: &System,
        b: PyReadonlyArray1<'py, f64>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let mut problem = Poisson::new(system.0.clone(), b.as_slice()?.to_vec()).map_err(raised)?;
        b.py().detach(|| lock(&self.double).iterate(&mut problem, 1)).map_err(raised)?;
        problem.project_solution();
        Ok(problem.solution().to_vec().into_pyarray(b.py()))
    }
}
