//! Keeps one case's panic or slowness from ending the others.

use std::panic::AssertUnwindSafe;

use eddylab_solvers::Error;
use futures_lite::FutureExt;
use web_time::Instant;

/// Receives the progress of a batch, from any thread.
pub trait Observer: Sync {
    /// Work on the case at this place has begun. If it is still going long after its `timeout`, it
    /// is stuck within one call, and only the end of the process can stop it.
    fn entered(&self, _place: usize, _timeout: Option<f64>) {}
    /// Work on the case at this place has ended.
    fn left(&self, _place: usize) {}
    /// Whether the batch should end now, with an error and without its unfinished cases.
    fn is_interrupted(&self) -> bool {
        false
    }
    /// This many more cases are done.
    fn advanced(&self, _cases: usize) {}
    /// Reports the progress of a long case, as text.
    fn remark(&self, _text: &str) {}
}

impl Observer for () {}

#[derive(Clone, Copy)]
pub(super) struct Guard<'a> {
    pub observer: &'a dyn Observer,
    pub timeout: Option<f64>,
}

/// The timeout of the current work. Checking it also checks for an interruption.
#[derive(Clone, Copy)]
pub(super) struct Deadline<'a> {
    observer: &'a dyn Observer,
    start: Instant,
    timeout: Option<f64>,
}

pub(super) fn interruption(observer: &dyn Observer) -> Result<(), Error> {
    if observer.is_interrupted() {
        Err(Error::Failed { reason: "it was interrupted".to_owned() })
    } else {
        Ok(())
    }
}

impl Deadline<'_> {
    pub fn check(self) -> Result<(), Error> {
        match self.timeout.filter(|&timeout| self.start.elapsed().as_secs_f64() > timeout) {
            Some(timeout) => Err(Error::Failed { reason: format!("timed out after {timeout} s") }),
            None => interruption(self.observer),
        }
    }
}

impl<'a> Guard<'a> {
    /// Runs work on one case, and turns an error, a panic or a timeout into a message.
    pub async fn run<R>(
        self,
        place: usize,
        work: impl AsyncFnOnce(Deadline<'a>) -> Result<R, Error>,
    ) -> Result<R, String> {
        self.observer.entered(place, self.timeout);
        let deadline =
            Deadline { observer: self.observer, start: Instant::now(), timeout: self.timeout };
        // Unwinding is safe: whatever the work has touched is dropped, or reported as failed.
        let result = AssertUnwindSafe(work(deadline)).catch_unwind().await;
        self.observer.left(place);
        match result {
            Ok(result) => result.map_err(|cause| cause.to_string()),
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                Err(format!(
                    "panicked: {}",
                    text.or(panic.downcast_ref().copied()).unwrap_or("no message")
                ))
            }
        }
    }
}
