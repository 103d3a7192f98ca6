//! The executor for the machine's own processor. Its futures are ready at once, and reading its
//! state copies nothing.

mod frame;
mod solve;
mod stopwatch;

use std::future::ready;

use eddylab_solvers::poisson::{Backend, Guess, Poisson};
use eddylab_solvers::{Cpu, Error, Real, Registry};
pub use stopwatch::{Stopwatch, mean_seconds, seconds_of};

use crate::executor::{
    Device, Executor, History, Opened, Pending, Platform, Session, Setup, State, StepInputs,
    StepStats,
};

pub struct CpuExecutor;

impl<'a> Platform<'a> {
    /// The machine's own processor.
    pub fn cpu(registry: &'a Registry) -> Self {
        Self { executor: &CpuExecutor, registry }
    }
}

impl Executor for CpuExecutor {
    fn describe(&self) -> Device {
        Device::default()
    }

    fn open_f32(&self, start: State<f32>, setup: Setup) -> Opened<f32> {
        open(start, setup)
    }

    fn open_f64(&self, start: State<f64>, setup: Setup) -> Opened<f64> {
        open(start, setup)
    }
}

fn open<T: Real>(state: State<T>, Setup { registry, backend, cpu }: Setup) -> Opened<T> {
    let has_pressure = matches!(state, State::Flow(_) | State::System { .. });
    let backend = has_pressure.then(|| registry.backend(backend, cpu)).transpose()?;
    Ok(Box::new(CpuSession { state, backend, cpu: cpu.clone() }))
}

pub(crate) struct CpuSession<T: Real> {
    pub state: State<T>,
    /// `None` for a solid.
    pub backend: Option<Backend<T>>,
    pub cpu: Cpu,
}

impl<T: Real> Session<T> for CpuSession<T> {
    fn step<'a>(&'a mut self, inputs: &'a StepInputs) -> Pending<'a, StepStats> {
        Box::pin(ready(self.run_frame(inputs)))
    }

    fn read_state(&mut self) -> Pending<'_, &mut State<T>> {
        Box::pin(ready(Ok(&mut self.state)))
    }

    fn write_state(&mut self, state: State<T>) {
        self.state = state;
    }

    fn prepare(&mut self) -> Result<(), Error> {
        self.backend.iter_mut().try_for_each(|own| own.prepare(self.state.pressure().operator()))
    }

    fn set_backend(&mut self, registry: &Registry, name: &str) -> Result<(), Error> {
        let own =
            self.backend.as_mut().ok_or_else(|| Error::not_applicable(name, "it is a solid"))?;
        let mut new = registry.backend(name, &self.cpu)?;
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
