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
    /// The part of the time that `start` and `finish` took.
    loading: f64,
    /// When the last lap ended, if laps are read from the wall clock instead.
    last_lap: Option<Instant>,
    is_self_timed: bool,
}

impl<'a, T: Real> Stopwatch<'a, T> {
    /// Starts at zero.
    pub fn new(backend: &'a mut Backend<T>) -> Self {
        backend.take_own_seconds();
        Self { backend, seconds: 0.0, loading: 0.0, last_lap: None, is_self_timed: false }
    }

    /// A stopwatch whose laps are wall time, including the time between the backend's calls.
    pub(super) fn wall(backend: &'a mut Backend<T>) -> Self {
        Self {
            backend,
            seconds: 0.0,
            loading: 0.0,
            last_lap: Some(Instant::now()),
            is_self_timed: false,
        }
    }

    /// The seconds since the last lap.
    pub fn lap(&mut self) -> f64 {
        let Some(last) = &mut self.last_lap else { return std::mem::take(&mut self.seconds) };
        let before = std::mem::replace(last, Instant::now());
        (*last - before).as_secs_f64()
    }

    /// The seconds of `start` and `finish` since the last call.
    pub(super) fn take_loading(&mut self) -> f64 {
        std::mem::take(&mut self.loading)
    }

    /// Whether the backend has reported any time of its own.
    pub(super) fn is_self_timed(&self) -> bool {
        self.is_self_timed
    }

    /// [`Backend::prepare`], timed.
    pub fn prepare(&mut self, operator: &Operator) -> Result<(), Error> {
        self.time(|backend| backend.prepare(operator)).0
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

    fn time<R>(&mut self, work: impl FnOnce(&mut Backend<T>) -> R) -> (R, f64) {
        if self.last_lap.is_some() {
            return (work(self.backend), 0.0);
        }
        let (result, measured) = seconds_of(|| work(self.backend));
        let reported = self.backend.take_own_seconds();
        self.is_self_timed |= reported.is_some();
        self.seconds += reported.unwrap_or(measured);
        (result, reported.unwrap_or(measured))
    }
}

/// The result of `work`, and how long it took.
pub fn seconds_of<R>(work: impl FnOnce() -> R) -> (R, f64) {
    let start = Instant::now();
    let result = work();
    (result, start.elapsed().as_secs_f64())
}

/// The mean time of `work`, repeated until it has taken `shortest` seconds.
pub fn mean_seconds(shortest: f64, mut work: impl FnMut()) -> f64 {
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
        let (started, seconds) = self.time(|backend| backend.start(problem));
        self.loading += seconds;
        started
    }

    fn step(&mut self, problem: &mut Poisson<T>, count: usize) -> Progress {
        self.time(|backend| backend.step(problem, count)).0
    }

    fn finish(&mut self, problem: &mut Poisson<T>) {
        self.loading += self.time(|backend| backend.finish(problem)).1;
    }

    fn pace(&self) -> Pace {
        self.backend.pace()
    }

    fn delegate(&self) -> Option<&str> {
        self.backend.delegate()
    }
}
