//! Which code runs, on which vector instructions and on how many threads.

mod team;

use std::mem::discriminant;
use std::sync::{Arc, Mutex};

use fearless_simd::{Level, Simd};
use team::Team;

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
    team: Option<Arc<Team>>,
}

/// On fewer cells than this, threads cost more in waking up than they save.
const CELLS_TO_WAKE: usize = 128 * 1024;
/// Once awake, a thread gains on this many.
const CELLS_PER_THREAD: usize = 8 * 1024;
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
        Self { level, implementation: Implementation::Tuned, team: None }
    }

    /// Chooses the plain or the tuned code.
    pub fn with_implementation(self, implementation: Implementation) -> Self {
        Self { implementation, ..self }
    }

    /// Lets large problems use up to `threads` threads. Clones share them.
    pub fn with_threads(self, threads: usize) -> Result<Self, Error> {
        let team = match threads {
            1 => None,
            2..=MAX_THREADS => {
                let failed =
                    |cause| Error::Failed { reason: format!("cannot start threads: {cause}") };
                Some(Arc::new(Team::new(threads).map_err(failed)?))
            }
            _ => {
                return Err(Error::value(
                    "the thread count",
                    threads,
                    format!("1 to {MAX_THREADS}"),
                ));
            }
        };
        Ok(Self { team, ..self })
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
        self.team.as_ref().map_or(1, |team| team.size())
    }

    /// Whether the other runs the same code on the same threads.
    pub(crate) fn is(&self, other: &Self) -> bool {
        let key = |cpu: &Self| {
            (cpu.implementation, discriminant(&cpu.level), cpu.team.as_ref().map(Arc::as_ptr))
        };
        key(self) == key(other)
    }

    pub(crate) fn is_tuned(&self) -> bool {
        self.implementation == Implementation::Tuned
    }

    /// How many threads gain on a pass over `cells` cells. Outside [`Self::enter`] it is one.
    pub(crate) fn threads_for(&self, cells: usize) -> usize {
        let awake = self.team.as_ref().filter(|team| team.is_led_here());
        awake.map_or(1, |team| team.size().min(cells / CELLS_PER_THREAD).max(1))
    }

    /// Whether [`Self::enter`] wakes other threads for so many cells.
    pub(crate) fn wakes_for(&self, cells: usize) -> bool {
        self.team.is_some() && cells >= CELLS_TO_WAKE
    }

    /// Runs `work` with the threads awake for all its passes, if that gains on `cells` cells.
    pub(crate) fn enter<R>(&self, cells: usize, work: impl FnOnce() -> R) -> R {
        match self.team.as_ref().filter(|_| self.wakes_for(cells)) {
            Some(team) => team.lead(work),
            None => work(),
        }
    }

    /// Calls `work` for each of `0..parts`, side by side if the threads are awake.
    pub(crate) fn fork(&self, parts: usize, work: &(dyn Fn(usize) + Sync)) {
        match &self.team {
            Some(team) if (2..=team.size()).contains(&parts) && team.is_led_here() => {
                team.fork(parts, work)
            }
            _ => (0..parts).for_each(work),
        }
    }

    /// Calls `work` on each item of a pass over `cells` cells, side by side where that gains.
    pub(crate) fn for_each<I: Send>(
        &self,
        cells: usize,
        items: impl ExactSizeIterator<Item = I> + Send,
        work: impl Fn(I) + Sync,
    ) {
        let (count, queue) = (items.len(), Mutex::new(items));
        let next = || queue.lock().ok()?.next();
        self.enter(cells, || {
            self.fork(self.threads_for(cells).min(count), &|_| {
                std::iter::from_fn(next).for_each(&work)
            })
        });
    }

    /// Calls `work` on each numbered chunk of `data`. Each thread that gains takes a run of them.
    pub(crate) fn for_chunks<T: Send>(
        &self,
        data: &mut [T],
        size: usize,
        work: impl Fn(usize, &mut [T]) + Sync,
    ) {
        let cells = data.len();
        self.enter(cells, || {
            let run = cells.div_ceil(size).div_ceil(self.threads_for(cells)).max(1);
            self.for_each(cells, data.chunks_mut(run * size).enumerate(), |(part, data)| {
                (part * run..)
                    .zip(data.chunks_mut(size))
                    .for_each(|(number, chunk)| work(number, chunk));
            });
        });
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
