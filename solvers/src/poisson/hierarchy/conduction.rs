//! The coarse operator: the conductances between the nodes of a coarse level.

use fearless_simd::dispatch;

use super::Coarsening;
use super::graph::{Edge, Graph};
use crate::Cpu;
use crate::poisson::tuned::Buffer;

/// The conductance from the middle of one coarse node to the middle of the next: that of the
/// fine links `across` the face, in series with the `resistance` of the two halves.
///
/// In open space this halves the Galerkin coefficient, which is rediscretisation. At a narrow gap
/// it changes little, where halving on every level would overcorrect without bound. The result is
/// at least half of `across`, which keeps each correction within twice the Galerkin one.
#[inline(always)]
fn in_series(across: f32, resistance: f32) -> f32 {
    let factor = 1.0 + across * resistance;
    across / if factor < 2.0 { factor } else { 2.0 }
}

/// One axis of both levels.
struct Axis {
    axis: usize,
    /// Moved out of the fine graph, and put back afterwards.
    fine_links: Buffer<f32>,
    links: Buffer<f32>,
    edges: Vec<Edge>,
    /// From the middle of each coarse node to its face.
    resistances: Buffer<f32>,
}

/// Builds the coarse level. The fine one is left as it was.
pub(super) fn coarse_operator(fine: &mut Graph, merged: &Coarsening, cpu: &Cpu) -> Graph {
    let nodes = merged.coarse.cells() + merged.extra_cells.len();
    let axis = |(axis, fine_links)| Axis {
        axis,
        fine_links,
        links: Buffer::zeros(merged.coarse.cells()),
        edges: Vec::new(),
        resistances: Buffer::zeros(nodes),
    };
    let mut axes: Vec<Axis> = fine.links.drain(..).enumerate().map(axis).collect();
    cpu.for_each(fine.shape.cells(), axes.iter_mut(), |axis| {
        axis.coarse_operator(fine, merged, cpu)
    });
    let mut air_conductances = vec![0.0; if fine.air_conductances.is_empty() { 0 } else { nodes }];
    for (node, &leak) in fine.air_conductances.iter().enumerate().filter(|(_, leak)| **leak > 0.0) {
        air_conductances[merged.parent(node)] += leak;
    }
    for (node, leak) in air_conductances.iter_mut().enumerate().filter(|(_, leak)| **leak > 0.0) {
        // The direction of the air is not known, so use the smallest resistance of any axis.
        let ways =
            axes.iter().map(|axis| axis.resistances[node]).filter(|&resistance| resistance > 0.0);
        *leak = in_series(*leak, ways.reduce(f32::min).unwrap_or(0.0));
    }
    let (mut links, mut edges) = (Vec::new(), Vec::new());
    for axis in axes {
        fine.links.push(axis.fine_links);
        links.push(axis.links);
        edges.extend(axis.edges);
    }
    Graph::new(merged.coarse, links, edges, merged.extra_cells.clone(), air_conductances, cpu)
}

impl Axis {
    fn coarse_operator(&mut self, fine: &Graph, merged: &Coarsening, cpu: &Cpu) {
        // Links of nodes with an extra parent are left out of the block sums, and added singly.
        let (stride, mut loose) = (fine.shape.strides()[self.axis], Vec::new());
        for &(node, _) in
            merged.extra_children.iter().filter(|stray| (stray.0 as usize) < fine.shape.cells())
        {
            for lower in [(node as usize).wrapping_sub(stride), node as usize] {
                if let Some(weight) = self
                    .fine_links
                    .get_mut(lower)
                    .map(std::mem::take)
                    .filter(|&weight| weight > 0.0)
                {
                    loose.push(([lower, lower + stride], weight));
                }
            }
        }
        let (cells, stride) = (merged.coarse.cells(), merged.coarse.strides()[self.axis]);
        // Until they are inverted, the resistances hold the sums of the links within each node.
        let (links, within) = (&mut *self.links, &mut *self.resistances);
        sum_links(&self.fine_links, self.axis, merged, false, links, cpu);
        if merged.shift[self.axis] == 1 {
            sum_links(&self.fine_links, self.axis, merged, true, &mut within[..cells], cpu);
        }
        loose.iter().for_each(|&([lower, _], weight)| self.fine_links[lower] = weight);
        let edges = fine.edges.iter().filter(|edge| usize::from(edge.axis) == self.axis);
        for (ends, weight) in loose
            .into_iter()
            .chain(edges.map(|edge| (edge.ends.map(|end| end as usize), edge.weight)))
        {
            // A link across a periodic side runs from a later cell to an earlier one, so it stays
            // an edge.
            match ends.map(|end| merged.parent(end)) {
                [lower, upper] if lower == upper => within[lower] += weight,
                [lower, upper] if upper == lower + stride && upper < cells => {
                    links[lower] += weight
                }
                ends => self.edges.push(Edge {
                    ends: ends.map(|end| end as u32),
                    axis: self.axis as u8,
                    weight,
                }),
            }
        }
        self.edges.sort_by_key(|edge| u64::from(edge.ends[0]) << 32 | u64::from(edge.ends[1]));
        self.edges.dedup_by(|next, last| {
            last.weight += if next.ends == last.ends { next.weight } else { 0.0 };
            next.ends == last.ends
        });
        let resistances = within;
        cpu.update(resistances, |value| if value > 0.0 { 0.5 / value } else { 0.0 });
        let resistances = &*resistances;
        cpu.for_runs(links, |first, links| {
            let beyond = resistances.get(first + stride..).unwrap_or_default();
            dispatch!(cpu.level, _ => for ((link, lower), upper) in links.iter_mut().zip(&resistances[first..]).zip(beyond) {
                *link = in_series(*link, lower + upper);
            })
        });
        for edge in &mut self.edges {
            edge.weight = in_series(
                edge.weight,
                edge.ends.iter().map(|&end| resistances[end as usize]).sum(),
            );
        }
    }
}

/// Adds to each coarse cell the fine links along `axis` that lie `within` its block, or else those
/// that lead to the next block.
fn sum_links(
    links: &[f32],
    axis: usize,
    merged: &Coarsening,
    within: bool,
    out: &mut [f32],
    cpu: &Cpu,
) {
    let (nx, offset) = (merged.fine.size()[0], if within { 0 } else { merged.shift[axis] });
    // The share of the even and of the odd cell in each pair along x.
    let [even, odd] = [0, 1].map(|dx| f32::from(axis != 0 || dx == offset));
    cpu.for_rows(
        out,
        merged.coarse.size()[0],
        #[inline(always)]
        |row, out| {
            for (start, _) in
                merged.fine_rows(row).filter(|&(_, [dy, dz])| [offset, dy, dz][axis] == offset)
            {
                let links = &links[start..][..nx];
                if merged.shift[0] == 0 {
                    out.iter_mut().zip(links).for_each(|(out, link)| *out += link);
                    continue;
                }
                let (pairs, last) = links.as_chunks::<2>();
                out.iter_mut()
                    .zip(pairs)
                    .for_each(|(out, pair)| *out += even * pair[0] + odd * pair[1]);
                last.iter().for_each(|last| out[pairs.len()] += even * last);
            }
        },
    );
}
