//! Which cores the calling thread may run on. Threads that it starts inherit them.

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

/// Pins the thread, and says whether that held: a cpuset narrows a request without a word.
pub fn pin(cpus: &[usize]) -> bool {
    system::request(cpus);
    allowed() == cpus
}
