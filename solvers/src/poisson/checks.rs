//! The residuals that a solve has checked on the host, and its best x.

use super::Poisson;
use super::problem::Residuals;
use super::trend::Trend;
use crate::Real;

pub(super) struct Checks<T> {
    /// Of the larger of the relative and the scaled residual.
    pub trend: Trend,
    pub last: Residuals,
    best: Residuals,
    /// The x of `best`. Empty stands for zero, which spares a cold solve the copy.
    best_x: Vec<T>,
}

impl<T: Real> Checks<T> {
    pub fn new(problem: &Poisson<T>) -> Self {
        let (x, mut best_x) = (problem.solution(), Vec::new());
        let cold = problem.cpu.sum(x, x, |x, _| x.wide().abs()) == 0.0;
        let first = match cold && problem.rhs_norm() > 0.0 {
            true => Residuals { relative: 1.0, scaled: 1.0 },
            false => problem.residuals(),
        };
        problem.cpu.copy(if cold { &[] } else { x }, &mut best_x);
        let across = problem.operator().domain().map_or(x.len(), |domain| domain.shape().longest());
        Self { trend: Trend::new(first.larger(), across), last: first, best: first, best_x }
    }

    pub fn check(&mut self, problem: &Poisson<T>, iterations: usize) {
        self.last = problem.residuals();
        self.trend.add(iterations, self.last.larger());
    }

    pub fn keep_if_best(&mut self, problem: &Poisson<T>) {
        if self.trend.keep_if_best() {
            self.best = self.last;
            problem.cpu.copy(problem.solution(), &mut self.best_x);
        }
    }

    pub fn restore_best(&self, problem: &mut Poisson<T>) -> Residuals {
        match self.best_x.as_slice() {
            [] => problem.solution_mut().fill(T::zero()),
            x => problem.solution_mut().copy_from_slice(x),
        }
        self.best
    }
}
