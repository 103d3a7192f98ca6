//! Runs timed work on one core of each kind: pinned, warmed up, and not throttled.
//!
//! Throttling is found as Jetpack Microbenchmark finds it, by timing a fixed workload. Sensors may
//! be unreadable, and the frequency that they give is only the one that was asked for.

use std::cell::Cell;
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use eddylab_lab::harness::{CorePlacement, Visit, Work};
use eddylab_lab::record::{Conditions, Core, Reading};
use eddylab_simulation::block_on;
use eddylab_solvers::Error;

use crate::log::{MEASURING, say};
use crate::sensors::Sensors;
use crate::{affinity, topology};

/// A core is throttled once the workload takes this many times as long as at first.
const THROTTLED: f64 = 1.1;
/// The CPU frequency governor has raised the clock after this much work.
const WARM_UP: Duration = Duration::from_millis(60);
/// The seconds of one pause for cooling.
const REST: f64 = 3.0;
const ATTEMPTS: usize = 2;
const UNPARK: &str = "turn the screen on and the battery saver off, or leave the cpuset";

pub struct Isolation {
    /// The cores that the process began with.
    initial_affinity: Vec<usize>,
    kinds: Vec<CoreKind>,
    sensors: Sensors,
    /// The core whose frequency is read, during a visit.
    visited: Cell<Option<usize>>,
    cool_down: f64,
}

struct CoreKind {
    core: Core,
    /// The cores of this kind that can be pinned. Empty for work that is not pinned.
    usable: Vec<usize>,
    monitor: ThrottleMonitor,
}

/// Detects throttling by comparing the workload's time with its first time, on a cool core.
#[derive(Default)]
struct ThrottleMonitor {
    cool: Cell<Option<f64>>,
    /// The last wait did not help, so there is no more waiting until the core recovers.
    gave_up: Cell<bool>,
}

/// The least time of a fixed workload, after a warm-up. It is a chain of dependent operations,
/// which measures the clock of the core and nothing else.
fn workload() -> f64 {
    let (begun, mut least) = (Instant::now(), f64::MAX);
    while begun.elapsed() < WARM_UP {
        let start = Instant::now();
        black_box((0..200_000).fold(black_box(1_u64), |x, n| (x ^ x >> 7).wrapping_mul(n | 1)));
        least = least.min(start.elapsed().as_secs_f64());
    }
    least
}

impl ThrottleMonitor {
    fn slowdown(&self, seconds: f64) -> f64 {
        let cool = self.cool.get().unwrap_or(seconds);
        self.cool.set(Some(cool));
        seconds / cool
    }

    /// Waits up to `max_wait` seconds for the core to cool, does the work, and repeats it if it
    /// ends throttled. Returns the attempts, and the slowdown around the last. With zero `max_wait`
    /// it neither waits nor repeats.
    fn regulate(
        &self,
        max_wait: f64,
        mut probe: impl FnMut() -> f64,
        mut rest: impl FnMut(),
        mut work: impl FnMut(),
    ) -> (usize, f64) {
        let mut attempts = 0;
        loop {
            let (mut waited, mut before) = (0.0, self.slowdown(probe()));
            while before > THROTTLED && waited < max_wait && !self.gave_up.get() {
                rest();
                (waited, before) = (waited + REST, self.slowdown(probe()));
            }
            self.gave_up.set(before > THROTTLED);
            work();
            attempts += 1;
            let after = self.slowdown(probe());
            if after <= THROTTLED || attempts == ATTEMPTS || max_wait == 0.0 || self.gave_up.get() {
                return (attempts, before.max(after));
            }
        }
    }
}

impl Isolation {
    /// Finds the kinds of core, keeps those that are `wanted` (all, if none is), and says what
    /// cannot be done here.
    pub fn new(
        root: &Path,
        wanted: &[String],
        is_pinned: bool,
        cool_down: f64,
    ) -> Result<Self, Error> {
        let (initial_affinity, sensors) = (affinity::allowed(), Sensors::new(root));
        let mut clusters = topology::clusters(root, &initial_affinity);
        if let Some(name) =
            wanted.iter().find(|name| clusters.iter().all(|kind| kind.name != **name))
        {
            return Err(Error::unknown(
                "kind of core",
                name,
                clusters.iter().map(|kind| &*kind.name),
            ));
        }
        clusters.retain(|kind| is_pinned && (wanted.is_empty() || wanted.contains(&kind.name)));
        let mut kinds = Vec::new();
        for core in clusters {
            // The first core takes most interrupts, so the last are preferred.
            let usable = affinity::usable(&core.cpus);
            match usable.is_empty() {
                false => kinds.push(CoreKind { core, usable, monitor: ThrottleMonitor::default() }),
                true if !wanted.is_empty() => {
                    let (name, cpus) = (core.name, core.cpus);
                    let reason = format!(
                        "the system refuses to pin a thread to the {name} cores {cpus:?}: {UNPARK}"
                    );
                    return Err(Error::Failed { reason });
                }
                true => say(format_args!(
                    "warning: the system refuses to pin a thread to the {} cores {:?}, so they are not measured apart: {UNPARK}",
                    core.name, core.cpus
                )),
            }
        }
        if kinds.is_empty() {
            let mut core = Core::default();
            (core.name, core.cpus) = ("unpinned".to_owned(), initial_affinity.clone());
            kinds.push(CoreKind { core, usable: Vec::new(), monitor: ThrottleMonitor::default() });
        }
        let reading = sensors.read(kinds[0].core.cpus.first().copied());
        let unread =
            [("frequency", reading.khz.is_none()), ("temperature", reading.celsius.is_none())];
        for (what, _) in unread.into_iter().filter(|own| own.1) {
            say(format_args!(
                "warning: the {what} cannot be read, and is left out; throttling is still found by timing"
            ));
        }
        Ok(Self {
            initial_affinity,
            kinds,
            sensors,
            visited: Cell::new(None),
            cool_down: cool_down.max(0.0),
        })
    }

    /// The kinds of core that it measures.
    pub fn kinds(&self) -> Vec<Core> {
        self.kinds.iter().map(|kind| kind.core.clone()).collect()
    }

    /// Times the workload on every kind of core, before anything has warmed the machine.
    pub fn calibrate(&self) {
        (0..self.kinds.len()).for_each(|core| _ = self.pinned(core, 1, false, &|| {}));
    }

    /// Does the work of a [`visit`](CorePlacement::visit).
    fn pinned(&self, core: usize, threads: usize, is_sustained: bool, work: &dyn Fn()) -> Visit {
        let (kind, mut conditions) = (&self.kinds[core], Conditions::default());
        let mut cpus: Vec<usize> = kind.usable.iter().copied().take(threads).collect();
        cpus.sort_unstable();
        // A core may have been parked again since it was last used.
        let was_pinned =
            !cpus.is_empty() && !affinity::usable(&cpus).is_empty() && affinity::pin(&cpus);
        self.visited.set(cpus.last().copied());
        let rest = || {
            say(format_args!("{MEASURING}waiting for the {} core to cool", kind.core.name));
            std::thread::sleep(Duration::from_secs_f64(REST));
            affinity::pin(&self.initial_affinity);
            affinity::usable(&cpus);
            affinity::pin(&cpus);
        };
        // Work that is not pinned moves between fast and slow cores, which is not throttling.
        let max_wait = if was_pinned { self.cool_down } else { 0.0 };
        if is_sustained {
            kind.monitor.regulate(max_wait, workload, rest, || {});
        }
        let (attempts, slowdown) = kind.monitor.regulate(
            if is_sustained { 0.0 } else { max_wait },
            workload,
            rest,
            || {
                conditions.readings[0] = self.read_sensors();
                work();
                conditions.readings[1] = self.read_sensors();
            },
        );
        (conditions.attempts, conditions.slowdown) = (attempts, slowdown as f32);
        conditions.throttled = was_pinned && slowdown > THROTTLED;
        if was_pinned && affinity::allowed() == cpus {
            conditions.pinned = cpus;
        } else if !cpus.is_empty() {
            say(format_args!(
                "warning: the thread did not stay pinned to the {} cores, so the record is marked unpinned: keep the screen on",
                kind.core.name
            ));
        }
        affinity::pin(&self.initial_affinity);
        Visit { core: Some(kind.core.clone()), conditions: Some(conditions), load: None }
    }
}

impl CorePlacement for Isolation {
    fn cores(&self) -> usize {
        self.kinds.len()
    }

    fn visit<'a>(
        &'a self,
        core: usize,
        threads: usize,
        is_sustained: bool,
        work: &'a dyn Fn() -> Work<'a>,
    ) -> Work<'a, Visit> {
        // A pin belongs to this thread, so the work must finish on it.
        Box::pin(async move { self.pinned(core, threads, is_sustained, &|| block_on(work())) })
    }

    fn read_sensors(&self) -> Reading {
        self.sensors.read(self.visited.get())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The attempts, the slowdown and the rests, for a core whose workload takes these times in
    /// turn.
    fn regulate(monitor: &ThrottleMonitor, max_wait: f64, times: &[f64]) -> (usize, f64, usize) {
        let (mut times, mut rests) = (times.iter(), 0);
        let (attempts, slowdown) =
            monitor.regulate(max_wait, || *times.next().unwrap(), || rests += 1, || {});
        assert_eq!(times.next(), None);
        (attempts, slowdown, rests)
    }

    #[test]
    fn work_that_ends_throttled_is_done_again_once_the_core_has_cooled() {
        let monitor = ThrottleMonitor::default();
        assert_eq!(regulate(&monitor, 60.0, &[2.0, 2.125]), (1, 1.0625, 0));
        assert_eq!(regulate(&monitor, 60.0, &[2.0, 3.0, 3.0, 2.5, 2.0, 2.0]), (2, 1.0, 2));
        assert_eq!(regulate(&monitor, 0.0, &[2.0, 3.0]), (1, 1.5, 0));
    }

    #[test]
    fn a_core_that_never_cools_is_waited_for_once() {
        let monitor = ThrottleMonitor { cool: Cell::new(Some(2.0)), ..ThrottleMonitor::default() };
        assert_eq!(regulate(&monitor, 2.0 * REST, &[3.0; 4]), (1, 1.5, 2));
        assert_eq!(regulate(&monitor, 2.0 * REST, &[3.0; 2]), (1, 1.5, 0));
    }
}
