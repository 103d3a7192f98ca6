//! One system from the middle of an exactly solved run, and how backends converge on it.

use eddylab_simulation::ReferenceRun;
use eddylab_simulation::executor::{
    Clock, Limits, Opened, Platform, Scalar, Session, StepInputs, StepStats,
};
use eddylab_simulation::scene::Scene;
use eddylab_simulation::trace::Trace;
use eddylab_solvers::Error;
use eddylab_solvers::poisson::Poisson;

use super::guard::{Deadline, Guard};
use super::roughness::high_frequency_share;
use super::rounds::interleave_rounds;
use super::{Placed, nanoseconds, trace_loop};
use crate::plan::Batch;
use crate::record::{Case, Code, Curve, Measurement, Point, Pressure, Stage, Status};
use crate::statistics::noise;

/// The pressure system of the first frame after a case's lead-in.
pub(super) struct System<T> {
    /// Solved exactly, with mean zero.
    solved: Poisson<T>,
    /// The solved systems just before it, for guesses.
    history: Vec<Poisson<T>>,
}

/// A curve with its place in the plan, and its session or why that failed.
type TimedCurve<T> = (usize, Curve, Result<Box<dyn Session<T>>, String>);

/// More than any guess looks back by default.
const HISTORY: usize = 8;

impl<T: Scalar> System<T> {
    pub fn new(scene: &Scene, case: &Case) -> Result<Self, Error> {
        let mut exact = ReferenceRun::<T>::new(scene, &Code::Tuned.cpu(case.threads)?)?;
        let mut history = Vec::new();
        for frame in 0..case.lead_in {
            exact.advance(frame)?;
            if frame + HISTORY >= case.lead_in {
                history.push(exact.flow().pressure().clone());
            }
        }
        exact.advance(case.lead_in)?;
        Ok(Self::of(exact.flow().pressure().clone(), history))
    }

    pub fn of_trace(trace: &dyn Trace, case: &Case) -> Result<Self, Error> {
        let frames = case.lead_in.saturating_sub(HISTORY)..case.lead_in + 1;
        let mut history = trace_loop::solved(trace, frames, case.threads)?;
        Ok(Self::of(history.pop().expect("it has the last frame"), history))
    }

    fn of(mut solved: Poisson<T>, history: Vec<Poisson<T>>) -> Self {
        solved.project_solution();
        solved.set_target(0.0);
        Self { solved, history }
    }

    fn open(&self, platform: Platform, case: &Case, code: Code) -> Opened<T> {
        let mut session =
            platform.open(self.solved.clone(), &case.backend, &code.cpu(case.threads)?)?;
        self.history.iter().for_each(|problem| session.remember(problem));
        session.prepare().map(|()| session)
    }

    /// Runs `iterations` from the initial guess, and repeats that for at least `shortest` seconds.
    async fn solve(
        &self,
        session: &mut dyn Session<T>,
        iterations: usize,
        shortest: f64,
    ) -> Result<StepStats, Error> {
        let (limits, clock) = (Limits::iterations(iterations), Clock::Kernel { shortest });
        session.write_state(self.solved.clone().into());
        session.step(&StepInputs { clock, remembers: false, ..StepInputs::new(limits) }).await
    }

    pub async fn pressure(
        &self,
        platform: Platform<'_>,
        case: &Case,
    ) -> Result<Measurement, Error> {
        let mut problem = self.solved.clone();
        if let Some(cap) = case.cap {
            let mut session = self.open(platform, case, Code::Tuned)?;
            self.solve(&mut *session, cap, 0.0).await?;
            problem.clone_from(session.read_state().await?.pressure());
        }
        problem.project_solution();
        let values = problem.solution().iter().map(|p| p.wide() as f32).collect();
        Ok(Measurement::Pressure(Pressure { case: case.clone(), values }))
    }

    /// The convergence curve of each case on each implementation. Their timings are interleaved.
    pub async fn curves(
        &self,
        platform: Platform<'_>,
        Batch { cases, timing, .. }: &Batch,
        guard: Guard<'_>,
    ) -> Placed {
        // Finding the points is the warm-up.
        let (mut curves, is_timed) = (Vec::new(), !timing.implementations.is_empty());
        for (place, case) in cases {
            for &implementation in
                if is_timed { &timing.implementations[..] } else { &[Code::Tuned] }
            {
                let mut points = Vec::new();
                let work = async |deadline| {
                    let mut session = self.open(platform, case, implementation)?;
                    self.find_points(&mut *session, case, &mut points, deadline)
                        .await
                        .map(|()| session)
                };
                let session = guard.run(*place, work).await;
                let curve =
                    Curve { case: case.clone(), implementation, status: Status::Completed, points };
                curves.push((*place, curve, session));
            }
        }
        let turn = async |(place, curve, session): &mut TimedCurve<T>| {
            let Ok(running) = session else { return };
            let work =
                async |_| self.time(&mut **running, &mut curve.points, timing.shortest).await;
            if let Err(cause) = guard.run(*place, work).await {
                *session = Err(cause);
            }
        };
        let last_noise = |curve: &Curve| {
            noise(
                curve
                    .points
                    .last()
                    .iter()
                    .flat_map(|last| &last.nanoseconds)
                    .map(|&time| time as f64)
                    .collect(),
            )
        };
        if is_timed {
            interleave_rounds(&mut curves, timing, turn, |own| last_noise(&own.1)).await;
        }
        let end = |(place, curve, session): TimedCurve<T>| match session {
            Ok(_) => (place, Measurement::Curve(curve)),
            Err(cause) => (
                place,
                Measurement::Curve(Curve {
                    status: Status::Failed(cause),
                    points: Vec::new(),
                    ..curve
                }),
            ),
        };
        curves.into_iter().map(end).collect()
    }

    /// Times each point once, or for at least `shortest` seconds.
    async fn time(
        &self,
        session: &mut dyn Session<T>,
        points: &mut [Point],
        shortest: f64,
    ) -> Result<(), Error> {
        // One iteration warms the cache again, as other backends have run since.
        self.solve(session, 1, 0.0).await?;
        for point in points {
            let stages = self.solve(session, point.iterations, shortest).await?.seconds;
            let solve = stages.iter().filter(|own| own.0 != Stage::SetUp).map(|own| own.1);
            point.nanoseconds.push(nanoseconds(solve.sum()));
        }
        Ok(())
    }

    /// Solves with 1, 2, 3, 4, 6, 8, 12, 16, … iterations, up to the tolerance or the cap.
    async fn find_points(
        &self,
        session: &mut dyn Session<T>,
        case: &Case,
        points: &mut Vec<Point>,
        deadline: Deadline<'_>,
    ) -> Result<(), Error> {
        let (exact, cap) = (self.solved.solution(), case.cap.unwrap_or(1 << 20));
        let norm = |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>().sqrt();
        let size = norm(&exact.iter().map(|x| x.wide()).collect::<Vec<f64>>());
        let mut asked = 1;
        loop {
            let iterations = self.solve(session, asked, 0.0).await?.iterations;
            let mut problem = session.read_state().await?.pressure().clone();
            let relative_residual = problem.relative_residual();
            problem.project_solution();
            let pairs = problem.solution().iter().zip(exact);
            let error: Vec<f64> = pairs.map(|(x, exact)| x.wide() - exact.wide()).collect();
            let point = Point {
                iterations,
                relative_residual: relative_residual as f32,
                error: if size > 0.0 { (norm(&error) / size) as f32 } else { 0.0 },
                high_frequency_share: case
                    .shape()
                    .ok()
                    .and_then(|shape| high_frequency_share(shape, &error))
                    .map(|s| s as f32),
                nanoseconds: Vec::new(),
            };
            if !(point.relative_residual + point.error).is_finite() {
                return Err(Error::Failed { reason: "the iteration diverges".to_owned() });
            } else if points.last().is_none_or(|last| last.iterations < iterations) {
                points.push(point);
            }
            let met = case.tolerance.is_some_and(|tolerance| relative_residual <= tolerance);
            if met || iterations < asked || asked >= cap {
                return Ok(());
            }
            deadline.check()?;
            asked = cap.min(asked + ((1 << asked.ilog2()) / 2).max(1));
        }
    }
}
