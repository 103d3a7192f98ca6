//! The levels of multigrid, and the cycles over them.
//!
//! Each level is a `graph` of conductances. The next merges blocks of 2 × 2 (× 2) cells, but only
//! what is connected within the block (`aggregation`), so a thin wall stays a wall on every level
//! and a coarse cell may hold several unknowns (as in Dick, Rogowsky and Westermann 2016).
//! Transfers are piecewise constant, and the smoother is red-black Gauss-Seidel.
//!
//! A sealed region ends as one unknown with no links, which stays zero, or reaches the `coarsest`
//! level, whose pseudo-inverse is applied. So no cell is pinned on any level.

mod aggregation;
mod coarsest;
mod conduction;
mod graph;
mod plain;

use std::any::Any;
use std::sync::Arc;

pub(super) use aggregation::Coarsening;
pub(super) use coarsest::Coarsest;
use graph::Graph;
use plain::PlainLevels;

use super::pcg::Iteration;
use super::preconditioner::Preconditioner;
use super::rows::AnyRows;
use super::space::PlainSpace;
use super::tuned::{Irregular, Order, Stencil, TunedLevels, TunedSpace};
use super::{Operator, Solver};
use crate::grid::Domain;
use crate::registry::Options;
use crate::{Cpu, Error, Real};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cycle {
    V,
    W,
    /// Full multigrid: a V cycle on each level from the coarsest up, each started by the last.
    Full,
}

/// The options that `multigrid` and `mgpcg` share.
#[derive(Debug, Clone, Copy)]
pub(super) struct Settings {
    cycle: Cycle,
    /// Before the coarse correction, and again after it.
    sweeps: usize,
    /// Cycles run in f32 even under an f64 solve.
    single: bool,
}

impl Settings {
    pub const SWEEPS: (&str, &str) =
        ("sweeps", "red-black sweeps before and after each correction, 1 to 8; default 2");
    pub const PRECISION: (&str, &str) =
        ("precision", "of the cycles: `f32` (default), or `same` as the solve");

    pub fn new(options: &Options, cycles: &[(&str, Cycle)]) -> Result<Self, Error> {
        Ok(Self {
            cycle: options.choice("cycle", cycles)?,
            sweeps: options.count("sweeps", 1..=8)?.unwrap_or(2),
            single: options.choice("precision", &[("f32", true), ("same", false)])?,
        })
    }

    /// Cycles as the preconditioner of conjugate gradients, or of a plain line search.
    pub fn solver<T: Real>(
        self,
        operator: &Operator,
        domain: &Domain,
        cpu: &Cpu,
        conjugate: bool,
    ) -> Solver<T> {
        if !cpu.is_tuned() {
            let cycles = self.over(PlainLevels::new(domain, cpu));
            Iteration::solver(PlainSpace::new(AnyRows::new(operator)), cycles, conjugate)
        } else if self.single {
            self.tuned::<T, f32>(domain, cpu, conjugate)
        } else {
            self.tuned::<T, T>(domain, cpu, conjugate)
        }
    }

    fn tuned<T: Real, P: Real>(self, domain: &Domain, cpu: &Cpu, conjugate: bool) -> Solver<T> {
        let mut levels = TunedLevels::<P>::default();
        let stencil = cpu.enter(domain.shape().cells(), || {
            descend(domain, cpu, |graph, coarsening, coarsest| {
                let irregular = graph.irregular_nodes(coarsening);
                // The finest level comes from the domain, which knows if its couplings are even.
                let stencil = match levels.is_empty() {
                    true => Stencil::new(
                        domain,
                        &Irregular::of_cells(domain, irregular),
                        Order::RedBlack,
                        cpu,
                    ),
                    false => Stencil::new(&graph, &graph.rows(irregular), Order::RedBlack, cpu),
                };
                levels.push(stencil, coarsening);
                coarsest.into_iter().for_each(|coarsest| levels.end_with(coarsest, &graph));
            });
            let finest: Arc<dyn Any + Send + Sync> = levels.finest();
            finest
                .downcast()
                .unwrap_or_else(|_| Arc::new(Stencil::of_domain(domain, Order::RedBlack, cpu)))
        });
        Iteration::solver(TunedSpace::new(stencil), self.over::<T, _>(levels), conjugate)
    }

    fn over<T: Real, L: Levels<T>>(self, levels: L) -> Cycles<L> {
        // A second visit must not let the work grow with the depth, so it waits for a level that
        // is a third of the last one visited twice.
        let sizes = levels.sizes();
        let mut doubled = sizes[0];
        let visits = sizes.iter().enumerate().map(|(level, &size)| {
            let twice = self.cycle == Cycle::W && 3 * size <= doubled && level + 1 < sizes.len();
            doubled = if twice { size } else { doubled };
            1 + usize::from(twice)
        });
        Cycles { visits: visits.collect(), levels, settings: self }
    }
}

/// Calls `visit` with each level, finest first, and how it is merged into the next. The last comes
/// with its factors instead, unless it has no links, so that one sweep solves it.
fn descend(
    domain: &Domain,
    cpu: &Cpu,
    mut visit: impl FnMut(Graph, Option<&Coarsening>, Option<Coarsest>),
) {
    let mut graph = Graph::of_domain(domain, cpu);
    let mut couplings = graph.mean_links();
    loop {
        let coarsest = Coarsest::of(&graph);
        if coarsest.is_some() || !graph.has_links() {
            return visit(graph, None, coarsest);
        }
        let coarsening = Coarsening::new(&graph, &mut couplings, cpu);
        let coarse = conduction::conduct(&mut graph, &coarsening, cpu);
        visit(std::mem::replace(&mut graph, coarse), Some(&coarsening), None);
    }
}

/// The two legs of a cycle on each level, for a residual in precision `T`.
pub(super) trait Levels<T: Real>: Send + 'static {
    type Value: Real;

    /// The nodes on each level.
    fn sizes(&self) -> Vec<usize>;

    /// If `fresh`, takes the right-hand side from the finer level, or from `top`, and starts from
    /// zero. Then smooths, and restricts the residual.
    fn down(&mut self, level: usize, top: Top<T>, fresh: bool, sweeps: usize);

    /// Adds the coarse correction and smooths in the reverse order. If `last`, it hands the
    /// result to the finer level.
    fn up(&mut self, level: usize, top: Top<T>, last: bool, sweeps: usize);

    /// Whether the last level has factors.
    fn is_exact(&self) -> bool;

    /// Applies them, between that level's two legs.
    fn solve_last(&mut self, top: Top<T>);

    /// The finest level's answer z, and r · z.
    fn answer(&self, top: Top<T>) -> (&[Self::Value], f64);
}

/// The residual that a cycle is applied to.
#[derive(Clone, Copy)]
pub(super) struct Top<'a, T> {
    pub r: &'a [T],
    pub norm: f64,
}

struct Cycles<L> {
    levels: L,
    /// How often each level is visited for one visit of the finer level.
    visits: Vec<usize>,
    settings: Settings,
}

impl<L> Cycles<L> {
    fn cycle<T: Real>(&mut self, level: usize, top: Top<T>, fresh: bool, last: bool)
    where
        L: Levels<T>,
    {
        let is_solved = level + 1 == self.visits.len() && self.levels.is_exact();
        let sweeps = if is_solved { 0 } else { self.settings.sweeps };
        self.levels.down(level, top, fresh, sweeps);
        if is_solved {
            self.levels.solve_last(top);
        }
        let visits = self.visits.get(level + 1).copied().unwrap_or(0);
        for visit in 0..visits {
            self.cycle(level + 1, top, visit == 0, visit + 1 == visits);
        }
        self.levels.up(level, top, last, sweeps);
    }
}

impl<T: Real, L: Levels<T>> Preconditioner<T> for Cycles<L> {
    type Output = L::Value;

    fn apply<'a>(&'a mut self, r: &'a [T], squared_norm: f64) -> (&'a [L::Value], f64) {
        let (top, depth) = (Top { r, norm: squared_norm.sqrt() }, self.visits.len());
        if self.settings.cycle == Cycle::Full {
            (0..depth).for_each(|level| self.levels.down(level, top, true, 0));
            for level in (0..depth).rev() {
                self.levels.up(level, top, false, 0);
                self.cycle(level, top, false, true);
            }
        } else {
            self.cycle(0, top, true, true);
        }
        // Visiting a level twice squares any overcorrection, which can turn the cycle indefinite.
        // A V cycle never is.
        if self.levels.answer(top).1 < 0.0 {
            self.settings.cycle = Cycle::V;
            self.visits.fill(1);
            self.cycle(0, top, true, true);
        }
        self.levels.answer(top)
    }
}
