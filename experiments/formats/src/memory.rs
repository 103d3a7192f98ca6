//! Refuses work that cannot fit in memory, before anything is allocated for it.

use std::sync::LazyLock;

use sysinfo::System;

/// The bytes that a command may use, and what limits them. Zero where that cannot be read.
static MEMORY_LIMIT: LazyLock<(u64, &str)> = LazyLock::new(|| {
    let mut system = System::new();
    system.refresh_memory();
    let container = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
    let machine = (system.total_memory().min(container), "there is");
    process_limit()
        .map_or(machine, |left| machine.min((left, "the process's limit (ulimit) leaves")))
});

/// What `ulimit -v` and `ulimit -d` leave, beside the program itself and the stacks and arenas of
/// its threads.
#[cfg(unix)]
fn process_limit() -> Option<u64> {
    use rustix::process::{Resource, getrlimit};
    const RESERVED: u64 = 200_000_000;
    let limits = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
    limits.into_iter().flatten().min().map(|limit| limit - RESERVED.min(limit / 2))
}

#[cfg(not(unix))]
fn process_limit() -> Option<u64> {
    None
}

/// How many items of `bytes` each fit in memory.
pub fn max_items(bytes: u64) -> usize {
    usize::try_from(MEMORY_LIMIT.0 / bytes.max(1))
        .ok()
        .filter(|_| MEMORY_LIMIT.0 > 0)
        .unwrap_or(usize::MAX)
}

/// Checks that there is room for `count` things of `bytes` each.
pub fn require(count: u64, bytes: u64, things: &str) -> Result<(), String> {
    let (needed, (room, limit)) = (count as f64 * bytes as f64, *MEMORY_LIMIT);
    if needed > room as f64 && room > 0 {
        let [needed, room] = [needed, room as f64].map(|bytes| crate::format::number(bytes / 1e9));
        return Err(format!(
            "{count} {things} need about {needed} GB of memory, but {limit} {room} GB"
        ));
    }
    Ok(())
}

/// The bytes per cell that a backend needs beyond a few vectors. A Cholesky factor has about 4 log₂
/// n entries per row in 2D, and 16 ∛n in 3D with its scratch space.
pub fn solver_bytes(backend: &str, extents: &[usize]) -> u64 {
    let cells = extents.iter().product::<usize>() as f64;
    let backend = backend.trim().to_lowercase();
    let entries = match extents.len() {
        // The assembled matrix, and all the levels.
        _ if backend.starts_with("amg") || backend.contains("=amg") => 0.0,
        _ if !backend.starts_with("cholesky") => return 0,
        3 if !extents.contains(&1) => 16.0 * cells.cbrt(),
        _ => 4.0 * cells.log2(),
    };
    300 + 8 * entries as u64
}

/// The bytes that the tuned transfer needs in f64 for `particles` spread over a grid of `nodes`: a
/// tile and a block of nodes for each block of 512 cells that they reach.
pub fn tile_bytes(particles: u64, nodes: u64) -> u64 {
    particles.min(nodes.div_ceil(512)) * 60_000
}
