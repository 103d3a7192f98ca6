//! How much memory some work takes.

#[cfg(feature = "count-memory")]
mod heap {
    #![allow(unsafe_code, reason = "the allocator only passes its calls on")]

    use std::alloc::{GlobalAlloc, Layout};
    use std::io::Write;

    use peak_alloc::PeakAlloc;

    /// The global allocator, which tracks peak usage. If an estimate was too low and memory runs
    /// out, it prints a message and exits with status 2, where Rust would abort.
    struct Heap;

    #[global_allocator]
    static HEAP: Heap = Heap;

    fn or_exit(block: *mut u8, bytes: usize) -> *mut u8 {
        if block.is_null() { exhausted(bytes) } else { block }
    }

    #[cold]
    fn exhausted(bytes: usize) -> ! {
        let needed = (PeakAlloc.current_usage() + eddylab_solvers::poisson::mapped_bytes())
            .saturating_add(bytes) as f64
            / 1e9;
        let _ = writeln!(
            std::io::stderr(),
            "error: this needs at least {needed:.2} GB of memory, which the system refuses"
        );
        std::process::exit(2)
    }

    // SAFETY: each call goes to another allocator as it is, and nothing here unwinds or allocates.
    unsafe impl GlobalAlloc for Heap {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            // SAFETY: the caller's promises are those that this needs.
            or_exit(unsafe { PeakAlloc.alloc(layout) }, layout.size())
        }

        unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
            // SAFETY: as in `alloc`.
            or_exit(unsafe { PeakAlloc.alloc_zeroed(layout) }, layout.size())
        }

        unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
            // SAFETY: as in `alloc`.
            or_exit(unsafe { PeakAlloc.realloc(block, layout, size) }, size)
        }

        unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
            // SAFETY: as in `alloc`.
            unsafe { PeakAlloc.dealloc(block, layout) }
        }
    }
}

/// The peak growth of the heap during `work`, plus the bytes that solvers had mapped by its end. It
/// counts every thread, so nothing else may be running.
#[cfg(feature = "count-memory")]
pub(super) async fn peak_of<R>(work: impl Future<Output = R>) -> (R, Option<u64>) {
    use eddylab_solvers::poisson::mapped_bytes;
    use peak_alloc::PeakAlloc;
    PeakAlloc.reset_peak_usage();
    let before = PeakAlloc.current_usage() + mapped_bytes();
    let result = work.await;
    (result, Some((PeakAlloc.peak_usage() + mapped_bytes()).saturating_sub(before) as u64))
}

#[cfg(not(feature = "count-memory"))]
pub(super) async fn peak_of<R>(work: impl Future<Output = R>) -> (R, Option<u64>) {
    (work.await, None)
}
