//! The timed pass: sampled frames again, with the iterations that were counted.

use std::collections::BTreeMap;

use eddylab_solvers::poisson::{Backend, Poisson};
use eddylab_solvers::{Cpu, Error, Halt, Kernel, Progress, Real, Registry};

use super::count::{Snapshot, Source, State};
use super::guard::Guard;
use super::stopwatch::{Stopwatch, mean_seconds, seconds_of};
use super::{memory, nanoseconds};
use crate::plan::Timing;
use crate::record::{Code, Run, Sample, Stage, Status};
use crate::scene::DOWN;

/// One case on one implementation.
pub(super) struct Entrant<'a, T: Real> {
    code: Code,
    source: Source<'a>,
    snapshots: &'a [Snapshot<T>],
    lead_in: usize,
    /// See [`Timing::shortest`].
    shortest: f64,
    cpu: Cpu,
    backend: Backend<T>,
    samples: Vec<Sample>,
    peak_bytes: Option<u64>,
    failure: Option<String>,
}

type Laps = Vec<(Stage, f64)>;

impl<'a, T: Real> Entrant<'a, T> {
    pub fn new(
        registry: &Registry,
        source: Source<'a>,
        (run, snapshots): (&Run, &'a [Snapshot<T>]),
        code: Code,
        timing: &Timing,
    ) -> Result<Self, Error> {
        let (cpu, lead_in, shortest) =
            (code.cpu(run.case.threads)?, run.case.lead_in, timing.shortest);
        let most = timing.work.map_or(usize::MAX, |work| (work / run.case.cells()).max(16));
        let sample = |&Snapshot { frame, .. }: &Snapshot<T>| {
            let iterations = run.frames[frame].iterations.clamp(1, most);
            Sample { implementation: code, frame, iterations, nanoseconds: BTreeMap::new() }
        };
        let (backend, samples) =
            (registry.backend(&run.case.backend, &cpu)?, snapshots.iter().map(sample).collect());
        let (peak_bytes, failure) = (None, None);
        Ok(Self {
            code,
            source,
            snapshots,
            lead_in,
            shortest,
            cpu,
            backend,
            samples,
            peak_bytes,
            failure,
        })
    }

    /// Sets the backend up and solves once, for its memory, and then runs a frame for the caches.
    pub fn warm_up(&mut self, guard: Guard, place: usize) {
        let Some(snapshot) = self.snapshots.last() else { return };
        let mut problem = match &snapshot.state {
            State::Flow(flow) => flow.pressure().clone(),
            State::System(problem, _) => problem.clone(),
        };
        let warmed = guard.run(place, |_| {
            let (solved, bytes) = memory::peak_of(|| {
                *self.backend.guess_mut() = snapshot.guess.fork();
                self.backend.iterate(&mut problem, 1)
            });
            // The memory of a solver that times itself is another process's.
            self.peak_bytes = bytes.filter(|_| self.backend.take_own_seconds().is_none());
            solved.and_then(|_| self.frame(0))
        });
        self.failure = warmed.err();
    }

    /// Times each sampled frame once.
    pub fn round(&mut self, guard: Guard, place: usize) {
        for n in 0..self.samples.len() {
            if self.failure.is_some() {
                return;
            }
            match guard.run(place, |_| self.frame(n)) {
                Err(cause) => self.failure = Some(cause),
                Ok(laps) => laps.into_iter().for_each(|(stage, seconds)| {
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

    fn frame(&mut self, n: usize) -> Result<Laps, Error> {
        let (snapshot, cpu, shortest) = (&self.snapshots[n], &self.cpu.clone(), self.shortest);
        *self.backend.guess_mut() = snapshot.guess.fork();
        let (mut flow, scene) = match (snapshot.state.clone(), self.source) {
            (State::Flow(flow), Source::Scene(scene)) => (flow, scene),
            (State::System(mut problem, is_new), _) => {
                self.backend.prepare(problem.operator())?;
                if is_new {
                    self.backend.forget_set_up();
                }
                return self.solve(n, &mut problem);
            }
            _ => unreachable!("a trace has no flow"),
        };
        let frame = self.lead_in + snapshot.frame;
        let cue = scene.cue(frame, DOWN);
        self.backend.prepare(flow.pressure().operator())?;
        // A coarse clock needs each stage repeated, which must not move the flow that is solved for.
        let mut spare = (shortest > 0.0).then(|| flow.clone());
        let (moved, obstacles) = seconds_of(|| cue.arrange(&mut flow));
        moved?;
        let mut time = |flow: &mut _, stage: &dyn Fn(&mut eddylab_solvers::flow::Flow<T>)| {
            let once = seconds_of(|| stage(flow)).1;
            spare.as_mut().map_or(once, |spare| mean_seconds(shortest, || stage(spare)))
        };
        let mut laps = vec![
            (Stage::Obstacles, obstacles),
            (Stage::Advection, time(&mut flow, &|flow| flow.advect(cpu))),
            (Stage::Forces, time(&mut flow, &|flow| flow.add_forces(cpu, &cue.touches))),
            (Stage::Divergence, time(&mut flow, &|flow| _ = flow.pose(cpu))),
        ];
        laps.extend(self.solve(n, flow.pressure_mut())?);
        laps.push((Stage::Gradient, time(&mut flow, &|flow| flow.project(cpu))));
        Ok(laps)
    }

    fn solve(&mut self, n: usize, problem: &mut Poisson<T>) -> Result<Laps, Error> {
        let (sample, mut watch) = (&mut self.samples[n], Stopwatch::new(&mut self.backend));
        problem.set_target(0.0);
        watch.prepare(problem.operator())?;
        let (set_up, start) = (watch.lap(), web_time::Instant::now());
        // The errors of a coarse clock's readings average out over the repeats.
        let (mut sums, mut repeats, mut progress) = ([0.0; 3], 0.0, Progress::took(0));
        while repeats == 0.0 || start.elapsed().as_secs_f64() < self.shortest {
            watch.predict(problem);
            sums[0] += watch.lap();
            watch.start(problem)?;
            sums[1] += watch.lap();
            progress = watch.step(problem, sample.iterations);
            sums[2] += watch.lap();
            watch.finish(problem);
            sums[1] += watch.lap();
            repeats += 1.0;
        }
        watch.remember(problem);
        if let Some(Halt::Breakdown(cause)) = progress.halt {
            return Err(cause);
        }
        sample.iterations = progress.steps.max(1);
        let [guess, load, iterations] = sums.map(|sum| sum / repeats);
        Ok(vec![
            (Stage::SetUp, set_up),
            (Stage::Guess, guess + watch.lap()),
            (Stage::Load, load),
            (Stage::Iterations, iterations),
        ])
    }
}
