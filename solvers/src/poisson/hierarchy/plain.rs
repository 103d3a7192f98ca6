//! The levels of multigrid as sparse rows: the reference for the tuned cycles.

use super::{Coarsest, FineResidual, Levels, Stage, build_levels};
use crate::grid::Domain;
use crate::real::dot;
use crate::{Cpu, Real};

pub(super) struct PlainLevels<T> {
    levels: Vec<Level<T>>,
    coarsest: Option<Coarsest>,
}

struct Level<T> {
    /// In the order of a sweep: by colour, then by row of the grid.
    rows: Vec<Row<T>>,
    x: Vec<T>,
    b: Vec<T>,
}

struct Row<T> {
    node: usize,
    parent: usize,
    diagonal: T,
    links: Vec<(usize, T)>,
}

impl<T: Real> Row<T> {
    fn residual(&self, b: &[T], x: &[T]) -> T {
        let neighbours: T =
            self.links.iter().map(|&(neighbour, weight)| weight * x[neighbour]).sum();
        b[self.node] + neighbours - self.diagonal * x[self.node]
    }

    fn relax(&self, b: &[T], x: &mut [T]) {
        let change = self.residual(b, x) / self.diagonal;
        x[self.node] += change;
    }
}

impl<T: Real> PlainLevels<T> {
    /// Builds the levels. Also returns their costs in the tuned code, so both take the same cycle.
    pub fn new(domain: &Domain, cpu: &Cpu) -> (Self, Vec<f64>) {
        let (mut levels, mut coarsest) = (Vec::new(), None);
        let costs =
            build_levels(domain, cpu, |Stage { graph, coarsening, coarsest: factors, .. }| {
                coarsest = factors;
                let count = graph.diagonal.len();
                let active = graph.rows(
                    (0..count as u32).filter(|&node| graph.diagonal[node as usize] > 0.0).collect(),
                );
                let mut links = active.links.into_iter().peekable();
                let mut rows: Vec<Row<T>> = (active.nodes.into_iter())
                    .map(|(node, diagonal)| Row {
                        node: node as usize,
                        parent: coarsening
                            .as_ref()
                            .map_or(0, |coarsening| coarsening.parent(node as usize)),
                        diagonal: T::of(diagonal),
                        links: std::iter::from_fn(|| links.next_if(|link| link.0 == node))
                            .map(|(_, neighbour, weight)| (neighbour as usize, T::of(weight)))
                            .collect(),
                    })
                    .collect();
                rows.sort_by_key(|row| {
                    let [i, j, k] = graph.shape.position(graph.cell_of(row.node));
                    (i + j + k) % 2 * graph.shape.cells() + graph.shape.index([0, j, k])
                });
                levels.push(Level { rows, x: vec![T::zero(); count], b: vec![T::zero(); count] });
            });
        (Self { levels, coarsest }, costs)
    }
}

impl<T: Real> Levels<T> for PlainLevels<T> {
    type Value = T;

    fn down(&mut self, level: usize, top: FineResidual<T>, fresh: bool, sweeps: usize) {
        let [Level { rows, x, b }, coarser @ ..] = &mut self.levels[level..] else { return };
        if fresh {
            x.fill(T::zero());
        }
        if level == 0 {
            b.copy_from_slice(top.r);
        }
        (0..sweeps).for_each(|_| rows.iter().for_each(|row| row.relax(b, x)));
        if let Some(coarse) = coarser.first_mut() {
            coarse.b.fill(T::zero());
            rows.iter().for_each(|row| coarse.b[row.parent] += row.residual(b, x));
        }
    }

    fn up(&mut self, level: usize, _: FineResidual<T>, _: bool, sweeps: usize) {
        let [Level { rows, x, b }, coarser @ ..] = &mut self.levels[level..] else { return };
        if let Some(coarse) = coarser.first() {
            rows.iter().for_each(|row| x[row.node] += coarse.x[row.parent]);
        }
        (0..sweeps).for_each(|_| rows.iter().rev().for_each(|row| row.relax(b, x)));
    }

    fn is_exact(&self) -> bool {
        self.coarsest.is_some()
    }

    fn solve_last(&mut self, _: FineResidual<T>) {
        if let (Some(coarsest), Some(Level { x, b, .. })) =
            (&mut self.coarsest, self.levels.last_mut())
        {
            coarsest.solve(b, x);
        }
    }

    fn answer(&self, top: FineResidual<T>) -> (&[T], f64) {
        (&self.levels[0].x, dot(top.r, &self.levels[0].x))
    }
}
