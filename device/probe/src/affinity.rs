//! Which cores the calling thread may run on. Threads that it starts inherit them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

#[cfg(any(target_os = "linux", target_os = "android"))]
mod system {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

    pub fn allowed() -> Vec<usize> {
        let set = sched_getaffinity(None).unwrap_or_default();
        (0..CpuSet::MAX_CPU).filter(|&cpu| set.is_set(cpu)).collect()
    }

    pub fn request(cpus: &[usize]) {
        let mut set = CpuSet::new();
        cpus.iter().filter(|&&cpu| cpu < CpuSet::MAX_CPU).for_each(|&cpu| set.set(cpu));
        // A refusal shows when the mask is read back.
        let _ = sched_setaffinity(None, &set);
    }
}

#[cfg(not(any(target_os = "linux", target_os = "android")))]
mod system {
    pub fn allowed() -> Vec<usize> {
        Vec::new()
    }

    pub fn request(_: &[usize]) {}
}

pub use system::allowed;

/// Pins the thread, and says whether it worked: a cpuset can narrow a request silently.
pub fn pin(cpus: &[usize]) -> bool {
    system::request(cpus);
    allowed() == cpus
}

/// The `cpus` that a thread can be pinned to, in reverse order. Snapdragon parks its prime core
/// while the machine is idle, and refuses a pin to it. So if all refuse, the cores that the thread
/// may use are kept busy for a moment, while it tries again.
pub fn usable(cpus: &[usize]) -> Vec<usize> {
    let initial_affinity = allowed();
    let attempt = || {
        let found = Vec::from_iter(cpus.iter().rev().copied().filter(|&cpu| pin(&[cpu])));
        pin(&initial_affinity);
        Some(found).filter(|found| !found.is_empty())
    };
    attempt().or_else(|| under_load(2 * initial_affinity.len(), attempt)).unwrap_or_default()
}

/// Retries `attempt` while `threads` threads spin, and returns its first success.
fn under_load<R>(threads: usize, mut attempt: impl FnMut() -> Option<R>) -> Option<R> {
    let is_done = AtomicBool::new(false);
    let spin = || {
        while !is_done.load(Ordering::Relaxed) {
            std::hint::spin_loop();
        }
    };
    std::thread::scope(|scope| {
        (0..threads).for_each(|_| drop(scope.spawn(spin)));
        let pause = |_: &_| std::thread::sleep(Duration::from_millis(25));
        let found = (0..20).inspect(pause).find_map(|_| attempt());
        is_done.store(true, Ordering::Relaxed);
        found
    })
}
