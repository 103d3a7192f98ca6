//! Which code runs, on which vector instructions and on how many threads.

use std::sync::Arc;

use fearless_simd::{Level, Simd};
use rayon::prelude::*;

use crate::Error;

/// Every method exists twice.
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
    pool: Option<Arc<rayon::ThreadPool>>,
}

/// With fewer cells than this for each, threads cost more in waking up than they save.
const CELLS_PER_THREAD: usize = 48 * 1024;
const MAX_THREADS: usize = 1024;

impl Default for Cpu {
    fn default() -> Self {
        Self::new()
    }
}

impl Cpu {
    /// The default processor.
    pub fn new() -> Self {
        Self { level: Level::new(), implementation: Implementation::Tuned, pool: None }
    }

    /// Chooses the plain or the tuned code.
    pub fn with_implementation(self, implementation: Implementation) -> Self {
        Self { implementation, ..self }
    }

    /// Lets large problems use up to `threads` threads. Clones share them.
    pub fn with_threads(self, threads: usize) -> Result<Self, Error> {
        let pool = match threads {
            1 => None,
            2..=MAX_THREADS => {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
                let failed =
                    |cause| Error::Failed { reason: format!("cannot start threads: {cause}") };
                Some(Arc::new(pool.map_err(failed)?))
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
        instruction_sets(self.level)
            .into_iter()
            .map(|(_, level)| Self { level, ..self.clone() })
            .collect()
    }

    /// The name of the instruction set in use, such as `avx2` or `neon`.
    pub fn simd(&self) -> &'static str {
        instruction_sets(self.level)[0].0
    }

    /// The plain or the tuned code.
    pub fn implementation(&self) -> Implementation {
        self.implementation
    }

    /// The most threads that a kernel may use.
    pub fn threads(&self) -> usize {
        self.pool.as_ref().map_or(1, |pool| pool.current_num_threads())
    }

    pub(crate) fn is_tuned(&self) -> bool {
        self.implementation == Implementation::Tuned
    }

    /// How many threads gain on a pass over `cells` cells.
    pub(crate) fn threads_for(&self, cells: usize) -> usize {
        self.threads().min(cells / CELLS_PER_THREAD).max(1)
    }

    fn pool_for(&self, cells: usize) -> Option<&rayon::ThreadPool> {
        self.pool.as_deref().filter(|_| self.threads_for(cells) > 1)
    }

    /// Runs `work` inside the pool, so that the threads stay awake between its passes.
    pub(crate) fn enter<R: Send>(&self, cells: usize, work: impl FnOnce() -> R + Send) -> R {
        match self.pool_for(cells) {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    /// Calls `work` for each of `0..parts`, side by side.
    pub(crate) fn fork(&self, parts: usize, work: &(dyn Fn(usize) + Sync)) {
        match &self.pool {
            Some(pool) if parts > 1 => pool.install(|| (0..parts).into_par_iter().for_each(work)),
            _ => (0..parts).for_each(work),
        }
    }

    /// Calls `work` on each item of a pass over `cells` cells, side by side where that gains.
    pub(crate) fn for_each<I: Send>(
        &self,
        cells: usize,
        items: &mut [I],
        work: impl Fn(&mut I) + Sync,
    ) {
        match self.pool_for(cells) {
            Some(pool) => pool.install(|| items.par_iter_mut().for_each(&work)),
            None => items.iter_mut().for_each(work),
        }
    }

    /// Calls `work` on each numbered chunk of `data`, side by side where that gains.
    pub(crate) fn for_chunks<T: Send>(
        &self,
        data: &mut [T],
        size: usize,
        work: impl Fn(usize, &mut [T]) + Sync,
    ) {
        match self.pool_for(data.len()) {
            Some(pool) => pool.install(|| {
                data.par_chunks_mut(size).enumerate().for_each(|(index, chunk)| work(index, chunk));
            }),
            None => data.chunks_mut(size).enumerate().for_each(|(index, chunk)| work(index, chunk)),
        }
    }
}

/// The instruction sets up to `level`, widest first. Never empty.
fn instruction_sets(level: Level) -> Vec<(&'static str, Level)> {
    let sets = [
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        level.as_avx512().map(|simd| ("avx512", simd.level())),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        level.as_avx2().map(|simd| ("avx2", simd.level())),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        level.as_sse4_2().map(|simd| ("sse4.2", simd.level())),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        level.as_sse2().map(|simd| ("sse2", simd.level())),
        #[cfg(target_arch = "aarch64")]
        level.as_neon().map(|simd| ("neon", simd.level())),
        #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
        level.as_wasm_simd128().map(|simd| ("simd128", simd.level())),
        level.is_fallback().then_some(("scalar", level)),
    ];
    sets.into_iter().flatten().collect()
}
