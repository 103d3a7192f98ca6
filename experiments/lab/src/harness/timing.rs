//! The timed pass: sampled frames again, with the iterations that were counted.

use std::collections::BTreeMap;

use eddylab_solvers::poisson::Backend;
use eddylab_solvers::{Cpu, Error, Halt, Kernel, Real, Registry};

use super::count::Snapshot;
use super::stopwatch::{Stopwatch, seconds_of};
use super::{Timing, nanoseconds};
use crate::record::{Code, Run, Sample, Stage, Status};
use crate::scene::Scene;

/// One case on one implementation.
pub(super) struct Entrant<'a, T: Real> {
    scene: &'a Scene,
    snapshots: &'a [Snapshot<T>],
    lead_in: usize,
    cpu: Cpu,
    backend: Backend<T>,
    samples: Vec<Sample>,
    failure: Option<Error>,
}

impl<'a, T: Real> Entrant<'a, T> {
    pub fn new(
        registry: &Registry,
        scene: &'a Scene,
        (run, snapshots): (&Run, &'a [Snapshot<T>]),
        implementation: Code,
        timing: &Timing,
    ) -> Result<Self, Error> {
        let (cpu, lead_in) = (implementation.cpu(run.case.threads)?, run.case.lead_in);
        let most = timing.work.map_or(usize::MAX, |work| (work / run.case.cells()).max(16));
        let sample = |&Snapshot { frame, .. }: &Snapshot<T>| {
            let iterations = run.frames[frame].iterations.clamp(1, most);
            Sample { implementation, frame, iterations, nanoseconds: BTreeMap::new() }
        };
        let (backend, samples) =
            (registry.backend(&run.case.backend, &cpu)?, snapshots.iter().map(sample).collect());
        Ok(Self { scene, snapshots, lead_in, cpu, backend, samples, failure: None })
    }

    /// Times each sampled frame once. A warm-up runs only the first, and keeps nothing.
    pub fn round(&mut self, warm_up: bool) {
        for n in 0..if warm_up { self.samples.len().min(1) } else { self.samples.len() } {
            if self.failure.is_some() {
                return;
            }
            match self.frame(n) {
                Err(cause) => self.failure = Some(cause),
                Ok(_) if warm_up => {}
                Ok(laps) => laps.into_iter().for_each(|(stage, seconds)| {
                    self.samples[n].nanoseconds.entry(stage).or_default().push(nanoseconds(seconds))
                }),
            }
        }
    }

    /// Adds the samples to the run.
    pub fn report(self, run: &mut Run) {
        match self.failure {
            Some(cause) => run.status = Status::Failed(cause.to_string()),
            None => run.samples.extend(self.samples),
        }
    }

    fn frame(&mut self, n: usize) -> Result<[(Stage, f64); 9], Error> {
        let (snapshot, sample, cpu) = (&self.snapshots[n], &mut self.samples[n], &self.cpu);
        let frame = self.lead_in + snapshot.frame;
        let (mut smoke, obstacles, touches) =
            (snapshot.smoke.clone(), self.scene.obstacles(frame), self.scene.touches(frame));
        *self.backend.guess_mut() = snapshot.guess.fork();
        self.backend.prepare(smoke.pressure().operator())?;

        let (moved, obstacles) = seconds_of(|| smoke.set_obstacles(&obstacles));
        moved?;
        let advection = seconds_of(|| smoke.advect(cpu)).1;
        let forces = seconds_of(|| smoke.add_forces(cpu, &touches)).1;
        let (problem, divergence) = seconds_of(|| smoke.pose(cpu));
        problem.set_target(0.0);
        let mut watch = Stopwatch::new(&mut self.backend);
        watch.prepare(problem.operator())?;
        let set_up = watch.lap();
        watch.predict(problem);
        let predict = watch.lap();
        watch.start(problem)?;
        let start = watch.lap();
        let progress = watch.step(problem, sample.iterations);
        let iterations = watch.lap();
        watch.finish(problem);
        let finish = watch.lap();
        watch.remember(problem);
        let gradient = seconds_of(|| smoke.project(cpu)).1;

        if let Some(Halt::Breakdown(cause)) = progress.halt {
            return Err(cause);
        }
        sample.iterations = progress.steps.max(1);
        Ok([
            (Stage::Obstacles, obstacles),
            (Stage::Advection, advection),
            (Stage::Forces, forces),
            (Stage::Divergence, divergence),
            (Stage::SetUp, set_up),
            (Stage::Guess, predict + watch.lap()),
            (Stage::Load, start + finish),
            (Stage::Iterations, iterations),
            (Stage::Gradient, gradient),
        ])
    }
}
