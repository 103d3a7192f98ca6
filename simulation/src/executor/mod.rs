//! The interface between whatever asks for frames and the device that runs them.
//!
//! Callers ask for whole frames, because reading one residual back from a GPU costs more than a
//! small solve. Calls that wait for the device are futures, because a browser may not block. Native
//! callers wrap them in [`block_on`](crate::block_on).

mod platform;
mod stage;
mod state;
mod step;
mod transfer;

use std::any::Any;
use std::pin::Pin;

use eddylab_solvers::flow::Flow;
use eddylab_solvers::mpm::Solid;
use eddylab_solvers::mpm::gpu_form::GpuCloud;
use eddylab_solvers::poisson::{Backend, Poisson};
use eddylab_solvers::{Cpu, Error, Real, Registry};
pub use platform::{Adapter, CPU, GPU, Gpus, Platform, is_cpu};
pub use stage::Stage;
pub use state::State;
pub use step::{Clock, DOWN, FrameInputs, InterruptCheck, Limits, StepInputs, StepStats};
pub use transfer::{DeviceNode, DeviceTransfer, Return};

/// A result that the device is still working on.
pub type Pending<'a, R> = Pin<Box<dyn Future<Output = Result<R, Error>> + 'a>>;

/// A new session, or why the device cannot run that state or that backend.
pub type Opened<T> = Result<Box<dyn Session<T>>, Error>;

/// What a guess remembers of earlier frames, in a form that only its executor can read.
pub type History = Box<dyn Any + Send + Sync>;

/// How a session is to run.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub registry: &'a Registry,
    /// A method with its guess, or the transfer of a solid.
    pub backend: &'a str,
    /// The implementation and the threads for whatever runs on the host.
    pub cpu: &'a Cpu,
    /// Fields and the pressure system are stored in f16.
    pub is_half: bool,
}

/// A device that runs frames. There is one method for each precision, so that it can be a trait
/// object.
pub trait Executor: Any + Send + Sync {
    /// `None` for the machine's own processor.
    fn adapter(&self) -> Option<Adapter>;
    fn open_f32(&self, start: State<f32>, setup: Setup) -> Opened<f32>;
    fn open_f64(&self, _start: State<f64>, _setup: Setup) -> Opened<f64> {
        Err(Error::value("the precision on this device", "f64", "f32 or f16"))
    }
    /// A backend that iterates on the device, for systems that the host holds. Its calls block.
    fn backend_f32(&self, setup: Setup) -> Result<Backend<f32>, Error> {
        Err(Error::not_applicable(setup.backend, "this device runs only whole frames"))
    }
    fn backend_f64(&self, _setup: Setup) -> Result<Backend<f64>, Error> {
        Err(Error::value("the precision on this device", "f64", "f32 or f16"))
    }
    /// Moves particles to a GPU, for transfers alone. The CPU has [`Transfer`](eddylab_solvers::mpm::Transfer).
    fn transfer(&self, _cloud: GpuCloud) -> Result<Box<dyn DeviceTransfer>, Error> {
        Err(Error::value("the device", CPU, "a GPU"))
    }
}

/// One simulation on a device, with its backend.
///
/// The state and the guess's history are set separately, because a replay gives every backend the
/// state of the reference run, and its own history. A solid has no guess, and ignores the calls for
/// one.
pub trait Session<T: Real>: Any + Send {
    /// Runs one frame.
    fn step<'a>(&'a mut self, inputs: &'a StepInputs) -> Pending<'a, StepStats>;

    /// The state, on the host. Call it outside timed work. It is mutable only so that measuring it
    /// can use its scratch space: to change it, call [`write_state`](Self::write_state).
    fn read_state(&mut self) -> Pending<'_, &mut State<T>>;

    /// Replaces the state. A flow and a single system may replace each other.
    fn write_state(&mut self, state: State<T>);

    /// Sets the backend up for the system in the state, or says why it does not apply.
    fn prepare(&mut self) -> Result<(), Error>;

    /// Changes the pressure solver, unless the new one does not apply. Its guess starts from the
    /// pressure in the state.
    fn set_backend(&mut self, registry: &Registry, name: &str) -> Result<(), Error>;

    /// Adds a solved system to the guess's history.
    fn remember(&mut self, pressure: &Poisson<T>);

    /// A copy of the guess's history.
    fn history(&mut self) -> History;

    /// Restores a history from any session of the same executor and backend.
    fn set_history(&mut self, history: &History);
}

impl<T: Real> dyn Session<T> {
    /// Reads the state of a flow.
    pub async fn flow(&mut self) -> Result<&mut Flow<T>, Error> {
        self.read_state().await.map(State::flow)
    }

    /// Reads the state of a solid.
    pub async fn solid<const D: usize>(&mut self) -> Result<&Solid<T, D>, Error> {
        self.read_state().await.map(|state| state.solid())
    }
}

/// A precision in which executors run. Each function calls the executor's method for it.
pub trait Scalar: Real {
    fn open(executor: &dyn Executor, start: State<Self>, setup: Setup) -> Opened<Self>;
    fn backend(executor: &dyn Executor, setup: Setup) -> Result<Backend<Self>, Error>;
}

impl Scalar for f32 {
    fn open(executor: &dyn Executor, start: State<Self>, setup: Setup) -> Opened<Self> {
        executor.open_f32(start, setup)
    }

    fn backend(executor: &dyn Executor, setup: Setup) -> Result<Backend<Self>, Error> {
        executor.backend_f32(setup)
    }
}

impl Scalar for f64 {
    fn open(executor: &dyn Executor, start: State<Self>, setup: Setup) -> Opened<Self> {
        executor.open_f64(start, setup)
    }

    fn backend(executor: &dyn Executor, setup: Setup) -> Result<Backend<Self>, Error> {
        executor.backend_f64(setup)
    }
}
