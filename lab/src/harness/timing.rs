//! The timed pass: sampled frames again, with the iterations that were counted.

use std::collections::BTreeMap;

use eddylab_simulation::executor::{
    Clock, DOWN, Limits, Platform, Scalar, Session, StepInputs, StepStats,
};
use eddylab_solvers::{Error, Real};

use super::count::{Snapshot, Source};
use super::guard::Guard;
use super::{memory, nanoseconds};
use crate::plan::Timing;
use crate::record::{Code, Run, Sample, Status};

/// One case on one implementation.
pub(super) struct TimedCase<'a, T: Real> {
    code: Code,
    source: Source<'a>,
    snapshots: &'a [Snapshot<T>],
    lead_in: usize,
    clock: Clock,
    /// `None` if there is no frame to time.
    session: Option<Box<dyn Session<T>>>,
    samples: Vec<Sample>,
    peak_bytes: Option<u64>,
    is_on_cpu: bool,
    failure: Option<String>,
}

impl<'a, T: Scalar> TimedCase<'a, T> {
    pub fn new(
        platform: Platform,
        source: Source<'a>,
        (run, snapshots): (&Run, &'a [Snapshot<T>]),
        code: Code,
        timing: &Timing,
    ) -> Result<Self, Error> {
        let (case, cpu) = (&run.case, code.cpu(run.case.threads)?);
        // A card needs long solves to hide the cost of starting them, and has the time.
        let adapter = platform.executor.adapter();
        let work = timing.work.filter(|_| adapter.as_ref().is_none_or(|own| own.software));
        let most = work.map_or(usize::MAX, |work| (work / case.cells()).max(16));
        let sample = |&Snapshot { frame, .. }: &Snapshot<T>| {
            let iterations = run.frames[frame].iterations.clamp(1, most);
            Sample { implementation: code, frame, iterations, nanoseconds: BTreeMap::new() }
        };
        // The state decides where a GPU keeps it. The warm-up has the pressure system alone, so that
        // it counts only the backend's memory.
        let open = |last: &Snapshot<T>| {
            let mut session = platform.open(last.state.clone(), &case.backend, &cpu)?;
            session.write_state(last.state.pressure().clone().into());
            Ok(session)
        };
        Ok(Self {
            code,
            source,
            snapshots,
            lead_in: case.lead_in,
            clock: Clock::Kernel { shortest: timing.shortest },
            session: snapshots.last().map(open).transpose()?,
            samples: snapshots.iter().map(sample).collect(),
            peak_bytes: None,
            is_on_cpu: adapter.is_none(),
            failure: None,
        })
    }

    /// Sets the backend up and solves once to measure memory, then runs a frame to warm the caches.
    pub async fn warm_up(&mut self, guard: Guard<'_>, place: usize) {
        let Some(last) = self.snapshots.last() else { return };
        let work = async |_| {
            let (session, clock) = (self.session(), Clock::Kernel { shortest: 0.0 });
            let (stats, bytes) = memory::peak_of(async {
                session.set_history(&last.history);
                session.step(&StepInputs { clock, ..StepInputs::new(Limits::iterations(1)) }).await
            })
            .await;
            // The memory of a solver that times itself is another process's.
            let stats = stats?;
            self.peak_bytes =
                stats.device_bytes.or(bytes.filter(|_| self.is_on_cpu && !stats.is_self_timed));
            self.frame(0).await
        };
        self.failure = guard.run(place, work).await.err();
    }

    /// Times each sampled frame once.
    pub async fn round(&mut self, guard: Guard<'_>, place: usize) {
        for n in 0..self.samples.len() {
            if self.failure.is_some() {
                return;
            }
            match guard.run(place, async |_| self.frame(n).await).await {
                Err(cause) => self.failure = Some(cause),
                Ok(stats) => stats.seconds.into_iter().for_each(|(stage, seconds)| {
                    self.samples[n].nanoseconds.entry(stage).or_default().push(nanoseconds(seconds))
                }),
            }
        }
    }

    pub fn noise(&self) -> f64 {
        Sample::noise(self.samples.iter().filter(|_| self.failure.is_none()))
    }

    /// Adds the samples to the run.
    pub fn report(self, run: &mut Run) {
        match self.failure {
            Some(cause) => run.status = Status::Failed(cause),
            None => {
                run.samples.extend(self.samples);
                run.peak_bytes.extend(self.peak_bytes.map(|bytes| (self.code, bytes)));
            }
        }
    }

    fn session(&mut self) -> &mut dyn Session<T> {
        self.session.as_deref_mut().expect("a case with snapshots has a session")
    }

    /// Restores snapshot `n`, and runs its frame.
    async fn frame(&mut self, n: usize) -> Result<StepStats, Error> {
        let (snapshot, limits) =
            (&self.snapshots[n], Limits::iterations(self.samples[n].iterations));
        let mut inputs = StepInputs { clock: self.clock, ..StepInputs::new(limits) };
        if let Source::Scene(scene) = self.source {
            inputs.frame = scene.inputs(self.lead_in + snapshot.frame, DOWN);
        }
        let session = self.session();
        session.set_history(&snapshot.history);
        session.write_state(snapshot.state.clone());
        session.prepare()?;
        let stats = session.step(&inputs).await?;
        self.samples[n].iterations = stats.iterations.max(1);
        Ok(stats)
    }
}
