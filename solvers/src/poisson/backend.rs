//! A method with a guess.

use std::sync::Arc;

use super::correction::{Correction, refinable};
use super::gpu_form::GpuForm;
use super::{Guess, Operator, Poisson};
use crate::grid::Domain;
use crate::{Cpu, Error, Kernel, Pace, Progress, Real};

/// A kernel that has been set up for one operator. It starts from the problem's current x.
pub type Solver<T> = Box<dyn Kernel<Problem = Poisson<T>>>;

/// A method for A x = b, with its options chosen.
pub trait Method: Send + Sync + 'static {
    /// Does the work that depends on A alone, or says why the method does not apply to it.
    fn set_up<T: Real>(&self, operator: &Operator, cpu: &Cpu) -> Result<Solver<T>, Error>;

    /// The same iteration for a GPU's kernels, if there are any for it.
    #[doc(hidden)]
    fn on_gpu(&self, _operator: &Operator, _domain: &Domain, _cpu: &Cpu) -> GpuForm {
        Err("mgpcg")
    }
}

pub(crate) type SetUp<T> = Arc<dyn Fn(&Operator, &Cpu) -> Result<Solver<T>, Error> + Send + Sync>;

/// A method with an initial guess, for a sequence of systems. It sets the method up again
/// whenever the operator changes. Get one from [`Registry::backend`](crate::Registry::backend).
///
/// A frame is [`predict`](Self::predict), then the [`Kernel`] calls, then
/// [`remember`](Self::remember); [`iterate`](Self::iterate) does all three.
pub struct Backend<T: Real> {
    set_up: SetUp<T>,
    cpu: Cpu,
    solver: Option<(Operator, Solver<T>)>,
    /// The correction equation that the method solves instead of the problem, if one is needed.
    correction: Option<Correction<T, T>>,
    guess: Box<dyn Guess<T>>,
}

impl<T: Real> Backend<T> {
    pub(crate) fn new(set_up: SetUp<T>, guess: Box<dyn Guess<T>>, cpu: &Cpu) -> Self {
        Self { set_up, cpu: cpu.clone(), solver: None, correction: None, guess }
    }

    /// The same guess with another method.
    #[doc(hidden)]
    pub fn with_method(self, method: impl Method) -> Self {
        Self::new(
            Arc::new(move |operator, cpu| method.set_up(operator, cpu)),
            self.guess,
            &self.cpu,
        )
    }

    /// Sets the method up for `operator`, unless it already is. [`Kernel::start`] calls this;
    /// call it first to time the set-up apart.
    pub fn prepare(&mut self, operator: &Operator) -> Result<(), Error> {
        if !self.solver.as_ref().is_some_and(|(prepared, _)| prepared.is(operator)) {
            self.forget_set_up();
            let solver = (self.set_up)(operator.standard_form(), &self.cpu)?;
            self.solver = Some((operator.clone(), solver));
        }
        Ok(())
    }

    /// Frees the set-up, so that the next [`prepare`](Self::prepare) does it again.
    pub fn forget_set_up(&mut self) {
        (self.solver, self.correction) = (None, None);
    }

    /// Overwrites x with the guess.
    #[inline(never)]
    pub fn predict(&mut self, problem: &mut Poisson<T>) {
        problem.use_threads(&self.cpu);
        self.guess.predict(problem, &self.cpu);
        problem.clear_outside();
        problem.round_solution();
    }

    /// Adds this frame's answer to the guess's history.
    pub fn remember(&mut self, problem: &Poisson<T>) {
        self.guess.remember(problem);
    }

    /// The guess with its history, to copy or to replace.
    pub fn guess_mut(&mut self) -> &mut Box<dyn Guess<T>> {
        &mut self.guess
    }

    /// One frame of a real-time loop: the guess, then `iterations` iterations, with no check.
    pub fn iterate(
        &mut self,
        problem: &mut Poisson<T>,
        iterations: usize,
    ) -> Result<Progress, Error> {
        self.predict(problem);
        self.start(problem)?;
        let progress = self.step(problem, iterations);
        self.finish(problem);
        self.remember(problem);
        Ok(progress)
    }
}

impl<T: Real> Kernel for Backend<T> {
    type Problem = Poisson<T>;

    fn start(&mut self, problem: &mut Poisson<T>) -> Result<(), Error> {
        self.prepare(problem.operator())?;
        problem.use_threads(&self.cpu);
        let Some((operator, solver)) = &mut self.solver else { return Ok(()) };
        let is_half = problem.half_scale().is_some();
        if is_half && !operator.is_standard() {
            let reason = "f16 needs a symmetric system with coefficients near 1: use f32";
            return Err(Error::Failed { reason: reason.to_owned() });
        }
        // A correction would hold more digits than f16 has.
        if is_half || !Correction::<T, T>::is_needed(problem) {
            self.correction = None;
            return solver.start(problem);
        }
        let correction = self.correction.get_or_insert_with(|| Correction::new(operator));
        correction.pose(problem);
        solver.start(&mut correction.system)
    }

    fn step(&mut self, problem: &mut Poisson<T>, count: usize) -> Progress {
        match &mut self.solver {
            Some((operator, solver)) if operator.is(problem.operator()) => {
                match &mut self.correction {
                    Some(correction) => refinable(solver.step(&mut correction.system, count)),
                    None => solver.step(problem, count),
                }
            }
            _ => {
                let reason = "the backend was not started on this problem".to_owned();
                Progress::halted(0, crate::Halt::Breakdown(Error::Failed { reason }))
            }
        }
    }

    fn finish(&mut self, problem: &mut Poisson<T>) {
        if let Some((_, solver)) =
            self.solver.as_mut().filter(|(operator, _)| operator.is(problem.operator()))
        {
            match &mut self.correction {
                Some(correction) => {
                    solver.finish(&mut correction.system);
                    correction.apply(problem);
                }
                None => solver.finish(problem),
            }
            problem.round_solution();
        }
    }

    fn pace(&self) -> Pace {
        self.solver.as_ref().map_or(Pace::Unchecked, |(_, solver)| solver.pace())
    }

    fn take_own_seconds(&mut self) -> Option<f64> {
        self.solver.as_mut()?.1.take_own_seconds()
    }

    fn delegate(&self) -> Option<&str> {
        self.solver.as_ref()?.1.delegate()
    }
}
