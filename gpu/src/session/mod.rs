//! A gas or a pressure system that stays on the device. `copies` keeps the host and the device in
//! step, and `frame` is the sequence of a frame. `picture` draws it, and `record` serves an export.

mod copies;
mod frame;
mod picture;
mod record;

use std::sync::Arc;

use eddylab_simulation::executor::{
    History, Pending, Session, Setup, State, StepInputs, StepStats,
};
use eddylab_solvers::poisson::{Operator, Poisson};
use eddylab_solvers::registry::GpuSetUp;
use eddylab_solvers::{Cpu, Error, Registry};

use crate::device::{Context, Storage, Stream};
use crate::flow::Gas;
use crate::pressure::{Guess, Regions, SavedHistory, Solver};

/// Which side has the latest fields.
#[derive(Clone, Copy, PartialEq)]
enum Latest {
    Host,
    Both,
    Device,
}

pub struct GpuSession {
    stream: Stream,
    cpu: Cpu,
    /// Its geometry is always up to date.
    state: State<f32>,
    latest: Latest,
    /// `None` unless the fields of a flow have been uploaded.
    gas: Option<Gas>,
    /// The operator whose flags are on the device.
    uploaded: Option<(Operator, Regions)>,
    set_up: GpuSetUp,
    /// With the operator that it was set up for.
    solver: Option<(Operator, Solver)>,
    guess: Guess,
    /// It has been drawn, so its untimed frames are submitted with their drawing.
    is_shown: bool,
    /// An error in a call that cannot return one. Every later call that can reports it.
    failure: Option<Error>,
}

impl GpuSession {
    pub fn new(
        context: &Arc<Context>,
        storage: Storage,
        state: State<f32>,
        setup: Setup,
    ) -> Result<Self, Error> {
        let (set_up, guess) = setup.registry.gpu_backend(setup.backend)?;
        let mut own = Self {
            stream: Stream::new(context, storage)?,
            cpu: setup.cpu.clone(),
            state,
            latest: Latest::Host,
            gas: None,
            uploaded: None,
            set_up,
            solver: None,
            guess: Guess::new(guess),
            is_shown: false,
            failure: None,
        };
        own.adopt_state();
        own.check_room().map(|()| own)
    }

    fn check(&self) -> Result<(), Error> {
        self.failure.clone().map_or_else(|| self.stream.context().check(), Err)
    }

    /// Keeps the error of a call that cannot return one.
    fn keep<R>(&mut self, result: Result<R, Error>) -> Option<R> {
        result.map_err(|cause| _ = self.failure.get_or_insert(cause)).ok()
    }
}

impl Session<f32> for GpuSession {
    fn step<'a>(&'a mut self, inputs: &'a StepInputs) -> Pending<'a, StepStats> {
        Box::pin(self.run_frame(inputs))
    }

    fn read_state(&mut self) -> Pending<'_, &mut State<f32>> {
        Box::pin(async { self.download().await.map(|()| &mut self.state) })
    }

    fn write_state(&mut self, state: State<f32>) {
        self.state = state;
        self.adopt_state();
    }

    fn prepare(&mut self) -> Result<(), Error> {
        self.upload().and_then(|()| self.set_solver_up()).map(drop)
    }

    fn set_backend(&mut self, registry: &Registry, name: &str) -> Result<(), Error> {
        let (set_up, guess) = registry.gpu_backend(name)?;
        (self.set_up, self.solver, self.guess) = (set_up, None, Guess::new(guess));
        self.check_room().and_then(|()| self.prepare())?;
        let (grid, scale) = (self.grid(), self.scale());
        self.guess.reserve(&mut self.stream, grid)?;
        self.guess.remember(&mut self.stream, grid, scale);
        Ok(())
    }

    fn remember(&mut self, pressure: &Poisson<f32>) {
        let result = self.remember_from_host(pressure);
        self.keep(result);
    }

    fn history(&mut self) -> History {
        let saved = self.guess.save(&mut self.stream);
        Box::new(self.keep(saved))
    }

    fn set_history(&mut self, history: &History) {
        let saved: &Option<SavedHistory> =
            history.downcast_ref().expect("a history of this executor");
        let result = saved.iter().try_for_each(|own| self.guess.restore(&mut self.stream, own));
        self.keep(result);
    }
}
