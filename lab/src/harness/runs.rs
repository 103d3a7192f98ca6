//! Counts cases and times them, a heat at a time.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use eddylab_solvers::{Error, Real};
use web_time::Instant;

use super::count::{Snapshot, Source, count};
use super::rounds::{lottery, take_turns};
use super::timing::Entrant;
use super::{Harness, Keep, Placed};
use crate::plan::Batch;
use crate::record::{Case, Measurement, Run, Status};

/// Works through the first of some items, on `jobs` threads, and leaves the rest. Once every
/// thread has had one, no item starts after `seconds`, or beyond the `most`.
pub(super) fn heat<I: Sync, R: Send + Sync>(
    items: &mut &[I],
    jobs: usize,
    seconds: f64,
    most: usize,
    work: impl Fn(&I) -> R + Sync,
) -> Vec<R> {
    let (start, next, waiting) =
        (Instant::now(), AtomicUsize::new(0), &items[..most.min(items.len())]);
    let results: Vec<OnceLock<R>> = waiting.iter().map(|_| OnceLock::new()).collect();
    on_threads(jobs.min(waiting.len()), &|| loop {
        let number = next.fetch_add(1, Ordering::Relaxed);
        let Some(item) = waiting.get(number) else { return };
        results[number].get_or_init(|| work(item));
        if start.elapsed().as_secs_f64() >= seconds {
            return;
        }
    });
    let results: Vec<R> = results.into_iter().map_while(OnceLock::into_inner).collect();
    *items = &items[results.len()..];
    results
}

/// The calling thread is one of them.
fn on_threads(threads: usize, work: &(dyn Fn() + Sync)) {
    std::thread::scope(|scope| {
        (1..threads).for_each(|_| drop(scope.spawn(work)));
        work();
    });
}

/// A random order in which cases that differ only in their backend stay next to each other.
fn shuffled(cases: &[(usize, Case)]) -> Vec<&(usize, Case)> {
    let setting = |case: &Case| (case.protocol, case.threads, case.tolerance, case.cap);
    let rivals = cases.chunk_by(|a, b| setting(&a.1) == setting(&b.1));
    let (mut rng, mut sets) = (lottery(), rivals.map(Vec::from_iter).collect::<Vec<_>>());
    sets.iter_mut().for_each(|set| rng.shuffle(set));
    rng.shuffle(&mut sets);
    sets.concat()
}

impl Harness<'_> {
    pub(super) fn runs<T: Real>(
        &self,
        batch: &Batch,
        source: Source,
        keep: Keep,
    ) -> Result<(), Error> {
        let (timing, registry, guard, cells) =
            (&batch.timing, self.registry, self.guard(batch), batch.first().cells());
        // A case holds its simulation, its twin and a snapshot at least.
        let together = (self.snapshot_cells / cells / 3).max(1);
        let room = (self.snapshot_cells / cells / together.min(batch.cases.len())).max(1);
        let (order, wanted, wait) = match batch.times_a_core() {
            true => (shuffled(&batch.cases), timing.frames.min(room), timing.checkpoint),
            false => (batch.cases.iter().collect(), 0, timing.checkpoint.min(0.25)),
        };
        let mut rest = &order[..];
        while !rest.is_empty() {
            let counted = heat(&mut rest, self.jobs, wait, together, |&(place, case)| {
                let (mut run, mut snapshots) = (Run::new(case, Status::Completed), Vec::new());
                let status = guard.run(*place, |deadline| {
                    count::<T>(
                        registry,
                        source,
                        (&mut run, &mut snapshots),
                        wanted.min(case.frames),
                        deadline,
                    )
                });
                run.status = status.unwrap_or_else(Status::Failed);
                snapshots.retain(|_| run.status == Status::Completed);
                guard.observer.advanced(1);
                (*place, run, snapshots)
            });
            if batch.times_a_core() {
                self.on_each_core(batch, keep, &|_| self.time(batch, source, &counted))?;
                continue;
            }
            for (place, run, _) in counted {
                keep(self.record(batch, (place, Measurement::Run(run)), None))?;
            }
        }
        Ok(())
    }

    fn time<T: Real>(
        &self,
        batch: &Batch,
        source: Source,
        counted: &[(usize, Run, Vec<Snapshot<T>>)],
    ) -> Result<Placed, Error> {
        let (timing, guard, mut entrants) = (&batch.timing, self.guard(batch), Vec::new());
        for (n, (_, run, snapshots)) in counted.iter().enumerate() {
            for &code in &timing.implementations {
                entrants.push((
                    n,
                    Entrant::<T>::new(self.registry, source, (run, snapshots), code, timing)?,
                ));
            }
        }
        // The warm-up allocates, and where a solver's arrays land is luck that must favour no one.
        let mut order = Vec::from_iter(0..entrants.len());
        lottery().shuffle(&mut order);
        for number in order {
            let (n, entrant) = &mut entrants[number];
            entrant.warm_up(guard, counted[*n].0);
        }
        take_turns(
            &mut entrants,
            timing,
            |(n, own)| own.round(guard, counted[*n].0),
            |own| own.1.noise(),
        );
        let mut runs: Vec<Run> = counted.iter().map(|own| own.1.clone()).collect();
        entrants.into_iter().for_each(|(n, entrant)| entrant.report(&mut runs[n]));
        Ok(counted.iter().zip(runs).map(|(own, run)| (own.0, Measurement::Run(run))).collect())
    }
}
