//! One level of multigrid as a network of conductances.

use fearless_simd::dispatch;

use super::Coarsening;
use crate::grid::{Cell, Domain, Shape};
use crate::poisson::tuned::{Buffer, Irregular, Source, repeats_row};
use crate::{Cpu, Real};

/// A link that is not between the main nodes of adjacent cells.
#[derive(Debug, Clone, Copy)]
pub(super) struct Edge {
    /// The node on the lower side of the face, and the one on the upper side.
    pub ends: [u32; 2],
    pub axis: u8,
    pub weight: f32,
}

/// The nodes are one main node for each cell, in C order, and then the extra ones. A node with a
/// zero diagonal is not an unknown.
#[derive(Debug)]
pub(super) struct Graph {
    pub shape: Shape,
    /// For each axis, from each main node to that of the next cell.
    pub links: Vec<Buffer<f32>>,
    pub edges: Vec<Edge>,
    pub extra_cells: Vec<u32>,
    /// The conductance from each node to the air (a Dirichlet boundary). Empty without air.
    pub air_conductances: Vec<f32>,
    /// The sum of each node's conductances.
    pub diagonal: Buffer<f32>,
}

impl Graph {
    pub fn of_domain(domain: &Domain, cpu: &Cpu) -> Self {
        let (shape, width) = (domain.shape(), domain.shape().size()[0]);
        let rows_per_chunk = 4096_usize.div_ceil(width);
        let mut links: Vec<_> =
            shape.extents().iter().map(|_| Buffer::zeros(shape.cells())).collect();
        for (axis, links) in links.iter_mut().enumerate() {
            cpu.for_rows(
                links,
                width,
                #[inline(always)]
                |row, out| domain.upper_links(row, axis, out),
            );
        }
        let mut air_conductances = vec![0.0; if domain.has_air() { shape.cells() } else { 0 }];
        cpu.for_chunks(&mut air_conductances, rows_per_chunk * width, |chunk, rows| {
            let mut scratch = vec![0.0; width];
            dispatch!(cpu.level, _ => for (row, out) in (chunk * rows_per_chunk..).zip(rows.chunks_mut(width)) {
                domain.sum_conductances(row, |beyond| beyond == Cell::Air, out, &mut scratch);
            });
        });
        let mut edges = Vec::new();
        domain.for_periodic_links(|lower, upper, axis, weight| {
            edges.push(Edge {
                ends: [lower as u32, upper as u32],
                axis: axis as u8,
                weight: weight as f32,
            });
        });
        Self::new(shape, links, edges, Vec::new(), air_conductances, cpu)
    }

    pub fn new(
        shape: Shape,
        links: Vec<Buffer<f32>>,
        edges: Vec<Edge>,
        extra_cells: Vec<u32>,
        air_conductances: Vec<f32>,
        cpu: &Cpu,
    ) -> Self {
        const CHUNK: usize = 4096;
        let mut diagonal = Buffer::zeros(shape.cells() + extra_cells.len());
        cpu.for_chunks(&mut diagonal, CHUNK, |chunk, sums| {
            let first = chunk * CHUNK;
            let add = |sums: &mut [f32], terms: &[f32]| {
                sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term)
            };
            add(sums, air_conductances.get(first..).unwrap_or_default());
            for (links, stride) in links.iter().zip(shape.strides()) {
                add(sums, links.get(first..).unwrap_or_default());
                // The last link along an axis is zero, so it does no harm to the next row.
                let skipped = stride.saturating_sub(first).min(sums.len());
                add(
                    &mut sums[skipped..],
                    links.get(first.saturating_sub(stride)..).unwrap_or_default(),
                );
            }
        });
        for edge in &edges {
            edge.ends.iter().for_each(|&end| diagonal[end as usize] += edge.weight);
        }
        Self { shape, links, edges, extra_cells, air_conductances, diagonal }
    }

    /// Frees its nodes and links.
    pub fn clear(&mut self) {
        (self.links, self.edges, self.air_conductances) = Default::default();
        self.diagonal = Buffer::zeros(0);
    }

    pub fn has_links(&self) -> bool {
        !self.edges.is_empty()
            || self.links.iter().any(|links| links.iter().any(|&weight| weight > 0.0))
    }

    /// The mean along each axis of the links that are not zero, from a sample.
    pub fn mean_links(&self) -> [f64; 3] {
        // An odd step, so that the sample does not alias with a pattern of blocks.
        let step = (self.shape.cells() / 4096) | 1;
        std::array::from_fn(|axis| {
            let links =
                self.links.get(axis).into_iter().flat_map(|links| links.iter().step_by(step));
            let (sum, count) = links
                .filter(|&&w| w > 0.0)
                .fold((0.0, 0.0), |(sum, n), &w| (sum + f64::from(w), n + 1.0));
            if count > 0.0 { sum / count } else { 0.0 }
        })
    }

    pub fn cell_of(&self, node: usize) -> usize {
        node.checked_sub(self.shape.cells()).map_or(node, |extra| self.extra_cells[extra] as usize)
    }

    /// The nodes that vector code cannot take, ascending: the extra ones, those with an
    /// [`Edge`], and those whose parent is an extra node.
    pub fn irregular_nodes(&self, coarsening: Option<&Coarsening>) -> Vec<u32> {
        let extras =
            (self.shape.cells()..self.diagonal.len()).filter(|&node| self.diagonal[node] > 0.0);
        let mut nodes: Vec<u32> = extras.map(|node| node as u32).collect();
        nodes.extend(self.edges.iter().flat_map(|edge| edge.ends));
        nodes.extend(
            coarsening
                .into_iter()
                .flat_map(|coarsening| &coarsening.extra_children)
                .map(|stray| stray.0),
        );
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    }

    /// `(node, neighbour, weight)` for both ends of every [`Edge`], sorted by node.
    pub fn edges_by_node(&self) -> Vec<(u32, u32, f32)> {
        let both = |&Edge { ends: [a, b], weight, .. }: &Edge| [(a, b, weight), (b, a, weight)];
        let mut loose = Vec::from_iter(self.edges.iter().flat_map(both));
        loose.sort_by_key(|link| link.0);
        loose
    }

    /// Calls `visit(neighbour, weight)` for each link of a node. `loose` is [`Self::edges_by_node`].
    #[inline(always)]
    pub fn for_links(&self, node: u32, loose: &[(u32, u32, f32)], mut visit: impl FnMut(u32, f32)) {
        let cell = node as usize;
        for (links, stride) in
            self.links.iter().zip(self.shape.strides()).filter(|_| cell < self.shape.cells())
        {
            let below = cell.wrapping_sub(stride);
            for (neighbour, lower) in [(below, below), (cell + stride, cell)] {
                if let Some(&weight) = links.get(lower).filter(|&&weight| weight > 0.0) {
                    visit(neighbour as u32, weight);
                }
            }
        }
        let own = &loose[loose.partition_point(|link| link.0 < node)..];
        own.iter().take_while(|link| link.0 == node).for_each(|link| visit(link.1, link.2));
    }

    /// The rows of some nodes.
    pub fn rows(&self, nodes: Vec<u32>) -> Irregular {
        let (mut rows, loose) = (Irregular::default(), self.edges_by_node());
        for node in nodes {
            let first = rows.links.len();
            self.for_links(node, &loose, |other, weight| {
                rows.links.push((node, other, weight.into()))
            });
            let leak =
                self.air_conductances.get(node as usize).map_or(0.0, |&leak| f64::from(leak));
            rows.nodes
                .push((node, leak + rows.links[first..].iter().map(|link| link.2).sum::<f64>()));
        }
        rows
    }
}

impl Source for Graph {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn uniform(&self) -> Option<[f64; 3]> {
        None
    }

    #[inline(always)]
    fn diagonal<T: Real>(&self, row: usize, out: &mut [T], _: &mut [T]) {
        if size_of::<T>() == size_of::<f32>() {
            return read_row(&self.diagonal, row, out);
        }
        // Summed again, because the stored diagonal has rounded the weakest links away.
        let first = row * out.len();
        let add = |sums: &mut [T], terms: &[f32], from: usize| {
            let terms = terms.get(from..).unwrap_or_default();
            sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum += T::of(term.into()));
        };
        out.fill(T::zero());
        add(out, &self.air_conductances, first);
        for (links, stride) in self.links.iter().zip(self.shape.strides()) {
            let skipped = stride.saturating_sub(first).min(out.len());
            add(out, links, first);
            add(&mut out[skipped..], links, first.saturating_sub(stride));
        }
    }

    fn repeats(&self, row: usize) -> bool {
        let [width, ny, _] = self.shape.size();
        let (first, air) = (row * width, &self.air_conductances);
        let has_same_links = |(links, stride): (&Buffer<f32>, usize)| {
            repeats_row(links, first, width)
                && (stride < width || first < stride || repeats_row(links, first - stride, width))
        };
        row % ny >= 2
            && self.links.iter().zip(self.shape.strides()).all(has_same_links)
            && (air.is_empty() || repeats_row(air, first, width))
    }

    #[inline(always)]
    fn links<T: Real>(&self, row: usize, axis: usize, out: &mut [T]) {
        read_row(&self.links[axis], row, out);
    }

    fn extra_cells(&self) -> &[u32] {
        &self.extra_cells
    }
}

#[inline(always)]
fn read_row<T: Real>(array: &[f32], row: usize, out: &mut [T]) {
    let values = &array[row * out.len()..];
    out.iter_mut().zip(values).for_each(|(out, &value)| *out = T::of(value.into()));
}
