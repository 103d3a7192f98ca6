//! The executor for the machine's own processor. Its futures are ready at once, and reading its
//! state copies nothing.

mod frame;
mod history;
mod solve;
mod stopwatch;

use std::future::ready;
use std::sync::Arc;

use eddylab_solvers::poisson::{Backend, Guess, Poisson};
use eddylab_solvers::{Cpu, Error, Real, Registry};
pub use history::residual_history;
pub use stopwatch::{Stopwatch, mean_seconds, seconds_of};

use crate::executor::{
    Adapter, Executor, History, Opened, Pending, Platform, Scalar, Session, Setup, State,
    StepInputs, StepStats,
};

pub struct CpuExecutor;

impl<'a> Platform<'a> {
    /// The machine's own processor.
    pub fn cpu(registry: &'a Registry) -> Self {
        Self { executor: &CpuExecutor, registry, gpus: None, is_half: false }
    }
}

impl Executor for CpuExecutor {
    fn adapter(&self) -> Option<Adapter> {
        None
    }

    fn open_f32(&self, start: State<f32>, setup: Setup) -> Opened<f32> {
        open_on_host(Arc::new(Self), start, setup)
    }

    fn open_f64(&self, start: State<f64>, setup: Setup) -> Opened<f64> {
        open_on_host(Arc::new(Self), start, setup)
    }

    fn backend_f32(&self, setup: Setup) -> Result<Backend<f32>, Error> {
        setup.registry.backend(setup.backend, setup.cpu)
    }

    fn backend_f64(&self, setup: Setup) -> Result<Backend<f64>, Error> {
        setup.registry.backend(setup.backend, setup.cpu)
    }
}

/// A session whose frames run on the CPU, with the pressure solvers of an executor.
pub fn open_on_host<T: Scalar>(
    solvers: Arc<dyn Executor>,
    mut state: State<T>,
    setup: Setup,
) -> Opened<T> {
    let Setup { cpu, is_half, .. } = setup;
    if state.is_solid() && (is_half || solvers.adapter().is_some()) {
        return Err(Error::not_applicable(
            setup.backend,
            "a solid runs in f32, or in f64 on the CPU",
        ));
    } else if is_half {
        state.store_in_half();
    }
    let backend = (!state.is_solid()).then(|| T::backend(&*solvers, setup)).transpose()?;
    Ok(Box::new(CpuSession { state, backend, cpu: cpu.clone(), solvers, is_half }))
}

pub(crate) struct CpuSession<T: Real> {
    pub state: State<T>,
    /// `None` for a solid.
    backend: Option<Backend<T>>,
    cpu: Cpu,
    solvers: Arc<dyn Executor>,
    is_half: bool,
}

impl<T: Real> CpuSession<T> {
    /// With the backend of reference runs.
    pub fn exact(state: State<T>, cpu: &Cpu) -> Self {
        let backend = Some(Registry::reference_backend(cpu));
        Self { state, backend, cpu: cpu.clone(), solvers: Arc::new(CpuExecutor), is_half: false }
    }
}

impl<T: Scalar> Session<T> for CpuSession<T> {
    fn step<'a>(&'a mut self, inputs: &'a StepInputs) -> Pending<'a, StepStats> {
        Box::pin(ready(self.run_frame(inputs)))
    }

    fn read_state(&mut self) -> Pending<'_, &mut State<T>> {
        Box::pin(ready(Ok(&mut self.state)))
    }

    fn write_state(&mut self, state: State<T>) {
        self.state = state;
        if self.is_half {
            self.state.store_in_half();
        }
    }

    fn prepare(&mut self) -> Result<(), Error> {
        self.backend.iter_mut().try_for_each(|own| own.prepare(self.state.pressure().operator()))
    }

    fn set_backend(&mut self, registry: &Registry, name: &str) -> Result<(), Error> {
        let own =
            self.backend.as_mut().ok_or_else(|| Error::not_applicable(name, "it is a solid"))?;
        let setup = Setup { registry, backend: name, cpu: &self.cpu, is_half: self.is_half };
        let mut new = T::backend(&*self.solvers, setup)?;
        new.prepare(self.state.pressure().operator())?;
        new.remember(self.state.pressure());
        *own = new;
        Ok(())
    }

    fn remember(&mut self, pressure: &Poisson<T>) {
        self.backend.iter_mut().for_each(|own| own.remember(pressure));
    }

    fn history(&mut self) -> History {
        Box::new(self.backend.as_mut().map(|own| own.guess_mut().fork()))
    }

    fn set_history(&mut self, history: &History) {
        let guess: &Option<Box<dyn Guess<T>>> =
            history.downcast_ref().expect("a history of this executor");
        if let Some((backend, guess)) = self.backend.as_mut().zip(guess.as_ref()) {
            *backend.guess_mut() = guess.fork();
        }
    }
}
