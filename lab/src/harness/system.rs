//! One system from the middle of an exactly solved run, and how backends converge on it.

use eddylab_solvers::poisson::{Backend, Poisson};
use eddylab_solvers::{Error, Halt, Kernel, Real, Registry};

use super::guard::{Deadline, Guard};
use super::roughness::high_frequency_share;
use super::rounds::take_turns;
use super::stopwatch::Stopwatch;
use super::{Placed, Twin, nanoseconds};
use crate::plan::Batch;
use crate::record::{Case, Code, Curve, Measurement, Point, Pressure, Status};
use crate::scene::Scene;
use crate::statistics::noise;

/// The first frame after a case's lead-in.
pub(super) struct System<T> {
    /// Solved exactly, with mean zero.
    solved: Poisson<T>,
    /// The solved systems just before it, for guesses.
    history: Vec<Poisson<T>>,
}

/// More than any guess looks back by default.
const HISTORY: usize = 8;

impl<T: Real> System<T> {
    pub fn new(scene: &Scene, case: &Case) -> Result<Self, Error> {
        let mut exact = Twin::<T>::new(scene, &Code::Tuned.cpu(case.threads)?)?;
        let mut history = Vec::new();
        for frame in 0..case.lead_in {
            exact.advance(frame)?;
            if frame + HISTORY >= case.lead_in {
                history.push(exact.flow().pressure().clone());
            }
        }
        exact.advance(case.lead_in)?;
        let mut solved = exact.flow().pressure().clone();
        solved.project_solution();
        solved.set_target(0.0);
        Ok(Self { solved, history })
    }

    fn backend(&self, registry: &Registry, case: &Case, code: Code) -> Result<Backend<T>, Error> {
        let mut backend = registry.backend(&case.backend, &code.cpu(case.threads)?)?;
        self.history.iter().for_each(|problem| backend.remember(problem));
        backend.prepare(self.solved.operator())?;
        Ok(backend)
    }

    /// The problem after some iterations from the guess, the iterations taken, and their time.
    fn solve(
        &self,
        backend: &mut Backend<T>,
        iterations: usize,
    ) -> Result<(Poisson<T>, usize, f64), Error> {
        let (mut problem, mut watch) = (self.solved.clone(), Stopwatch::new(backend));
        watch.predict(&mut problem);
        watch.start(&mut problem)?;
        let progress = watch.step(&mut problem, iterations);
        watch.finish(&mut problem);
        match progress.halt {
            Some(Halt::Breakdown(cause)) => Err(cause),
            _ => Ok((problem, progress.steps, watch.lap())),
        }
    }

    pub fn pressure(&self, registry: &Registry, case: &Case) -> Result<Pressure, Error> {
        let mut problem = match case.cap {
            Some(cap) => self.solve(&mut self.backend(registry, case, Code::Tuned)?, cap)?.0,
            None => self.solved.clone(),
        };
        problem.project_solution();
        let values = problem.solution().iter().map(|p| p.wide() as f32).collect();
        Ok(Pressure { case: case.clone(), values })
    }

    /// The curve of each case on each code. Their repetitions are interleaved.
    pub fn curves(
        &self,
        registry: &Registry,
        Batch { cases, timing, .. }: &Batch,
        guard: Guard,
    ) -> Placed {
        // Tracing is the warm-up.
        let begin = |place: usize, case: &Case, implementation: Code| {
            let mut points = Vec::new();
            let backend = guard.run(place, |deadline| {
                let mut backend = self.backend(registry, case, implementation)?;
                self.trace(&mut backend, case, &mut points, deadline).map(|()| backend)
            });
            (
                place,
                Curve { case: case.clone(), implementation, status: Status::Completed, points },
                backend,
            )
        };
        let each = cases
            .iter()
            .flat_map(|own| timing.implementations.iter().map(|&code| begin(own.0, &own.1, code)));
        let mut curves: Vec<_> = each.collect();
        let turn = |(place, curve, backend): &mut (usize, Curve, Result<Backend<T>, String>)| {
            let Ok(running) = backend else { return };
            let timed =
                guard.run(*place, |_| self.time(running, &mut curve.points, timing.shortest));
            if let Err(cause) = timed {
                *backend = Err(cause);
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
        take_turns(&mut curves, timing, turn, |own| last_noise(&own.1));
        let end =
            |(place, curve, backend): (usize, Curve, Result<Backend<T>, String>)| match backend {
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
    fn time(
        &self,
        backend: &mut Backend<T>,
        points: &mut [Point],
        shortest: f64,
    ) -> Result<(), Error> {
        // One iteration brings it back into the cache, which its rivals have had since.
        self.solve(backend, 1)?;
        for point in points {
            let (mut seconds, mut repeats) = (0.0, 0.0);
            while repeats == 0.0 || seconds < shortest {
                seconds += self.solve(backend, point.iterations)?.2;
                repeats += 1.0;
            }
            point.nanoseconds.push(nanoseconds(seconds / repeats));
        }
        Ok(())
    }

    /// Solves with 1, 2, 3, 4, 6, 8, 12, 16, … iterations, up to the tolerance or the cap.
    fn trace(
        &self,
        backend: &mut Backend<T>,
        case: &Case,
        points: &mut Vec<Point>,
        deadline: Deadline,
    ) -> Result<(), Error> {
        let (exact, cap) = (self.solved.solution(), case.cap.unwrap_or(1 << 20));
        let norm = |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>().sqrt();
        let size = norm(&exact.iter().map(|x| x.wide()).collect::<Vec<f64>>());
        let mut asked = 1;
        loop {
            let (mut problem, iterations, _) = self.solve(backend, asked)?;
            let relative_residual = problem.relative_residual();
            problem.project_solution();
            let pairs = problem.solution().iter().zip(exact);
            let error: Vec<f64> = pairs.map(|(x, exact)| x.wide() - exact.wide()).collect();
            let point = Point {
                iterations,
                relative_residual: relative_residual as f32,
                error: if size > 0.0 { (norm(&error) / size) as f32 } else { 0.0 },
                high_frequency_share: high_frequency_share(case.shape()?, &error).map(|s| s as f32),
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
