//! Which code runs, on which vector instructions and on how many threads.

mod passes;

use std::mem::discriminant;
use std::sync::Arc;

use fearless_simd::{Level, Simd};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Error;

/// Which of a method's two implementations runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Implementation {
    /// Scalar loops that read like the textbook. They are the reference.
    Plain,
    /// Vectorised, blocked for the cache, and threaded.
    Tuned,
}

/// The processor as kernels may use it. The default is the tuned code, on the widest vector
/// instructions found at run time, on the calling thread alone.
///
/// Results are bit-identical for any number of threads, but not across instruction sets.
#[derive(Debug, Clone)]
pub struct Cpu {
    pub(crate) level: Level,
    implementation: Implementation,
    pool: Option<Arc<ThreadPool>>,
}

/// On fewer cells than this, threads cost more in waking up than they save.
const CELLS_TO_WAKE: usize = 128 * 1024;
/// Once the pool is awake, each thread needs this many cells to be worth using.
const CELLS_PER_THREAD: usize = 8 * 1024;
/// A pass is cut into up to this many parts for each thread, so that a fast core can take over
/// work from a slow one.
const PARTS_PER_THREAD: usize = 4;
/// The fewest cells in such a part.
const CELLS_PER_PART: usize = 32 * 1024;
const MAX_THREADS: usize = 1024;

impl Default for Cpu {
    fn default() -> Self {
        Self::new()
    }
}

impl Cpu {
    /// The default processor.
    pub fn new() -> Self {
        #[cfg(feature = "scalar")]
        let level = Level::fallback();
        #[cfg(not(feature = "scalar"))]
        let level = Level::new();
        Self { level: widest(level).1, implementation: Implementation::Tuned, pool: None }
    }

    /// Chooses the plain or the tuned code.
    pub fn with_implementation(self, implementation: Implementation) -> Self {
        Self { implementation, ..self }
    }

    /// Lets large problems use a rayon pool of `threads` threads. Clones share the pool.
    pub fn with_threads(self, threads: usize) -> Result<Self, Error> {
        let pool = match threads {
            1 => None,
            2..=MAX_THREADS => {
                let failed =
                    |cause| Error::Failed { reason: format!("cannot start threads: {cause}") };
                Some(Arc::new(
                    ThreadPoolBuilder::new().num_threads(threads).build().map_err(failed)?,
                ))
            }
            _ => {
                return Err(Error::value(
                    "the thread count",
                    threads,
                    format!("1 to {MAX_THREADS}"),
                ));
            }
        };
        Ok(Self { pool, ..self })
    }

    /// This processor once for each instruction set that it has, widest first.
    pub fn each_simd(&self) -> Vec<Self> {
        instruction_sets(self.level).map(|(_, level)| Self { level, ..self.clone() }).collect()
    }

    /// The name of the instruction set in use, such as `avx2` or `neon`.
    pub fn simd(&self) -> &'static str {
        widest(self.level).0
    }

    /// The plain or the tuned code.
    pub fn implementation(&self) -> Implementation {
        self.implementation
    }

    /// The most threads that a kernel may use.
    pub fn threads(&self) -> usize {
        self.pool().map_or(1, |pool| pool.current_num_threads())
    }

    /// Whether `other` has the same implementation, instruction set and thread pool.
    pub(crate) fn is(&self, other: &Self) -> bool {
        let key = |cpu: &Self| {
            (cpu.implementation, discriminant(&cpu.level), cpu.pool.as_ref().map(Arc::as_ptr))
        };
        key(self) == key(other)
    }

    pub(crate) fn is_tuned(&self) -> bool {
        self.implementation == Implementation::Tuned
    }

    /// WebAssembly without atomics cannot start threads. Saying so here leaves the threaded copy of
    /// each pass out of the web page.
    #[inline(always)]
    fn pool(&self) -> Option<&ThreadPool> {
        let has_threads = cfg!(any(not(target_family = "wasm"), target_feature = "atomics"));
        self.pool.as_deref().filter(|_| has_threads)
    }

    /// Whether the calling thread belongs to the pool, as it does within [`Self::enter`].
    fn is_entered(&self) -> bool {
        self.pool().is_some_and(|pool| pool.current_thread_index().is_some())
    }

    /// How many parts to cut a pass over `cells` cells into. Outside [`Self::enter`] it is one.
    pub(crate) fn parts_for(&self, cells: usize) -> usize {
        match self.threads().min(cells / CELLS_PER_THREAD) {
            threads if threads > 1 && self.is_entered() => {
                (cells / CELLS_PER_PART).clamp(threads, PARTS_PER_THREAD * threads)
            }
            _ => 1,
        }
    }

    /// Whether [`Self::enter`] uses the pool for a problem of `cells` cells.
    pub(crate) fn wakes_for(&self, cells: usize) -> bool {
        self.pool().is_some() && cells >= CELLS_TO_WAKE
    }

    /// Runs `work` in the rayon pool, if `cells` cells are enough to pay for it. Passes within
    /// `work` can then run in parallel, without entering the pool again for each.
    pub(crate) fn enter<R: Send>(&self, cells: usize, work: impl FnOnce() -> R + Send) -> R {
        match self.pool().filter(|_| self.wakes_for(cells)) {
            Some(pool) => {
                // Passed as a trait object, so that rayon's code is compiled once.
                let (mut work, mut result) = (Some(work), None);
                let call: &mut (dyn FnMut() + Send) =
                    &mut || result = work.take().map(|work| work());
                pool.install(call);
                result.expect("the pool has run the work")
            }
            None => work(),
        }
    }

    /// Calls `work` for each of `0..parts`, in parallel within [`Self::enter`].
    pub(crate) fn fork(&self, parts: usize, work: &(dyn Fn(usize) + Sync)) {
        if parts > 1 && self.is_entered() {
            (0..parts).into_par_iter().with_max_len(1).for_each(work);
        } else {
            (0..parts).for_each(work);
        }
    }
}

/// The instruction sets up to `level`, widest first. Never empty. A processor with SSE4.2 but no
/// AVX2 runs the SSE2 code, so `.cargo/config.toml` leaves that level out of the build.
fn instruction_sets(level: Level) -> impl Iterator<Item = (&'static str, Level)> {
    let sets = [
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        level.as_avx512().map(|simd| ("avx512", simd.level())),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        level.as_avx2().map(|simd| ("avx2", simd.level())),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        level.as_sse2().map(|simd| ("sse2", simd.level())),
        #[cfg(target_arch = "aarch64")]
        level.as_neon().map(|simd| ("neon", simd.level())),
        #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
        level.as_wasm_simd128().map(|simd| ("simd128", simd.level())),
        level.is_fallback().then_some(("scalar", level)),
    ];
    sets.into_iter().flatten()
}

fn widest(level: Level) -> (&'static str, Level) {
    instruction_sets(level).next().expect("there is always one")
}
