//! Notices other programs that take the processor from timed work, and times it again.
//!
//! Work whose thread ran for most of its wall time was not disturbed. That test fails for work that
//! blocks on another process, a GPU or a display. So the thread also spins before and after the
//! work, and measures how long it was descheduled.

use std::time::Duration;

use web_time::Instant;

use crate::record::Load;

/// Undisturbed work has at least this share of a core.
const LEAST_SHARE: f32 = 0.8;
/// A few of a scheduler's time slices.
const SPIN: Duration = Duration::from_millis(10);
/// A longer gap between two readings of the clock means that the thread was descheduled.
const GAP: Duration = Duration::from_micros(200);

fn cpu_seconds() -> Option<f64> {
    #[cfg(unix)]
    {
        let time = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
        Some(time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9)
    }
    #[cfg(not(unix))]
    None
}

/// Spins briefly, and says whether the thread had at least [`LEAST_SHARE`] of a core.
fn is_quiet() -> bool {
    let start = Instant::now();
    let (mut last, mut lost) = (start, Duration::ZERO);
    while last - start < SPIN {
        let before = std::mem::replace(&mut last, Instant::now());
        lost += Some(last - before).filter(|gap| *gap > GAP).unwrap_or_default();
    }
    lost < (last - start).mul_f32(1.0 - LEAST_SHARE)
}

/// Does the work once. It also says whether the machine is quiet afterwards.
async fn attempt<R>(work: impl Future<Output = R>) -> (R, Load, bool) {
    let (start, cpu_start, was_quiet) = (Instant::now(), cpu_seconds(), is_quiet());
    let result = work.await;
    let seconds = start.elapsed().as_secs_f32();
    let cpu_seconds = cpu_seconds().zip(cpu_start).map(|(end, start)| (end - start) as f32);
    let has_run = cpu_seconds.is_some_and(|own| own >= LEAST_SHARE * seconds);
    let is_quiet = has_run || is_quiet();
    let disturbed = !(has_run || was_quiet && is_quiet);
    (result, Load { seconds, cpu_seconds, attempts: 1, disturbed }, is_quiet)
}

/// Disturbed work is done a second time, and a third if the machine has become quiet by then.
async fn repeat<R>(
    most: usize,
    mut attempt: impl AsyncFnMut() -> (R, Load, bool),
) -> (R, Option<Load>) {
    let mut attempts = 0;
    loop {
        let (result, load, is_quiet) = attempt().await;
        attempts += 1;
        if !load.disturbed || attempts == most || attempts > 1 && !is_quiet {
            return (result, Some(Load { attempts, ..load }));
        }
    }
}

/// Does timed work, and again if it was disturbed and `may_repeat`. A browser's clock is too coarse
/// to tell.
pub(super) async fn watch<R>(
    may_repeat: bool,
    mut work: impl AsyncFnMut() -> R,
) -> (R, Option<Load>) {
    if cfg!(target_family = "wasm") {
        return (work().await, None);
    }
    repeat(if may_repeat { 3 } else { 1 }, async || attempt(work()).await).await
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For attempts that are disturbed or not, and end on a quiet machine or not.
    fn outcome(most: usize, attempts: &[(bool, bool)]) -> (usize, bool) {
        let mut each =
            attempts.iter().map(|own| ((), Load { disturbed: own.0, ..Load::default() }, own.1));
        let load =
            futures_lite::future::block_on(repeat(most, async || each.next().unwrap())).1.unwrap();
        (load.attempts, load.disturbed)
    }

    #[test]
    fn disturbed_work_is_timed_again_and_marked_only_if_it_stays_so() {
        let (clean, busy, passing) = ((false, true), (true, false), (true, true));
        assert_eq!(outcome(3, &[clean]), (1, false));
        assert_eq!(outcome(3, &[busy, clean]), (2, false));
        assert_eq!(outcome(3, &[busy, passing, clean]), (3, false));
        assert_eq!(outcome(3, &[busy, busy]), (2, true));
        assert_eq!(outcome(3, &[passing; 3]), (3, true));
        assert_eq!(outcome(1, &[passing]), (1, true));
    }
}
