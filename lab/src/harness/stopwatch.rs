//! The clock around a kernel.

use eddylab_solvers::poisson::{Backend, Operator, Poisson};
use eddylab_solvers::{Error, Kernel, Pace, Progress, Real};
use web_time::Instant;

/// A backend that adds up the time of its own calls, so that whatever the caller does between
/// them, such as checking residuals, is left out. An outside solver's own timing replaces the
/// clock's, which includes the transport.
pub struct Stopwatch<'a, T: Real> {
    backend: &'a mut Backend<T>,
    seconds: f64,
}

impl<'a, T: Real> Stopwatch<'a, T> {
    /// Starts at zero.
    pub fn new(backend: &'a mut Backend<T>) -> Self {
        backend.take_own_seconds();
        Self { backend, seconds: 0.0 }
    }

    /// The seconds since the last lap.
    pub fn lap(&mut self) -> f64 {
        std::mem::take(&mut self.seconds)
    }

    /// [`Backend::prepare`], timed.
    pub fn prepare(&mut self, operator: &Operator) -> Result<(), Error> {
        self.time(|backend| backend.prepare(operator))
    }

    /// [`Backend::predict`], timed.
    pub fn predict(&mut self, problem: &mut Poisson<T>) {
        let seconds = seconds_of(|| self.backend.predict(problem)).1;
        self.seconds += self.backend.guess_mut().take_own_seconds().unwrap_or(seconds);
    }

    /// [`Backend::remember`], timed.
    pub fn remember(&mut self, problem: &Poisson<T>) {
        self.seconds += seconds_of(|| self.backend.remember(problem)).1;
    }

    fn time<R>(&mut self, work: impl FnOnce(&mut Backend<T>) -> R) -> R {
        let (result, seconds) = seconds_of(|| work(self.backend));
        self.seconds += self.backend.take_own_seconds().unwrap_or(seconds);
        result
    }
}

/// The result of `work`, and how long it took.
pub(super) fn seconds_of<R>(work: impl FnOnce() -> R) -> (R, f64) {
    let start = Instant::now();
    let result = work();
    (result, start.elapsed().as_secs_f64())
}

/// The mean time of `work`, repeated until it has taken `shortest` seconds.
pub(super) fn mean_seconds(shortest: f64, mut work: impl FnMut()) -> f64 {
    let (start, mut repeats) = (Instant::now(), 0.0);
    loop {
        work();
        repeats += 1.0;
        let seconds = start.elapsed().as_secs_f64();
        if seconds >= shortest {
            return seconds / repeats;
        }
    }
}

impl<T: Real> Kernel for Stopwatch<'_, T> {
    type Problem = Poisson<T>;

    fn start(&mut self, problem: &mut Poisson<T>) -> Result<(), Error> {
        self.time(|backend| backend.start(problem))
    }

    fn step(&mut self, problem: &mut Poisson<T>, count: usize) -> Progress {
        self.time(|backend| backend.step(problem, count))
    }

    fn finish(&mut self, problem: &mut Poisson<T>) {
        self.time(|backend| backend.finish(problem));
    }

    fn pace(&self) -> Pace {
        self.backend.pace()
    }

    fn delegate(&self) -> Option<&str> {
        self.backend.delegate()
    }
}
