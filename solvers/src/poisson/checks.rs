//! The residuals that a solve has checked, and when to check the next.

use super::Poisson;
use super::problem::Residuals;
use crate::Real;

#[derive(Clone, Copy)]
pub(super) struct Check {
    pub iterations: usize,
    pub residuals: Residuals,
    /// The larger of the relative and the scaled residual.
    pub residual: f64,
}

impl Check {
    fn new(iterations: usize, residuals: Residuals) -> Self {
        Self { iterations, residuals, residual: residuals.larger() }
    }
}

/// The residuals checked so far.
pub(super) struct Checks<T> {
    pub first: f64,
    earlier: Check,
    pub last: Check,
    pub best: Check,
    /// The x of `best`. Empty stands for zero, which spares a cold solve the copy.
    best_x: Vec<T>,
    /// Iterations that may pass without a new best, however early.
    pub patience: usize,
}

impl<T: Real> Checks<T> {
    pub fn new(problem: &Poisson<T>) -> Self {
        let cold = problem.solution().iter().all(|x| x.is_zero());
        let residuals = match cold && problem.rhs_norm() > 0.0 {
            true => Residuals { relative: 1.0, scaled: 1.0 },
            false => problem.residuals(),
        };
        let check = Check::new(0, residuals);
        let best_x = if cold { Vec::new() } else { problem.solution().to_vec() };
        // Over-relaxation raises the residual until information has crossed the grid a few times.
        let across = problem
            .operator()
            .domain()
            .map_or(problem.rhs().len(), |domain| domain.shape().longest());
        Self {
            first: check.residual,
            earlier: check,
            last: check,
            best: check,
            best_x,
            patience: 100 + 4 * across,
        }
    }

    pub fn check(&mut self, problem: &Poisson<T>, iterations: usize) {
        self.earlier = self.last;
        self.last = Check::new(iterations, problem.residuals());
    }

    pub fn keep_if_best(&mut self, problem: &Poisson<T>) {
        if self.last.residual < self.best.residual {
            self.best = self.last;
            self.best_x.clear();
            self.best_x.extend_from_slice(problem.solution());
        }
    }

    pub fn restore_best(&self, problem: &mut Poisson<T>) -> Residuals {
        match self.best_x.as_slice() {
            [] => problem.solution_mut().fill(T::zero()),
            x => problem.solution_mut().copy_from_slice(x),
        }
        self.best.residuals
    }

    /// Whether the best residual is older than both `patience` iterations and half of the
    /// iterations that it took to reach.
    pub fn has_stalled(&self) -> bool {
        self.last.residual >= self.best.residual
            && self.last.iterations - self.best.iterations
                > self.patience.max(self.best.iterations / 2)
    }

    /// The iterations until the next check: half of those that the latest rate of convergence says
    /// are left, but never more than have been taken.
    pub fn stride(&self, tolerance: f64) -> usize {
        let (earlier, last) = (self.earlier, self.last);
        let rate =
            (earlier.residual / last.residual).ln() / (last.iterations - earlier.iterations) as f64;
        let left = (last.residual / tolerance).ln() / rate;
        let stride = if rate > 0.0 { (left / 2.0) as usize } else { last.iterations / 8 };
        stride.min(last.iterations).max(1)
    }
}
