//! One system from the middle of an exactly solved run, and how backends converge on it.

use eddylab_solvers::poisson::{Backend, Poisson};
use eddylab_solvers::{Error, Halt, Kernel, Real, Registry};

use super::Twin;
use super::nanoseconds;
use super::roughness::high_frequency_share;
use super::stopwatch::Stopwatch;
use crate::record::{Case, Code, Curve, Point, Pressure, Status};
use crate::scene::Scene;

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
                history.push(exact.smoke().pressure().clone());
            }
        }
        exact.advance(case.lead_in)?;
        let mut solved = exact.smoke().pressure().clone();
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
        entrants: impl Iterator<Item = (Case, Code)>,
        rounds: usize,
    ) -> Vec<Curve> {
        let begin = |(case, implementation): (Case, Code)| {
            let mut points = Vec::new();
            let backend = self.backend(registry, &case, implementation).and_then(|mut backend| {
                self.trace(&mut backend, &case, &mut points).map(|()| backend)
            });
            (Curve { case, implementation, status: Status::Completed, points }, backend)
        };
        // Tracing is the warm-up.
        let mut curves: Vec<_> = entrants.map(begin).collect();
        for n in (0..curves.len()).cycle().take(rounds * curves.len()) {
            let (curve, backend) = &mut curves[n];
            let Ok(running) = backend else { continue };
            // One iteration brings it back into the cache, which its rivals have had since.
            let timed = self.solve(running, 1).and_then(|_| {
                curve.points.iter_mut().try_for_each(|point| {
                    let (.., seconds) = self.solve(running, point.iterations)?;
                    point.nanoseconds.push(nanoseconds(seconds));
                    Ok(())
                })
            });
            if let Err(cause) = timed {
                *backend = Err(cause);
            }
        }
        let end = |(curve, backend): (Curve, Result<Backend<T>, Error>)| match backend {
            Ok(_) => curve,
            Err(cause) => {
                Curve { status: Status::Failed(cause.to_string()), points: Vec::new(), ..curve }
            }
        };
        curves.into_iter().map(end).collect()
    }

    /// Solves with 1, 2, 3, 4, 6, 8, 12, 16, … iterations, up to the tolerance or the cap.
    fn trace(
        &self,
        backend: &mut Backend<T>,
        case: &Case,
        points: &mut Vec<Point>,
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
            asked = cap.min(asked + ((1 << asked.ilog2()) / 2).max(1));
        }
    }
}
