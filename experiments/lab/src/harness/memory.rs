//! How much memory some work takes.

#[cfg(feature = "count-memory")]
#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

/// The most bytes that the heap gained during `work`, with those that solvers had mapped by its
/// end. It counts every thread, so nothing else may be running.
#[cfg(feature = "count-memory")]
pub(super) fn peak_of<R>(work: impl FnOnce() -> R) -> (R, Option<u64>) {
    use eddylab_solvers::poisson::mapped_bytes;
    HEAP.reset_peak_usage();
    let before = HEAP.current_usage() + mapped_bytes();
    let result = work();
    (result, Some((HEAP.peak_usage() + mapped_bytes()).saturating_sub(before) as u64))
}

#[cfg(not(feature = "count-memory"))]
pub(super) fn peak_of<R>(work: impl FnOnce() -> R) -> (R, Option<u64>) {
    (work(), None)
}
