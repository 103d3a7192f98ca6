//! Refuses work that cannot fit in memory, before anything is allocated for it.

use std::sync::LazyLock;

use sysinfo::System;

/// The machine's memory, or its container's if that is less. Zero where it cannot be read.
static TOTAL: LazyLock<u64> = LazyLock::new(|| {
    let mut system = System::new();
    system.refresh_memory();
    let container = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
    system.total_memory().min(container)
});

/// Checks that there is room for `count` things of `bytes` each.
pub fn require(count: u64, bytes: u64, things: &str) -> Result<(), String> {
    let (needed, total) = (count as f64 * bytes as f64, *TOTAL as f64);
    if needed > total && total > 0.0 {
        let [needed, total] = [needed, total].map(|bytes| crate::format::number(bytes / 1e9));
        return Err(format!(
            "{count} {things} need about {needed} GB, but the memory is {total} GB"
        ));
    }
    Ok(())
}
