//! The last few pressures.

use std::sync::Arc;

use crate::grid::{Cell, Domain};
use crate::poisson::{Operator, Poisson};
use crate::{Cpu, Real};

/// Up to `depth` earlier answers, newest first.
///
/// Each is extrapolated one cell into the solids, whose zeros say nothing about the pressure. A
/// cell that an obstacle uncovers, or a sample beside a wall, then gets a nearby fluid value.
#[derive(Clone)]
pub(super) struct History<T> {
    depth: usize,
    pressures: Vec<Vec<T>>,
    /// `(solid cell, fluid neighbour)`, sorted, and the operator that they were found in.
    wall_cells: Vec<(u32, u32)>,
    wall_cells_of: Option<Operator>,
}

impl<T: Real> History<T> {
    pub fn new(depth: usize) -> Self {
        Self { depth, pressures: Vec::new(), wall_cells: Vec::new(), wall_cells_of: None }
    }

    /// The answers, if they are of a problem of this size.
    pub fn of(&self, problem: &Poisson<T>) -> &[Vec<T>] {
        let fits =
            self.pressures.first().is_some_and(|pressure| pressure.len() == problem.rhs().len());
        if fits { &self.pressures } else { &[] }
    }

    pub fn push(&mut self, problem: &Poisson<T>) {
        if self.of(problem).is_empty() {
            self.pressures.clear();
        }
        if self.pressures.len() < self.depth {
            self.pressures.push(Vec::new());
        }
        self.pressures.rotate_right(1);
        let newest = &mut self.pressures[0];
        problem.cpu.copy(problem.solution(), newest);
        if !self.wall_cells_of.as_ref().is_some_and(|operator| operator.is(problem.operator())) {
            self.wall_cells = problem
                .operator()
                .domain()
                .map(|own| wall_cells(&problem.cpu, own))
                .unwrap_or_default();
            self.wall_cells_of = Some(problem.operator().clone());
        }
        for pairs in self.wall_cells.chunk_by(|a, b| a.0 == b.0) {
            let sum: T = pairs.iter().map(|pair| newest[pair.1 as usize]).sum();
            newest[pairs[0].0 as usize] = sum / T::of(pairs.len() as f64);
        }
    }
}

fn wall_cells(cpu: &Cpu, domain: &Domain) -> Vec<(u32, u32)> {
    let (shape, Some(cells)) = (domain.shape(), domain.cells()) else { return Vec::new() };
    let parts = cpu.map_parts([shape.rows(), shape.cells()], &|rows| {
        let mut pairs = Vec::new();
        for row in rows {
            domain.for_face_runs(row, |run| {
                let Some(neighbour) = run.neighbour else { return };
                for (own, beyond) in (run.cell..run.cell + run.len).zip(neighbour..) {
                    if cells[own] == Cell::Solid && cells[beyond] == Cell::Fluid {
                        pairs.push((own as u32, beyond as u32));
                    }
                }
            });
        }
        pairs.sort_by_key(|pair| pair.0);
        pairs
    });
    parts.concat()
}

/// A guess that is a function of its history alone.
#[derive(Clone)]
pub(super) struct FromHistory<T> {
    history: History<T>,
    /// Writes x from at least one earlier answer.
    predict: Arc<Predict<T>>,
}
type Predict<T> = dyn Fn(&[Vec<T>], &mut Poisson<T>, &Cpu) + Send + Sync;

impl<T: Real> FromHistory<T> {
    pub fn boxed(
        depth: usize,
        predict: impl Fn(&[Vec<T>], &mut Poisson<T>, &Cpu) + Send + Sync + 'static,
    ) -> Box<dyn super::Guess<T>> {
        Box::new(Self { history: History::new(depth), predict: Arc::new(predict) })
    }
}

impl<T: Real> super::Guess<T> for FromHistory<T> {
    fn predict(&mut self, problem: &mut Poisson<T>, cpu: &Cpu) {
        match self.history.of(problem) {
            [] => problem.solution_mut().fill(T::zero()),
            pressures => (self.predict)(pressures, problem, cpu),
        }
    }

    fn remember(&mut self, problem: &Poisson<T>) {
        self.history.push(problem);
    }

    fn fork(&self) -> Box<dyn super::Guess<T>> {
        Box::new(self.clone())
    }
}
