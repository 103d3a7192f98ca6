//! A backend that keeps its set-up and its guess's history.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use eddylab_simulation::cpu::residual_history;
use eddylab_simulation::executor::{Limits, Platform, Scalar};
use eddylab_solvers::poisson::{
    Backend, Convention, Operator, Poisson, Stop, StopRule, solve_watched,
};
use eddylab_solvers::registry::{Entry, split_backend};
use eddylab_solvers::{Cpu, Error, Kernel, Registry};
use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::REGISTRY;
use crate::fault::{PendingError, lock, raised};
use crate::plugins::Plugin;
use crate::replay::Replay;
use crate::system::System;

#[pyclass(frozen, module = "eddylab._native")]
pub struct Solver {
    name: String,
    cpu: Cpu,
    platform: Platform<'static>,
    /// If there is a preconditioner in Python: a registry with it, and any exception that it raises.
    added: Option<(Arc<Registry>, Arc<PendingError>)>,
    single: Mutex<Backend<f32>>,
    double: Mutex<Backend<f64>>,
}

impl Solver {
    fn solve_in<'py, T: Scalar + Element>(
        &self,
        backend: &Mutex<Backend<T>>,
        operator: &Operator,
        (b, x0): (PyReadonlyArray1<'py, T>, Option<PyReadonlyArray1<'py, T>>),
        (mut rule, absolute): (StopRule, f64),
    ) -> PyResult<Bound<'py, PyDict>> {
        let (py, pending) = (b.py(), PendingError::new());
        let mut problem = Poisson::new(operator.clone(), b.as_slice()?.to_vec()).map_err(raised)?;
        let limits = Limits { absolute, ..Limits::new(Some(rule.tolerance), None) };
        rule.tolerance = limits.relative(problem.rhs_norm()).unwrap_or(rule.tolerance);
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
        self.added.iter().try_for_each(|own| own.1.raise())?;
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
        result.set_item("absolute_residual", outcome.relative_residual * problem.rhs_norm())?;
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
        let (platform, added) = (self.platform, self.added.clone());
        result.set_item("adapter", platform.executor.adapter().map(|own| own.label()))?;
        let history = move |pending: &PendingError| {
            let mut problem = problem.clone();
            problem.solution_mut().fill(T::zero());
            start.iter().for_each(|start| problem.solution_mut().copy_from_slice(start));
            let platform = Platform {
                registry: added.as_ref().map_or(platform.registry, |own| &own.0),
                ..platform
            };
            let history =
                residual_history(&mut platform.backend(&name, &cpu)?, problem, iterations, &|| {
                    pending.is_set()
                });
            added.iter().filter_map(|own| own.1.raise().err()).for_each(|cause| pending.set(cause));
            history
        };
        result.set_item("replay", Replay(Box::new(history))).map(|()| result)
    }
}

#[pymethods]
impl Solver {
    /// A `preconditioner` is the one that `pcg:preconditioner=python` chooses.
    #[new]
    fn new(
        name: String,
        threads: usize,
        device: &str,
        preconditioner: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let added = preconditioner.map(|adapter| {
            let (mut registry, pending) = (REGISTRY.clone(), Arc::new(PendingError::new()));
            let plugin = Plugin { adapter: Arc::new(adapter), pending: pending.clone() };
            registry.add_preconditioner(Entry::new("python", "Written in Python"), plugin);
            (Arc::new(registry), pending)
        });
        let open = || {
            let (platform, cpu) = (
                eddylab::embedding::platform(&REGISTRY).timed_on(device)?,
                Cpu::new().with_threads(threads)?,
            );
            let own = Platform {
                registry: added.as_ref().map_or(platform.registry, |own| &own.0),
                ..platform
            };
            let (single, double) =
                (own.backend(&name, &cpu)?.into(), own.backend(&name, &cpu)?.into());
            Ok::<_, Error>(Self { single, double, name, cpu, platform, added })
        };
        open().map_err(raised)
    }

    /// Solves in the precision of `b`. `x0` must have the same type.
    fn solve<'py>(
        &self,
        system: &System,
        b: &Bound<'py, PyAny>,
        x0: &Bound<'py, PyAny>,
        tolerances: (f64, f64),
        cap: Option<usize>,
        least_squares: bool,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (tolerance, absolute) = tolerances;
        let mut rule = StopRule::tolerance(tolerance).capped(cap.unwrap_or(usize::MAX));
        rule.least_squares = least_squares;
        match b.extract::<PyReadonlyArray1<f32>>() {
            Ok(b) => self.solve_in(&self.single, &system.0, (b, x0.extract()?), (rule, absolute)),
            Err(_) => self.solve_in(
                &self.double,
                &system.0,
                (b.extract()?, x0.extract()?),
                (rule, absolute),
            ),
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
