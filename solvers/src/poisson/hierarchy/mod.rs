//! The levels of multigrid, and the cycles over them.
//!
//! Each level is a `graph` of conductances (face weight / h²). The next coarser level merges blocks
//! of 2 × 2 (× 2) cells, but only what is connected within the block (`aggregation`), so a thin
//! wall stays a wall on every level and a coarse cell may hold several unknowns (as in Dick,
//! Rogowsky and Westermann 2016). Transfers are piecewise constant, and the smoother is red-black
//! Gauss-Seidel.
//!
//! A sealed region ends as one unknown with no links, which stays zero, or reaches the `coarsest`
//! level, whose pseudo-inverse is applied. So no cell is pinned on any level.

mod aggregation;
mod coarsest;
mod conduction;
mod graph;
mod plain;
mod sparse;

use std::any::Any;
use std::sync::Arc;

pub(super) use aggregation::Coarsening;
use aggregation::{COUPLED, STRONG, STRONG_AT_HIGH_CONTRAST};
pub(super) use coarsest::Coarsest;
use graph::Graph;
use plain::PlainLevels;
pub use sparse::{CoarseLevel, CoarseLink, CoarseRow, CycleStep, SparseCycle};

use super::gpu_form::GpuMethod;
use super::pcg::{Iteration, Step};
use super::preconditioner::Preconditioner;
use super::rows::AnyRows;
use super::space::PlainSpace;
use super::tuned::{Irregular, Order, Stencil, TunedLevels, TunedSpace};
use super::{Operator, Solver};
use crate::entry::Options;
use crate::grid::Domain;
use crate::{Cpu, Error, Real};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cycle {
    V,
    W,
    /// Full multigrid: a V cycle on each level from the coarsest up, started from the one below.
    Full,
}

/// The options that `multigrid` and `mgpcg` share.
#[derive(Debug, Clone, Copy)]
pub(super) struct Settings {
    cycle: Cycle,
    /// Smoothing sweeps before the coarse correction, and again after it.
    sweeps: usize,
    /// Cycles run in f32 even under an f64 solve. With `None`, they do unless the domain
    /// [`has_high_contrast`], or is beyond [`MOST_CONDITION`].
    single: Option<bool>,
}

impl Settings {
    pub const SWEEPS: (&str, &str) =
        ("sweeps", "red-black sweeps before and after each correction, 1 to 8; default 2");
    pub const PRECISION: (&str, &str) = (
        "precision",
        "of the cycles: `auto` (default; f32 unless the system is ill-conditioned), `f32`, or `same` as the solve",
    );

    pub fn new(options: &Options, cycles: &[(&str, Cycle)]) -> Result<Self, Error> {
        Ok(Self {
            cycle: options.choice("cycle", cycles)?,
            sweeps: options.count("sweeps", 1..=8)?.unwrap_or(2),
            single: options.choice(
                "precision",
                &[("auto", None), ("f32", Some(true)), ("same", Some(false))],
            )?,
        })
    }

    /// Cycles as the preconditioner of an iteration.
    pub fn solver<T: Real>(
        self,
        operator: &Operator,
        domain: &Domain,
        cpu: &Cpu,
        step: Step,
    ) -> Solver<T> {
        if !cpu.is_tuned() {
            let (levels, costs) = PlainLevels::new(domain, cpu);
            let cycles = self.over(levels, &costs, domain);
            return Iteration::solver(PlainSpace::new(AnyRows::new(operator)), cycles, step);
        }
        let mut stages = Vec::new();
        let costs = cpu.enter(domain.shape().cells(), || {
            build_levels(domain, cpu, |mut stage| {
                // The finest stencil comes from the domain, which knows if its couplings are
                // uniform. Dropping its graph keeps the peak of memory low.
                if stages.is_empty() {
                    stage.graph.clear();
                }
                stages.push(stage);
            })
        });
        let is_single = self.single.unwrap_or_else(|| {
            T::NAME == f32::NAME
                || !has_high_contrast(domain) && condition(domain, &mut stages) <= MOST_CONDITION
        });
        match is_single {
            true => self.tuned::<T, f32>(domain, stages, &costs, cpu, step),
            false => self.tuned::<T, T>(domain, stages, &costs, cpu, step),
        }
    }

    /// The same for a GPU, unless the cycles must be in the solve's precision. A GPU cannot change
    /// its cycle within a solve, so at high contrast it takes the stronger one from the start.
    pub fn on_gpu(self, domain: &Domain, cpu: &Cpu, step: Step) -> Option<GpuMethod> {
        if self.single == Some(false) {
            return None;
        }
        let (levels, costs) =
            cpu.enter(domain.shape().cells(), || SparseCycle::levels(domain, cpu));
        let mut cycles = self.over::<f32, _>(levels, &costs, domain);
        Preconditioner::<f32>::set_strong(&mut cycles, true);
        // These levels compute nothing: they write down the steps of the cycle.
        Preconditioner::<f32>::apply(&mut cycles, &[], 0.0);
        Some(GpuMethod::Krylov { step, preconditioner: Some(cycles.levels) })
    }

    fn tuned<T: Real, P: Real>(
        self,
        domain: &Domain,
        stages: Vec<Stage>,
        costs: &[f64],
        cpu: &Cpu,
        step: Step,
    ) -> Solver<T> {
        let mut levels = TunedLevels::<P>::default();
        let stencil = cpu.enter(domain.shape().cells(), || {
            for Stage { graph, irregular, coarsening, coarsest } in stages {
                if levels.is_empty() {
                    let rows = Irregular::of_cells(domain, irregular);
                    levels.push(
                        Stencil::new(domain, &rows, Order::RedBlack, cpu),
                        coarsening.as_ref(),
                    );
                    levels.end_with(coarsest, domain);
                } else {
                    let rows = graph.rows(irregular);
                    levels.push(
                        Stencil::new(&graph, &rows, Order::RedBlack, cpu),
                        coarsening.as_ref(),
                    );
                    levels.end_with(coarsest, &graph);
                }
            }
            let finest: Arc<dyn Any + Send + Sync> = levels.finest();
            let wider = |_| Arc::new(Stencil::of_domain(domain, Order::RedBlack, cpu));
            finest.downcast().unwrap_or_else(wider)
        });
        Iteration::solver(TunedSpace::new(stencil), self.over::<T, _>(levels, costs, domain), step)
    }

    fn over<T: Real, L: Levels<T>>(self, levels: L, costs: &[f64], domain: &Domain) -> Cycles<L> {
        // Even a W cycle has a cost limit, because thin or stretched grids coarsen slowly.
        let effort =
            |budget: f64, sweeps| Effort { visits: self.cycle.visits(costs, budget), sweeps };
        let mut budget = 32.0 * costs[0];
        if is_stretched(domain) {
            // A level that halves one axis gains little from a second visit, which doubles the work.
            budget = budget.min(8.0 * costs[1..].iter().sum::<f64>());
        }
        let is_hard = self.cycle == Cycle::W && has_high_contrast(domain);
        let reserve = is_hard.then(|| effort(512.0 * costs[0], 2 * self.sweeps));
        Cycles {
            levels,
            cycle: self.cycle,
            effort: effort(budget, self.sweeps),
            reserve,
            is_strengthened: false,
        }
    }
}

/// Beyond this condition number, as along a path of ten thousand cells, f32 rounds away the
/// differences between neighbours in a correction, and a W cycle is no longer positive definite.
const MOST_CONDITION: f64 = 1e8;

/// An estimate of the operator's condition number from the last level's factors, or 0 without any.
fn condition(domain: &Domain, stages: &mut [Stage]) -> f64 {
    let Some(factors) = stages.last_mut().and_then(|last| last.coarsest.as_mut()) else {
        return 0.0;
    };
    let cells_each = domain.shape().cells() / factors.places.len().max(1);
    let largest = 4.0 * domain.units()[0] * domain.couplings().iter().sum::<f64>();
    largest * cells_each as f64 * factors.inverse_norm()
}

/// Whether the conductances of a domain differ so much that f32 would round the weak links out of a
/// diagonal. Such a domain also gets a higher strength threshold, and a stronger cycle in reserve.
pub(super) fn has_high_contrast(domain: &Domain) -> bool {
    domain.contrast() > 2e3
}

/// Whether the cells are so stretched that the first coarsening leaves an axis whole.
fn is_stretched(domain: &Domain) -> bool {
    let couplings = &domain.couplings()[..domain.shape().dimensions()];
    couplings.iter().any(|&own| couplings.iter().any(|&other| own < COUPLED * other))
}

impl Cycle {
    /// How often each level is visited for one visit of the finer level.
    ///
    /// One coarse correction overshoots by at most 2, and two visits bring that back within 1. So
    /// a cycle is positive definite as long as no level that is visited once lies below one that
    /// is visited twice. The last is solved exactly.
    fn visits(self, costs: &[f64], budget: f64) -> Vec<usize> {
        let budget = if self == Self::W { budget } else { 0.0 };
        let from = |first: usize| {
            (0..costs.len())
                .map(move |level| 1 + usize::from((first..costs.len() - 1).contains(&level)))
        };
        let coarse_cost = |first| {
            from(first)
                .zip(costs)
                .skip(1)
                .rev()
                .fold(0.0, |below, (visits, cost)| visits as f64 * (cost + below))
        };
        from((1..costs.len()).find(|&first| coarse_cost(first) <= budget).unwrap_or(costs.len()))
            .collect()
    }
}

/// One level, as [`build_levels`] hands it over.
struct Stage {
    graph: Graph,
    /// See [`Graph::irregular_nodes`].
    irregular: Vec<u32>,
    /// How it is merged into the next level, unless it is the last.
    coarsening: Option<Coarsening>,
    /// The factors of the last level, unless it has no links, so that one sweep solves it.
    coarsest: Option<Coarsest>,
}

/// The cost of an irregular node, and the fixed cost of a visit, in units of one vectorised cell.
const IRREGULAR_COST: usize = 15;
const VISIT_COST: usize = 700;

/// Calls `visit` with each level, finest first. Returns the cost of a visit to each.
fn build_levels(domain: &Domain, cpu: &Cpu, mut visit: impl FnMut(Stage)) -> Vec<f64> {
    let (mut next, mut costs) = (Some(Graph::of_domain(domain, cpu)), Vec::new());
    let mut couplings = next.as_ref().map(Graph::mean_links).unwrap_or_default();
    let strong = if has_high_contrast(domain) { STRONG_AT_HIGH_CONTRAST } else { STRONG };
    while let Some(mut graph) = next.take() {
        let coarsest = Coarsest::of(&graph);
        let is_last = coarsest.is_some() || !graph.has_links();
        let coarsening = (!is_last).then(|| Coarsening::new(&graph, &mut couplings, strong, cpu));
        next =
            coarsening.as_ref().map(|merged| conduction::coarse_operator(&mut graph, merged, cpu));
        let irregular = graph.irregular_nodes(coarsening.as_ref());
        costs.push((graph.shape.cells() + IRREGULAR_COST * irregular.len() + VISIT_COST) as f64);
        visit(Stage { graph, irregular, coarsening, coarsest });
    }
    costs
}

/// The down and up legs of a cycle on each level, for a residual in precision `T`.
pub(super) trait Levels<T: Real>: Send + 'static {
    type Value: Real;

    /// If `fresh`, takes the right-hand side from the finer level, or from `top`, and starts from
    /// zero. Then smooths, and restricts the residual.
    fn down(&mut self, level: usize, top: FineResidual<T>, fresh: bool, sweeps: usize);

    /// Adds the coarse correction and smooths in the reverse order. If `last`, it hands the
    /// result to the finer level.
    fn up(&mut self, level: usize, top: FineResidual<T>, last: bool, sweeps: usize);

    /// Whether the last level has factors.
    fn is_exact(&self) -> bool;

    /// Solves the last level with its factors, between its `down` and its `up`.
    fn solve_last(&mut self, top: FineResidual<T>);

    /// The finest level's answer z, and r · z.
    fn answer(&self, top: FineResidual<T>) -> (&[Self::Value], f64);
}

/// The residual that a cycle is applied to.
#[derive(Clone, Copy)]
pub(super) struct FineResidual<'a, T> {
    pub r: &'a [T],
    pub norm: f64,
}

struct Cycles<L> {
    levels: L,
    cycle: Cycle,
    effort: Effort,
    /// The effort not in use: the stronger one, or the usual one while `is_strengthened`.
    reserve: Option<Effort>,
    is_strengthened: bool,
}

struct Effort {
    /// How often each level is visited for one visit of the finer level.
    visits: Vec<usize>,
    sweeps: usize,
}

impl<L> Cycles<L> {
    fn cycle<T: Real>(&mut self, level: usize, top: FineResidual<T>, fresh: bool, last: bool)
    where
        L: Levels<T>,
    {
        let is_solved = level + 1 == self.effort.visits.len() && self.levels.is_exact();
        let sweeps = if is_solved { 0 } else { self.effort.sweeps };
        self.levels.down(level, top, fresh, sweeps);
        if is_solved {
            self.levels.solve_last(top);
        }
        let visits = self.effort.visits.get(level + 1).copied().unwrap_or(0);
        for visit in 0..visits {
            self.cycle(level + 1, top, visit == 0, visit + 1 == visits);
        }
        self.levels.up(level, top, last, sweeps);
    }
}

impl<T: Real, L: Levels<T>> Preconditioner<T> for Cycles<L> {
    type Output = L::Value;
    const IS_STEADY: bool = true;

    fn set_strong(&mut self, is_strong: bool) -> bool {
        let Some(reserve) = self.reserve.as_mut().filter(|_| self.is_strengthened != is_strong)
        else {
            return false;
        };
        std::mem::swap(&mut self.effort, reserve);
        self.is_strengthened = is_strong;
        true
    }

    fn apply<'a>(&'a mut self, r: &'a [T], squared_norm: f64) -> (&'a [L::Value], f64) {
        let (top, depth) =
            (FineResidual { r, norm: squared_norm.sqrt() }, self.effort.visits.len());
        if self.cycle == Cycle::Full {
            (0..depth).for_each(|level| self.levels.down(level, top, true, 0));
            for level in (0..depth).rev() {
                self.levels.up(level, top, false, 0);
                self.cycle(level, top, false, true);
            }
        } else {
            self.cycle(0, top, true, true);
        }
        self.levels.answer(top)
    }
}
