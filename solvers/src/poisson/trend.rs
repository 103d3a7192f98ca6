//! How the residuals of a solve have fallen, and when to check the next.

/// A residual this many times the first is taken as divergence.
const DIVERGED: f64 = 1e8;

/// One residual.
#[derive(Clone, Copy)]
pub struct Check {
    /// The iterations taken before it.
    pub iterations: usize,
    /// The relative residual.
    pub residual: f64,
}

/// The residuals checked so far.
pub struct Trend {
    /// That of the guess.
    pub first: f64,
    earlier: Check,
    /// The latest check.
    pub last: Check,
    /// The least of those that were [kept](Self::keep_if_best).
    pub best: Check,
    /// Iterations that may pass without a new best, however early.
    pub patience: usize,
}

impl Trend {
    /// Starts at the residual of the guess, on a grid that is `across` cells long.
    pub fn new(first: f64, across: usize) -> Self {
        let check = Check { iterations: 0, residual: first };
        // Over-relaxation raises the residual until information has crossed the grid a few times.
        Self { first, earlier: check, last: check, best: check, patience: 100 + 4 * across }
    }

    /// Adds a check.
    pub fn add(&mut self, iterations: usize, residual: f64) {
        self.earlier = std::mem::replace(&mut self.last, Check { iterations, residual });
    }

    /// Makes the latest check the best, if it is.
    pub fn keep_if_best(&mut self) -> bool {
        let is_best = self.last.residual < self.best.residual;
        self.best = if is_best { self.last } else { self.best };
        is_best
    }

    /// Whether the residual has grown beyond any hope.
    pub fn has_diverged(&self) -> bool {
        self.last.residual.is_nan() || self.last.residual > DIVERGED * self.first.max(1.0)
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
