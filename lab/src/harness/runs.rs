//! Runs the untimed pass and then the timed pass, on a chunk of cases at a time.

use eddylab_simulation::executor::{Platform, Scalar};
use eddylab_solvers::Error;

use super::count::{Snapshot, Source, count};
use super::rounds::{interleave_rounds, unbiased_rng};
use super::timing::TimedCase;
use super::{Harness, Placed, RecordSink, run_chunk};
use crate::plan::Batch;
use crate::record::{Case, Measurement, Run, Status};

/// A random order in which cases that differ only in their backend stay next to each other.
fn shuffled(cases: &[(usize, Case)]) -> Vec<&(usize, Case)> {
    let setting = |case: &Case| {
        (case.protocol, case.threads, [case.tolerance, case.atol, case.max_divergence], case.cap)
    };
    let rivals = cases.chunk_by(|a, b| setting(&a.1) == setting(&b.1));
    let (mut rng, mut sets) = (unbiased_rng(), rivals.map(Vec::from_iter).collect::<Vec<_>>());
    sets.iter_mut().for_each(|set| rng.shuffle(set));
    rng.shuffle(&mut sets);
    sets.concat()
}

impl Harness<'_> {
    pub(super) async fn runs<T: Scalar>(
        &self,
        platform: Platform<'_>,
        batch: &Batch,
        source: Source<'_>,
        keep: RecordSink<'_>,
    ) -> Result<(), Error> {
        let (timing, guard, cells) = (&batch.timing, self.guard(batch), batch.first().cells());
        // A case holds its simulation, its reference run and a snapshot at least.
        let together = (self.snapshot_cells / cells / 3).max(1);
        let room = (self.snapshot_cells / cells / together.min(batch.cases.len())).max(1);
        let (order, wanted, wait) = match batch.is_cpu_timed() {
            true => (shuffled(&batch.cases), timing.frames.min(room), timing.checkpoint),
            false => (batch.cases.iter().collect(), 0, timing.checkpoint.min(0.25)),
        };
        let mut rest = &order[..];
        while !rest.is_empty() {
            let counted =
                run_chunk(&mut rest, self.jobs, wait, together, async |&(place, case)| {
                    let (mut run, mut snapshots) = (Run::new(case, Status::Completed), Vec::new());
                    let (tally, samples) = ((&mut run, &mut snapshots), wanted.min(case.frames));
                    let work = async |deadline| {
                        count::<T>(platform, source, tally, samples, deadline).await
                    };
                    let status = guard.run(*place, work).await;
                    run.status = status.unwrap_or_else(Status::Failed);
                    snapshots.retain(|_| run.status == Status::Completed);
                    guard.observer.advanced(1);
                    (*place, run, snapshots)
                })
                .await;
            if batch.is_cpu_timed() {
                self.on_each_core(batch, keep, async || {
                    self.time(platform, batch, source, &counted).await
                })
                .await?;
                continue;
            }
            for (place, run, _) in counted {
                keep(self.record(batch, (place, Measurement::Run(run)), None))?;
            }
        }
        Ok(())
    }

    async fn time<T: Scalar>(
        &self,
        platform: Platform<'_>,
        batch: &Batch,
        source: Source<'_>,
        counted: &[(usize, Run, Vec<Snapshot<T>>)],
    ) -> Result<Placed, Error> {
        let (timing, guard, mut timed_cases) = (&batch.timing, self.guard(batch), Vec::new());
        for (n, (_, run, snapshots)) in counted.iter().enumerate() {
            for &code in &timing.implementations {
                timed_cases.push((
                    n,
                    TimedCase::<T>::new(platform, source, (run, snapshots), code, timing)?,
                ));
            }
        }
        // The warm-up allocates, and where a solver's arrays land affects its speed, so the order
        // is random.
        let mut order = Vec::from_iter(0..timed_cases.len());
        unbiased_rng().shuffle(&mut order);
        for number in order {
            let (n, timed_case) = &mut timed_cases[number];
            timed_case.warm_up(guard, counted[*n].0).await;
        }
        interleave_rounds(
            &mut timed_cases,
            timing,
            async |(n, own)| own.round(guard, counted[*n].0).await,
            |own| own.1.noise(),
        )
        .await;
        let mut runs: Vec<Run> = counted.iter().map(|own| own.1.clone()).collect();
        timed_cases.into_iter().for_each(|(n, timed_case)| timed_case.report(&mut runs[n]));
        Ok(counted.iter().zip(runs).map(|(own, run)| (own.0, Measurement::Run(run))).collect())
    }
}
