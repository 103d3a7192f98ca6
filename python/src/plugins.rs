//! Methods, preconditioners and guesses that are written in Python, through the adapters of `eddylab/_plugins.py`.
//! An exception in one becomes the pending error, which ends the sweep.

use std::sync::Arc;

use eddylab_solvers::poisson::{
    Guess, GuessMethod, Method, Operator, Poisson, Precondition, PreconditionerMethod, Solver,
};
use eddylab_solvers::{Cpu, Error, Halt, Kernel, Progress, Real};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::carrier::Carrier;
use crate::fault::PendingError;
use crate::system::System;

#[derive(Clone)]
pub struct Plugin {
    pub adapter: Arc<Py<PyAny>>,
    pub pending: Arc<PendingError>,
}

fn array<'py, T: Real>(py: Python<'py>, values: &[T]) -> Bound<'py, PyArray1<f64>> {
    Vec::from_iter(values.iter().map(|value| value.wide())).into_pyarray(py)
}

fn write<T: Real>(array: &Bound<'_, PyAny>, out: &mut [T]) -> PyResult<()> {
    let array = array.extract::<PyReadonlyArray1<f64>>()?;
    out.iter_mut().zip(array.as_slice()?).for_each(|(out, &value)| *out = T::of(value));
    Ok(())
}

impl Plugin {
    fn call<R>(&self, work: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<R>) -> Result<R, Error> {
        let failure = || Error::Failed { reason: "it raised an exception".to_owned() };
        // A function that Ctrl-C has stopped would hang again if it were called again.
        if self.pending.is_set() {
            return Err(failure());
        }
        Python::attach(|py| work(self.adapter.bind(py))).map_err(|cause| {
            self.pending.set(cause);
            failure()
        })
    }
}

impl Method for Plugin {
    fn set_up<T: Real>(&self, operator: &Operator, _: &Cpu) -> Result<Solver<T>, Error> {
        let adapter =
            self.call(|adapter| Ok(adapter.call1((System(operator.clone()),))?.unbind()))?;
        Ok(Box::new(Iteration(
            Self { adapter: Arc::new(adapter), ..self.clone() },
            std::marker::PhantomData,
        )))
    }
}

impl PreconditionerMethod for Plugin {
    fn set_up<T: Real>(&self, operator: &Operator, _: &Cpu) -> Result<Precondition<T>, Error> {
        let adapter =
            self.call(|adapter| Ok(adapter.call1((System(operator.clone()),))?.unbind()))?;
        let own = Self { adapter: Arc::new(adapter), ..self.clone() };
        Ok(Box::new(move |r, z| {
            // After an exception, this makes the iteration break down.
            if own.call(|apply| write(&apply.call1((array(apply.py(), r),))?, z)).is_err() {
                z.fill(T::nan());
            }
        }))
    }
}

struct Iteration<T>(Plugin, std::marker::PhantomData<T>);

impl<T: Real> Kernel for Iteration<T> {
    type Problem = Poisson<T>;

    fn start(&mut self, problem: &mut Poisson<T>) -> Result<(), Error> {
        self.0.call(|own| {
            own.call_method1(
                "start",
                (array(own.py(), problem.rhs()), array(own.py(), problem.solution())),
            )
            .map(drop)
        })
    }

    fn step(&mut self, _: &mut Poisson<T>, count: usize) -> Progress {
        match self.0.call(|own| own.call_method1("step", (count,))?.extract::<usize>()) {
            Ok(steps) if steps == count => Progress::took(steps),
            Ok(steps) => Progress::halted(steps, Halt::Done),
            Err(cause) => Progress::halted(0, Halt::Breakdown(cause)),
        }
    }

    fn finish(&mut self, problem: &mut Poisson<T>) {
        let _ = self.0.call(|own| write(&own.call_method0("answer")?, problem.solution_mut()));
    }

    fn take_own_seconds(&mut self) -> Option<f64> {
        self.0.call(|own| own.call_method0("take_seconds")?.extract()).ok()
    }
}

/// A guess written in Python, from the last few pressures. They are kept here, so a copy is cheap.
#[derive(Clone)]
pub struct Prediction {
    plugin: Plugin,
    depth: usize,
    pressures: Vec<Arc<[f64]>>,
    /// The last operator, as Python holds it, so that its matrix is assembled once.
    system: Option<(Operator, Arc<Py<System>>)>,
    /// The time that the user's function took in the last prediction.
    seconds: Option<f64>,
}

impl Prediction {
    pub fn new(plugin: Plugin, depth: usize) -> Self {
        Self { plugin, depth, pressures: Vec::new(), system: None, seconds: None }
    }
}

impl GuessMethod for Prediction {
    fn begin<T: Real>(&self) -> Box<dyn Guess<T>> {
        Box::new(self.clone())
    }
}

impl<T: Real> Guess<T> for Prediction {
    fn predict(&mut self, problem: &mut Poisson<T>, _: &Cpu) {
        self.pressures.retain(|pressure| pressure.len() == problem.rhs().len());
        problem.solution_mut().fill(T::zero());
        if self.pressures.is_empty() {
            return;
        }
        let seconds = self.plugin.call(|adapter| {
            let (py, operator) = (adapter.py(), problem.operator());
            let held = match self.system.take().filter(|own| own.0.is(operator)) {
                Some(held) => held,
                None => (operator.clone(), Arc::new(Py::new(py, System(operator.clone()))?)),
            };
            let pressures =
                Vec::from_iter(self.pressures.iter().map(|pressure| array(py, pressure)));
            let motion = problem.motion().map(|motion| {
                let axes = 0..motion.velocity.shape().dimensions();
                (
                    Vec::from_iter(axes.map(|axis| array(py, motion.velocity.component(axis)))),
                    motion.time_step,
                )
            });
            let system = (
                self.system.insert(held).1.clone_ref(py),
                array(py, problem.rhs()),
                Carrier::new(problem),
            );
            let (x, seconds): (Bound<'_, PyAny>, f64) =
                adapter.call1((pressures, system, motion))?.extract()?;
            write(&x, problem.solution_mut()).map(|()| seconds)
        });
        self.seconds = seconds.ok();
    }

    fn take_own_seconds(&mut self) -> Option<f64> {
        self.seconds.take()
    }

    fn remember(&mut self, problem: &Poisson<T>) {
        self.pressures.insert(0, problem.solution().iter().map(|x| x.wide()).collect());
        self.pressures.truncate(self.depth);
    }

    fn fork(&self) -> Box<dyn Guess<T>> {
        Box::new(self.clone())
    }
}
