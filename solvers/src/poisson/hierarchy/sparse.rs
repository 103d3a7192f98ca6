//! The coarse levels as compressed sparse rows, and a cycle as a list of steps, for a GPU.

#![allow(missing_docs, reason = "hidden from the public interface")]

use std::collections::BTreeMap;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::graph::Graph;
use super::{Coarsening, Coarsest, FineResidual, Levels, Stage, build_levels};
use crate::Cpu;
use crate::grid::{Domain, Shape};
use crate::poisson::sets::Sets;

/// The row of a node that is not an unknown.
const NO_ROW: u32 = u32::MAX;

/// One unknown of a coarse level. Its links and its children end where the next row's begin.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct CoarseRow {
    pub first_link: u32,
    pub first_child: u32,
    /// Rows of one colour that are linked must be relaxed in order. They are adjacent, and the first
    /// of them holds their number, and the others zero. For nearly every row this is 1.
    pub chain: u32,
    pub air_conductance: f32,
}

#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct CoarseLink {
    pub row: u32,
    pub weight: f32,
}

pub struct CoarseLevel {
    /// The red rows, and the black ones that follow them.
    pub colours: [Range<u32>; 2],
    pub has_chains: bool,
}

/// Level 0 is the grid itself, which has no rows here.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CycleStep {
    /// Gauss-Seidel on one colour. On the way up, chains are taken in reverse.
    Relax { level: usize, colour: usize, is_up: bool },
    /// Sums the level's residual into the right-hand side of the next, and zeroes that one's x.
    Restrict { level: usize },
    /// Adds the next level's x to this one's.
    Prolong { level: usize },
    /// Applies the pseudo-inverse on the last level.
    Solve,
}

/// A cycle that starts from x = 0.
#[derive(Default)]
pub struct SparseCycle {
    /// From level 1.
    pub levels: Vec<CoarseLevel>,
    /// The rows of all levels, and one more that ends the last.
    pub rows: Vec<CoarseRow>,
    pub links: Vec<CoarseLink>,
    /// The rows that merge into each row. On level 1 there are two words instead: the first cell of
    /// a block, and a mask whose bit dx + 2 dy + 4 dz stands for the cell at that offset.
    pub children: Vec<u32>,
    /// The pseudo-inverse of the last level, or empty if that has no links.
    pub inverse: Vec<f32>,
    pub steps: Vec<CycleStep>,
    /// The grid is small enough to be solved directly, so level 1 is a copy of it.
    is_direct: bool,
}

/// The nodes of a level's rows in order, each with its [`CoarseRow::chain`], for each colour.
fn order(graph: &Graph) -> [Vec<(u32, u32)>; 2] {
    let position = |node: usize| graph.shape.position(graph.cell_of(node));
    let colour = |node: usize| position(node).iter().sum::<usize>() % 2;
    let ends = graph.edges.iter().map(|edge| edge.ends.map(|end| end as usize));
    let clashes = Vec::from_iter(ends.filter(|&[a, b]| colour(a) == colour(b)));
    let mut sets = Sets::new(if clashes.is_empty() { 0 } else { graph.diagonal.len() });
    clashes.iter().for_each(|&[a, b]| sets.join(a, b));
    let mut chained = Vec::from_iter(clashes.into_iter().flatten());
    chained.sort_unstable();
    chained.dedup();

    let mut colours = [Vec::new(), Vec::new()];
    let cells = graph.shape.positions().map(|at| at.iter().sum::<usize>() % 2);
    let extras = (graph.shape.cells()..graph.diagonal.len()).map(colour);
    for (node, colour) in cells.chain(extras).enumerate() {
        if graph.diagonal[node] > 0.0 && chained.binary_search(&node).is_err() {
            colours[colour].push((node as u32, 1));
        }
    }
    let mut chains = BTreeMap::<usize, Vec<usize>>::new();
    chained.into_iter().for_each(|node| chains.entry(sets.root(node)).or_default().push(node));
    for mut chain in chains.into_values() {
        // The order of the plain sweep.
        chain.sort_by_key(|&node| graph.cell_of(node) / graph.shape.size()[0]);
        let lengths = [chain.len() as u32].into_iter().chain(std::iter::repeat(0));
        colours[colour(chain[0])].extend(chain.iter().map(|&node| node as u32).zip(lengths));
    }
    colours
}

/// What a level needs to know of the finer one, for the children of its rows.
enum Finer {
    /// The first cell of each block, and the mask of each coarse node.
    Grid { shape: Shape, shift: [usize; 3], masks: Vec<u8> },
    /// `(parent node, row)`, sorted.
    Rows(Vec<(u32, u32)>),
}

impl Finer {
    fn grid(graph: &Graph, merged: &Coarsening, cpu: &Cpu) -> Self {
        let (shape, shift, width) = (graph.shape, merged.shift, merged.coarse.size()[0]);
        let bit = |at: [usize; 3]| 1 << (0..3).map(|a| (at[a] & shift[a]) << a).sum::<usize>();
        let mut masks = vec![0_u8; merged.coarse.cells() + merged.extra_cells.len()];
        cpu.for_rows(&mut masks[..merged.coarse.cells()], width, |row, masks| {
            for (start, [dy, dz]) in merged.fine_rows(row) {
                for (i, &diagonal) in graph.diagonal[start..][..shape.size()[0]].iter().enumerate()
                {
                    masks[i >> shift[0]] |= if diagonal > 0.0 { bit([i, dy, dz]) } else { 0 };
                }
            }
        });
        for &(cell, parent) in &merged.extra_children {
            let at = shape.position(cell as usize);
            masks[merged.coarse.index([0, 1, 2].map(|a| at[a] >> shift[a]))] &= !bit(at);
            masks[parent as usize] |= bit(at);
        }
        Self::Grid { shape, shift, masks }
    }

    fn add_children(&self, graph: &Graph, node: usize, children: &mut Vec<u32>) {
        match self {
            Self::Grid { shape, shift, masks } => {
                let block = graph.shape.position(graph.cell_of(node));
                let first = shape.index([0, 1, 2].map(|a| block[a] << shift[a]));
                children.extend([first as u32, masks[node].into()]);
            }
            Self::Rows(pairs) => {
                let own = &pairs[pairs.partition_point(|pair| (pair.0 as usize) < node)..];
                children.extend(
                    own.iter().take_while(|pair| pair.0 as usize == node).map(|pair| pair.1),
                );
            }
        }
    }
}

impl SparseCycle {
    /// Builds the levels, with no steps yet. Also returns their costs in the CPU's tuned code, so
    /// that both take the same cycle.
    pub(super) fn levels(domain: &Domain, cpu: &Cpu) -> (Self, Vec<f64>) {
        let (mut own, mut finer) = (Self::default(), None);
        let costs = build_levels(domain, cpu, |Stage { graph, coarsening, coarsest, .. }| {
            if finer.is_none() && coarsest.is_none() {
                finer = coarsening.as_ref().map(|merged| Finer::grid(&graph, merged, cpu));
                return;
            }
            own.is_direct = finer.is_none();
            let copy = || Finer::Grid {
                shape: graph.shape,
                shift: [0; 3],
                masks: vec![1; graph.shape.cells()],
            };
            let rows = own.push(&graph, &finer.take().unwrap_or_else(copy), cpu);
            finer = coarsening.as_ref().map(|merged| {
                let active = (0..).zip(&rows).filter(|(_, row)| **row != NO_ROW);
                let mut pairs =
                    Vec::from_iter(active.map(|(node, &row)| (merged.parent(node) as u32, row)));
                pairs.sort_by_key(|pair| pair.0);
                Finer::Rows(pairs)
            });
            coarsest.into_iter().for_each(|factors| own.invert(factors, &rows));
        });
        let (first_link, first_child) = (own.links.len() as u32, own.children.len() as u32);
        own.rows.push(CoarseRow { first_link, first_child, ..CoarseRow::default() });
        (own, costs)
    }

    /// Adds a level, and returns the row of each of its nodes.
    fn push(&mut self, graph: &Graph, finer: &Finer, cpu: &Cpu) -> Vec<u32> {
        let ([red, black], first) = (order(graph), self.rows.len() as u32);
        let (middle, nodes) = (first + red.len() as u32, [red, black].concat());
        let mut rows = vec![NO_ROW; graph.diagonal.len()];
        (first..).zip(&nodes).for_each(|(row, &(node, _))| rows[node as usize] = row);
        let loose = graph.edges_by_node();
        let parts = cpu.map_parts([nodes.len(), 8 * nodes.len()], &|part| {
            let mut own = Self::default();
            own.links.reserve(2 * graph.shape.dimensions() * part.len());
            for &(node, chain) in &nodes[part] {
                let air_conductance =
                    graph.air_conductances.get(node as usize).copied().unwrap_or(0.0);
                let (first_link, first_child) = (own.links.len() as u32, own.children.len() as u32);
                own.rows.push(CoarseRow { first_link, first_child, chain, air_conductance });
                graph.for_links(node, &loose, |other, weight| {
                    own.links.push(CoarseLink { row: rows[other as usize], weight });
                });
                finer.add_children(graph, node as usize, &mut own.children);
            }
            own
        });
        for part in parts {
            let (links, children) = (self.links.len() as u32, self.children.len() as u32);
            self.rows.extend(part.rows.into_iter().map(|row| CoarseRow {
                first_link: row.first_link + links,
                first_child: row.first_child + children,
                ..row
            }));
            self.links.extend(part.links);
            self.children.extend(part.children);
        }
        let has_chains = nodes.iter().any(|own| own.1 != 1);
        let colours = [first..middle, middle..self.rows.len() as u32];
        self.levels.push(CoarseLevel { colours, has_chains });
        rows
    }

    fn invert(&mut self, mut factors: Coarsest, rows: &[u32]) {
        let count = factors.places.len();
        let first = self.rows.len() - count;
        factors.places.iter_mut().for_each(|place| *place = rows[*place] as usize - first);
        self.inverse = vec![0.0; count * count];
        for (n, column) in self.inverse.chunks_mut(count.max(1)).enumerate() {
            factors.solve(&Vec::from_iter((0..count).map(|row| f32::from(row == n))), column);
        }
    }

    fn relax(&mut self, level: usize, is_up: bool, sweeps: usize) {
        for colour in (0..2 * sweeps).map(|half| (half + usize::from(is_up)) % 2) {
            // Between two visits of a W cycle, relaxing the same colour again would change nothing.
            let is_repeat = level > 0
                && !self.levels[level - 1].has_chains
                && self.steps.last() == Some(&CycleStep::Relax { level, colour, is_up: !is_up });
            self.steps.extend((!is_repeat).then_some(CycleStep::Relax { level, colour, is_up }));
        }
    }

    fn has_coarser(&self, level: usize) -> bool {
        level < self.levels.len() && !self.is_direct
    }
}

impl Levels<f32> for SparseCycle {
    type Value = f32;

    fn down(&mut self, level: usize, _: FineResidual<f32>, _: bool, sweeps: usize) {
        self.relax(level, false, sweeps);
        self.steps.extend(self.has_coarser(level).then_some(CycleStep::Restrict { level }));
    }

    fn up(&mut self, level: usize, _: FineResidual<f32>, _: bool, sweeps: usize) {
        self.steps.extend(self.has_coarser(level).then_some(CycleStep::Prolong { level }));
        self.relax(level, true, sweeps);
    }

    fn is_exact(&self) -> bool {
        self.is_direct || !self.inverse.is_empty()
    }

    fn solve_last(&mut self, _: FineResidual<f32>) {
        self.steps.extend(self.is_direct.then_some(CycleStep::Restrict { level: 0 }));
        self.steps.push(CycleStep::Solve);
        self.steps.extend(self.is_direct.then_some(CycleStep::Prolong { level: 0 }));
    }

    fn answer(&self, _: FineResidual<f32>) -> (&[f32], f64) {
        (&[], 0.0)
    }
}
