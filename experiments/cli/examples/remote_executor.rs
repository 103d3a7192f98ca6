//! eddylab on a test executor that behaves like a GPU: every step and every read has to wait, and
//! callers only ever see a copy of its fields. The CPU does its arithmetic.

use std::task::Poll;

use eddylab_simulation::cpu::CpuExecutor;
use eddylab_simulation::executor::{
    Device, Executor, History, Opened, Pending, Scalar, Session, Setup, State, StepInputs,
    StepStats,
};
use eddylab_solvers::poisson::Poisson;
use eddylab_solvers::{Error, Real, Registry};

/// The time that it reports for every stage, so that a test can tell who timed a frame.
const STAGE_SECONDS: f64 = 1.234e-3;

struct Remote;

impl Executor for Remote {
    fn describe(&self) -> Device {
        Device { name: Some("test executor".to_owned()), is_emulated: true }
    }

    fn open_f32(&self, start: State<f32>, setup: Setup) -> Opened<f32> {
        open(start, setup)
    }

    fn open_f64(&self, start: State<f64>, setup: Setup) -> Opened<f64> {
        open(start, setup)
    }
}

fn open<T: Scalar>(start: State<T>, setup: Setup) -> Opened<T> {
    Ok(Box::new(RemoteSession { device: T::open(&CpuExecutor, start, setup)?, download: None }))
}

struct RemoteSession<T: Real> {
    device: Box<dyn Session<T>>,
    download: Option<State<T>>,
}

/// A history that the CPU's executor cannot read.
struct RemoteHistory(History);

/// Returns to the caller, and is woken by another thread.
async fn wait() {
    let mut has_waited = false;
    std::future::poll_fn(|context| {
        if std::mem::replace(&mut has_waited, true) {
            return Poll::Ready(());
        }
        let waker = context.waker().clone();
        std::thread::spawn(move || waker.wake());
        Poll::Pending
    })
    .await;
}

impl<T: Real> Session<T> for RemoteSession<T> {
    fn step<'a>(&'a mut self, inputs: &'a StepInputs) -> Pending<'a, StepStats> {
        Box::pin(async move {
            wait().await;
            let mut stats = self.device.step(inputs).await?;
            stats.seconds.iter_mut().for_each(|stage| stage.1 = STAGE_SECONDS);
            Ok(stats)
        })
    }

    fn read_state(&mut self) -> Pending<'_, &mut State<T>> {
        Box::pin(async move {
            wait().await;
            Ok(self.download.insert(self.device.read_state().await?.clone()))
        })
    }

    fn write_state(&mut self, state: State<T>) {
        self.device.write_state(state);
    }

    fn prepare(&mut self) -> Result<(), Error> {
        self.device.prepare()
    }

    fn set_backend(&mut self, registry: &Registry, name: &str) -> Result<(), Error> {
        self.device.set_backend(registry, name)
    }

    fn remember(&mut self, pressure: &Poisson<T>) {
        self.device.remember(pressure);
    }

    fn history(&mut self) -> History {
        Box::new(RemoteHistory(self.device.history()))
    }

    fn set_history(&mut self, history: &History) {
        let RemoteHistory(own) = history.downcast_ref().expect("a history of this executor");
        self.device.set_history(own);
    }
}

fn main() -> std::process::ExitCode {
    eddylab::run_on(&Remote, Registry::standard())
}
