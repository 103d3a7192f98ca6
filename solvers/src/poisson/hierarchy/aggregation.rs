//! From one level of multigrid to the next: which nodes merge, and what conducts between them.

use bytemuck::zeroed_vec;

use super::graph::{Edge, Graph};
use crate::Cpu;
use crate::grid::Shape;

/// Two groups in a block merge across a link of at least this share of the smaller of their
/// largest diagonals. So two good conductors stay apart if only a poor one, or a pinhole, joins
/// them. A cell of an even 3D grid has a share of 1/6.
const STRONG: f32 = 0.03;

/// An axis is halved only if its coupling is at least this share of the strongest, because the
/// smoother leaves the error rough along a weak axis.
const COUPLED: f64 = 0.3;

const IDLE: u32 = u32::MAX;

/// How the nodes of one level merge into those of the next.
#[derive(Debug)]
pub(in crate::poisson) struct Coarsening {
    /// 1 along the axes that are halved.
    pub shift: [usize; 3],
    pub coarse: Shape,
    pub coarse_extras: usize,
    /// The coarse node of each fine node that is not idle.
    pub parents: Vec<u32>,
    /// The fine nodes whose parent is an extra node.
    pub strays: Vec<u32>,
}

/// `couplings` holds the typical link along each axis, and is updated for the coarse level.
pub(super) fn coarsen(fine: &Graph, couplings: &mut [f64; 3], cpu: &Cpu) -> (Graph, Coarsening) {
    let size = fine.shape.size();
    let strongest =
        (0..3).filter(|&axis| size[axis] > 1).map(|axis| couplings[axis]).fold(0.0, f64::max);
    let shift = std::array::from_fn(|axis| {
        usize::from(size[axis] > 1 && couplings[axis] >= COUPLED * strongest)
    });
    (0..3).filter(|&axis| shift[axis] == 1).for_each(|axis| couplings[axis] /= 4.0);
    let (coarsening, extra_cells) = number(fine, shift, group(fine, shift, cpu));
    (conduct(fine, &coarsening, extra_cells, cpu), coarsening)
}

fn block_of(fine: &Graph, shift: [usize; 3], node: usize) -> [usize; 3] {
    let at = fine.shape.position(fine.cell_of(node));
    std::array::from_fn(|axis| at[axis] >> shift[axis])
}

/// Disjoint sets over the nodes from `first` on. Each node points to an earlier one of its set,
/// or to itself, and the first of a set holds the set's largest diagonal.
struct Groups<'a> {
    first: usize,
    nodes: &'a mut [(u32, f32)],
}

impl Groups<'_> {
    #[inline(always)]
    fn root(&self, mut node: usize) -> usize {
        while self.nodes[node - self.first].0 as usize != node {
            node = self.nodes[node - self.first].0 as usize;
        }
        node
    }

    #[inline(always)]
    fn join_if_strong(&mut self, a: usize, b: usize, weight: f32, strong: f32) {
        let (a, b) = (self.root(a), self.root(b));
        let (low, high) = (a.min(b) - self.first, a.max(b) - self.first);
        let (one, other) = (self.nodes[low].1, self.nodes[high].1);
        if weight >= strong * if one < other { one } else { other } {
            self.nodes[high].0 = a.min(b) as u32;
            self.nodes[low].1 = if one < other { other } else { one };
        }
    }
}

/// For each node, an earlier node that it merges with, or itself.
fn group(fine: &Graph, shift: [usize; 3], cpu: &Cpu) -> Vec<(u32, f32)> {
    let (shape, width) = (fine.shape, fine.shape.size()[0]);
    // In the last cell there is nothing left to keep apart for.
    let strong = if shape.cells() == 1 { 0.0 } else { STRONG };
    let mut nodes: Vec<(u32, f32)> = (0..).zip(fine.diagonal.iter().copied()).collect();
    let chunk = 2 * shape.cells() / shape.slabs();
    cpu.for_chunks(&mut nodes[..shape.cells()], chunk, |number, nodes| {
        let (first, end) = (number * chunk, number * chunk + nodes.len());
        let mut groups = Groups { first, nodes };
        for axis in (0..3).filter(|&axis| shift[axis] == 1) {
            for start in
                (first..end).step_by(width).filter(|&start| shape.position(start)[axis] % 2 == 0)
            {
                for cell in (start..start + width).step_by(if axis == 0 { 2 } else { 1 }) {
                    let weight = fine.links[axis][cell];
                    if weight > 0.0 {
                        groups.join_if_strong(cell, cell + shape.strides()[axis], weight, strong);
                    }
                }
            }
        }
    });
    let mut groups = Groups { first: 0, nodes: &mut nodes };
    for edge in &fine.edges {
        let [a, b] = edge.ends.map(|end| end as usize);
        if block_of(fine, shift, a) == block_of(fine, shift, b) {
            groups.join_if_strong(a, b, edge.weight, strong);
        }
    }
    nodes
}

/// Makes a coarse node of each group: the block's main node for its first group, and an extra
/// node for each other. Also returns the cells of the extra nodes.
fn number(fine: &Graph, shift: [usize; 3], groups: Vec<(u32, f32)>) -> (Coarsening, Vec<u32>) {
    let (coarse, width) = (fine.shape.coarsened(shift), fine.shape.size()[0]);
    let mut parents = zeroed_vec::<u32>(groups.len());
    let (mut taken, mut extra_cells, mut strays) =
        (vec![false; coarse.cells()], Vec::new(), Vec::new());
    let mut assign = |node: usize, block: usize| {
        let (earlier, diagonal) = groups[node];
        if diagonal == 0.0 {
            parents[node] = IDLE;
            return;
        }
        let parent = if earlier as usize != node {
            parents[earlier as usize]
        } else if !std::mem::replace(&mut taken[block], true) {
            block as u32
        } else {
            extra_cells.push(block as u32);
            (coarse.cells() + extra_cells.len() - 1) as u32
        };
        parents[node] = parent;
        if parent as usize != block {
            strays.push(node as u32);
        }
    };
    for start in (0..fine.shape.cells()).step_by(width) {
        let first_block = coarse.index(block_of(fine, shift, start));
        (0..width).for_each(|i| assign(start + i, first_block + (i >> shift[0])));
    }
    (fine.shape.cells()..groups.len())
        .for_each(|node| assign(node, coarse.index(block_of(fine, shift, node))));
    (Coarsening { shift, coarse, coarse_extras: extra_cells.len(), parents, strays }, extra_cells)
}

/// The conductance from the middle of one coarse node to the middle of the next: that of the
/// fine links `across` the face, in series with the `resistance` of the two halves.
///
/// In open space this halves the Galerkin coefficient, which is rediscretisation. At a doorway it
/// changes little, where halving on every level would overcorrect without bound. The limit of a
/// half keeps each correction within twice the Galerkin one.
#[inline(always)]
fn in_series(across: f32, resistance: f32) -> f32 {
    let factor = 1.0 + across * resistance;
    across / if factor < 2.0 { factor } else { 2.0 }
}

/// What one axis adds to the coarse level.
#[derive(Default)]
struct Axis {
    axis: usize,
    links: Vec<f32>,
    edges: Vec<Edge>,
    /// From the middle of each coarse node to its face.
    resistances: Vec<f32>,
}

fn conduct(fine: &Graph, coarsening: &Coarsening, extra_cells: Vec<u32>, cpu: &Cpu) -> Graph {
    let mut axes: Vec<Axis> =
        (0..fine.shape.dimensions()).map(|axis| Axis { axis, ..Axis::default() }).collect();
    cpu.for_each(fine.shape.cells(), &mut axes, |axis| {
        *axis = conduct_along(fine, coarsening, axis.axis)
    });
    let mut leaks =
        zeroed_vec::<f32>(if fine.leaks.is_empty() { 0 } else { axes[0].resistances.len() });
    for (&leak, &parent) in
        fine.leaks.iter().zip(&coarsening.parents).filter(|(leak, _)| **leak > 0.0)
    {
        leaks[parent as usize] += leak;
    }
    for (node, leak) in leaks.iter_mut().enumerate().filter(|(_, leak)| **leak > 0.0) {
        // Which way the air lies is not known, so take the easiest way out.
        let ways =
            axes.iter().map(|axis| axis.resistances[node]).filter(|&resistance| resistance > 0.0);
        *leak = in_series(*leak, ways.reduce(f32::min).unwrap_or(0.0));
    }
    let edges = axes.iter_mut().flat_map(|axis| std::mem::take(&mut axis.edges)).collect();
    let links = axes.into_iter().map(|axis| axis.links).collect();
    Graph::new(coarsening.coarse, links, edges, extra_cells, leaks, cpu)
}

fn conduct_along(fine: &Graph, coarsening: &Coarsening, axis: usize) -> Axis {
    let (coarse, parents) = (coarsening.coarse, &coarsening.parents);
    let (cells, stride) = (coarse.cells(), coarse.strides()[axis]);
    let (mut links, mut edges) = (zeroed_vec::<f32>(cells), Vec::new());
    let mut within = zeroed_vec::<f32>(cells + coarsening.coarse_extras);
    // A link across a periodic side runs from a later cell to an earlier one, so it stays an edge.
    let mut add = |lower: u32, upper: u32, weight: f32| {
        if lower == upper {
            within[lower as usize] += weight;
        } else if upper as usize == lower as usize + stride && (upper as usize) < cells {
            links[lower as usize] += weight;
        } else {
            edges.push(Edge { ends: [lower, upper], axis: axis as u8, weight });
        }
    };
    let beyond = parents.get(fine.shape.strides()[axis]..).unwrap_or_default();
    for ((&weight, &lower), &upper) in fine.links[axis].iter().zip(parents).zip(beyond) {
        if weight > 0.0 {
            add(lower, upper, weight);
        }
    }
    for edge in fine.edges.iter().filter(|edge| usize::from(edge.axis) == axis) {
        add(parents[edge.ends[0] as usize], parents[edge.ends[1] as usize], edge.weight);
    }
    edges.sort_by_key(|edge| edge.ends);
    edges.dedup_by(|next, last| {
        last.weight += if next.ends == last.ends { next.weight } else { 0.0 };
        next.ends == last.ends
    });
    let mut resistances = within;
    resistances.iter_mut().for_each(|value| *value = if *value > 0.0 { 0.5 / *value } else { 0.0 });
    let beyond = resistances.get(stride..).unwrap_or_default();
    for ((link, lower), upper) in links.iter_mut().zip(&resistances).zip(beyond) {
        *link = in_series(*link, lower + upper);
    }
    for edge in &mut edges {
        edge.weight =
            in_series(edge.weight, edge.ends.iter().map(|&end| resistances[end as usize]).sum());
    }
    Axis { axis, links, edges, resistances }
}
