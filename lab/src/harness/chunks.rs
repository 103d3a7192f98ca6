//! Untimed cases, several at once.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_lite::future::block_on;
use rayon::ThreadPoolBuilder;
use web_time::Instant;

/// Runs `work` on a prefix of `items` on `jobs` threads, and leaves the rest in `items`. It takes
/// no more than `most`. A thread stops when it finishes an item after `seconds` have passed.
pub(super) async fn run_chunk<I: Sync, R: Send + Sync>(
    items: &mut &[I],
    jobs: usize,
    seconds: f64,
    most: usize,
    work: impl AsyncFn(&I) -> R + Sync,
) -> Vec<R> {
    let (start, next, waiting) =
        (Instant::now(), AtomicUsize::new(0), &items[..most.min(items.len())]);
    let results: Vec<OnceLock<R>> = waiting.iter().map(|_| OnceLock::new()).collect();
    let worker = async || loop {
        let number = next.fetch_add(1, Ordering::Relaxed);
        let Some(item) = waiting.get(number) else { return };
        _ = results[number].set(work(item).await);
        if start.elapsed().as_secs_f64() >= seconds {
            return;
        }
    };
    // The calling thread works too, because Python delivers Ctrl-C only to the main thread.
    let helpers = jobs.min(waiting.len()).saturating_sub(1);
    match (helpers > 0).then(|| ThreadPoolBuilder::new().num_threads(helpers).build()) {
        Some(Ok(pool)) => pool.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, _| block_on(worker()));
            block_on(worker());
        }),
        _ => worker().await,
    }
    let results: Vec<R> = results.into_iter().map_while(OnceLock::into_inner).collect();
    *items = &items[results.len()..];
    results
}
