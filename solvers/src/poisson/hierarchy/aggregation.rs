//! Which nodes of one level merge into which of the next.
//!
//! Nearly every block of 2 × 2 (× 2) cells is one connected group, which a vectorised pass detects.
//! Only the other blocks are split into groups node by node.

use std::sync::LazyLock;

use fearless_simd::dispatch;

use super::graph::{Edge, Graph};
use crate::Cpu;
use crate::grid::Shape;

/// The strength threshold: two groups in a block merge across a link of at least this share of the
/// smaller of their largest diagonals. So two good conductors stay apart if only a poor one, or a
/// pinhole, joins them. On a uniform 3D grid, each link has a share of 1/6.
pub(super) const STRONG: f32 = 0.03;
/// A higher threshold splits more blocks, but halves the iterations among patches of many sizes.
pub(super) const STRONG_AT_HIGH_CONTRAST: f32 = 0.12;

/// Semi-coarsening: an axis is halved only if its coupling is at least this share of the strongest,
/// because the smoother leaves the error rough along a weak axis.
pub(super) const COUPLED: f64 = 0.3;

/// How the nodes of one level merge into those of the next. The largest group in a block becomes
/// the main node of its coarse cell, and each other group an extra node.
#[derive(Debug)]
pub(in crate::poisson) struct Coarsening {
    /// 1 along the axes that are halved.
    pub shift: [usize; 3],
    pub coarse: Shape,
    /// The cell of each extra coarse node.
    pub extra_cells: Vec<u32>,
    /// `(fine node, parent)` for each fine node whose parent is an extra node, ascending.
    pub extra_children: Vec<(u32, u32)>,
    pub fine: Shape,
    /// See [`STRONG`].
    strong: f32,
    /// The coarse cell of each extra fine node.
    extra_blocks: Vec<u32>,
    /// For every 64 fine nodes: a mask of those listed in `extra_children`, and how many come before.
    ranks: Vec<(u64, usize)>,
}

impl Coarsening {
    /// `couplings` holds the typical link along each axis, and is updated for the coarse level.
    pub(super) fn new(fine: &Graph, couplings: &mut [f64; 3], strong: f32, cpu: &Cpu) -> Self {
        let size = fine.shape.size();
        let strongest =
            (0..3).filter(|&axis| size[axis] > 1).map(|axis| couplings[axis]).fold(0.0, f64::max);
        let shift = [0, 1, 2]
            .map(|axis| usize::from(size[axis] > 1 && couplings[axis] >= COUPLED * strongest));
        // The usual link along an axis that is halved must count as strong, or nothing would merge.
        let weakest = (0..3)
            .filter(|&axis| shift[axis] == 1)
            .map(|axis| couplings[axis])
            .fold(strongest, f64::min);
        let usual = weakest
            / (2.0
                * (0..3).filter(|&axis| size[axis] > 1).map(|axis| couplings[axis]).sum::<f64>());
        let strong = strong.min(0.72 * usual as f32);
        (0..3).filter(|&axis| shift[axis] == 1).for_each(|axis| couplings[axis] /= 4.0);
        let mut merged = Self {
            shift,
            coarse: fine.shape.coarsened(shift),
            extra_cells: Vec::new(),
            extra_children: Vec::new(),
            fine: fine.shape,
            strong,
            extra_blocks: Vec::new(),
            ranks: Vec::new(),
        };
        merged.extra_blocks =
            fine.extra_cells.iter().map(|&cell| merged.block(cell as usize) as u32).collect();
        merged.split_blocks(fine, cpu);
        merged.rank_extra_children(fine.diagonal.len());
        merged
    }

    /// The coarse cell of a fine node.
    #[inline]
    fn block(&self, node: usize) -> usize {
        match node.checked_sub(self.fine.cells()) {
            Some(extra) => self.extra_blocks[extra] as usize,
            None => {
                let at = self.fine.position(node);
                self.coarse.index([0, 1, 2].map(|axis| at[axis] >> self.shift[axis]))
            }
        }
    }

    /// The coarse node of a fine one.
    #[inline]
    pub fn parent(&self, node: usize) -> usize {
        let bit = 1 << (node % 64);
        match self.ranks.get(node / 64) {
            Some(&(extra_children, before)) if extra_children & bit != 0 => {
                self.extra_children[before + (extra_children & (bit - 1)).count_ones() as usize].1
                    as usize
            }
            _ => self.block(node),
        }
    }

    /// The first cell of each fine row in a coarse row, with its offsets along y and z.
    #[inline(always)]
    pub(super) fn fine_rows(&self, row: usize) -> impl Iterator<Item = (usize, [usize; 2])> {
        let ([_, ny, nz], rows) = (self.fine.size(), self.coarse.size()[1]);
        let [j, k] = [(row % rows) << self.shift[1], (row / rows) << self.shift[2]];
        let is_there = move |&[dy, dz]: &[usize; 2]| {
            dy <= self.shift[1] && dz <= self.shift[2] && j + dy < ny && k + dz < nz
        };
        [[0, 0], [1, 0], [0, 1], [1, 1]]
            .into_iter()
            .filter(is_there)
            .map(move |[dy, dz]| (self.fine.index([0, j + dy, k + dz]), [dy, dz]))
    }

    fn split_blocks(&mut self, fine: &Graph, cpu: &Cpu) {
        let (width, mut may_split) = (self.coarse.size()[0], vec![false; self.coarse.cells()]);
        let rows_per_chunk = 4096_usize.div_ceil(width);
        cpu.for_chunks(&mut may_split, rows_per_chunk * width, |chunk, rows| {
            let mut scratch = (vec![0.0; 2 * width], vec![0; 2 * width]);
            dispatch!(cpu.level, _ => for (row, out) in (chunk * rows_per_chunk..).zip(rows.chunks_mut(width)) {
                self.mark_split_candidates(fine, row, &mut scratch, out);
            });
        });
        let extras = self
            .extra_blocks
            .iter()
            .zip(fine.shape.cells()..)
            .filter(|(_, node)| fine.diagonal[*node] > 0.0);
        let mut extras: Vec<(usize, usize)> =
            extras.map(|(&block, node)| (block as usize, node)).collect();
        extras.sort_unstable();
        extras.iter().for_each(|&(block, _)| may_split[block] = true);
        let within = |edge: &Edge| {
            let [a, b] = edge.ends.map(|end| self.block(end as usize));
            (a == b).then_some((a, *edge))
        };
        let mut edges: Vec<(usize, Edge)> = fine.edges.iter().filter_map(within).collect();
        edges.sort_by_key(|edge| edge.0);
        // Each part numbers its extra nodes from 0.
        let parts = cpu.map_parts([may_split.len(), fine.shape.cells()], &|blocks| {
            let mut extras =
                extras[extras.partition_point(|own| own.0 < blocks.start)..].iter().peekable();
            let mut edges =
                edges[edges.partition_point(|own| own.0 < blocks.start)..].iter().peekable();
            let (mut groups, mut found) = (Groups::default(), ExtraNodes::default());
            for block in blocks.filter(|&block| may_split[block]) {
                groups.start(fine, self, block);
                std::iter::from_fn(|| extras.next_if(|extra| extra.0 == block))
                    .for_each(|&(_, node)| groups.add(fine, node));
                while let Some((_, edge)) = edges.next_if(|edge| edge.0 == block) {
                    groups.join_if_strong(edge.ends.map(|end| end as usize), edge.weight);
                }
                groups.number(&mut found, block);
            }
            found
        });
        for ExtraNodes { cells, children } in parts {
            let first = (self.coarse.cells() + self.extra_cells.len()) as u32;
            self.extra_cells.extend(cells);
            self.extra_children
                .extend(children.into_iter().map(|(node, parent)| (node, first + parent)));
        }
    }

    /// Marks the blocks of a coarse row whose main nodes may be more than one group. Its test is
    /// stricter than that of [`Groups`]: a link needs a share of the block's largest diagonal.
    #[inline(always)]
    fn mark_split_candidates(
        &self,
        fine: &Graph,
        row: usize,
        (limits, codes): &mut (Vec<f32>, Vec<u32>),
        out: &mut [bool],
    ) {
        let (nx, larger) = (self.fine.size()[0], |a: f32, b: f32| if a > b { a } else { b });
        limits.fill(f32::MIN_POSITIVE);
        codes.fill(0);
        for (start, _) in self.fine_rows(row) {
            for ((limit, code), &diagonal) in
                limits.iter_mut().zip(codes.iter_mut()).zip(&fine.diagonal[start..][..nx])
            {
                *limit = larger(*limit, self.strong * diagonal);
                *code += u32::from(diagonal > 0.0) << ACTIVE;
            }
        }
        if self.shift[0] == 1 {
            limits
                .as_chunks_mut()
                .0
                .iter_mut()
                .for_each(|pair: &mut [f32; 2]| *pair = [larger(pair[0], pair[1]); 2]);
        }
        for (start, [dy, dz]) in self.fine_rows(row) {
            for axis in (0..3).filter(|&axis| self.shift[axis] == 1 && [0, dy, dz][axis] == 0) {
                let bit = 1 << link_bit([0, dy, dz], axis);
                for ((code, &limit), &link) in
                    codes.iter_mut().zip(limits.iter()).zip(&fine.links[axis][start..][..nx])
                {
                    *code |= if link >= limit { bit } else { 0 };
                }
            }
        }
        let merges = &**MERGES;
        let is_split =
            |links: u32, active: u32| u32::from(merges[links as usize & 0xfff]) + 1 < active;
        if self.shift[0] == 1 {
            for (out, &[even, odd]) in out.iter_mut().zip(codes.as_chunks().0) {
                *out = is_split(even | (odd & 0xf0) << 4, (even >> ACTIVE) + (odd >> ACTIVE));
            }
        } else {
            out.iter_mut()
                .zip(codes.iter())
                .for_each(|(out, &code)| *out = is_split(code, code >> ACTIVE));
        }
    }

    fn rank_extra_children(&mut self, nodes: usize) {
        self.extra_children.sort_by_key(|stray| stray.0);
        self.ranks =
            vec![(0, 0); if self.extra_children.is_empty() { 0 } else { nodes.div_ceil(64) }];
        for (before, &(node, _)) in self.extra_children.iter().enumerate().rev() {
            let rank = &mut self.ranks[node as usize / 64];
            *rank = (rank.0 | 1 << (node % 64), before);
        }
    }
}

/// A block's code has a bit for each of its 12 links, and from this bit on counts its nodes.
const ACTIVE: u32 = 16;

/// The bit of the link from a corner of a block along an axis.
const fn link_bit([dx, dy, dz]: [usize; 3], axis: usize) -> usize {
    [dy + 2 * dz, 4 + 4 * dx + dz, 6 + 4 * dx + dy][axis]
}

/// For each set of links in a block: how many times they join two groups of corners.
static MERGES: LazyLock<Box<[u8; 4096]>> = LazyLock::new(|| {
    let merges = |links: usize| {
        let (mut groups, mut merges) = ([0_u8, 1, 2, 3, 4, 5, 6, 7], 0);
        for (corner, axis) in (0..8).flat_map(|corner| (0..3).map(move |axis| (corner, axis))) {
            let (a, b) = (groups[corner], groups[corner | 1 << axis]);
            if a != b
                && links >> link_bit([corner & 1, corner >> 1 & 1, corner >> 2], axis) & 1 == 1
            {
                groups = groups.map(|group| if group == b { a } else { group });
                merges += 1;
            }
        }
        merges
    };
    Box::new(std::array::from_fn(merges))
});

/// Part of a [`Coarsening`]'s `extra_cells` and `extra_children`.
#[derive(Default)]
struct ExtraNodes {
    cells: Vec<u32>,
    children: Vec<(u32, u32)>,
}

/// The nodes of one block, as disjoint sets.
#[derive(Default)]
struct Groups {
    members: Vec<Member>,
    strong: f32,
}

#[derive(Clone, Copy)]
struct Member {
    node: usize,
    /// An earlier member of its group, or itself.
    leader: usize,
    /// In a group's first member: the group's largest diagonal, and its size.
    diagonal: f32,
    size: usize,
}

impl Groups {
    /// Takes a block's main nodes, and the links between them.
    fn start(&mut self, fine: &Graph, merged: &Coarsening, block: usize) {
        // Once the grid is a single cell, every link counts as strong.
        self.strong = if fine.shape.cells() == 1 { 0.0 } else { merged.strong };
        self.members.clear();
        let (width, shift, strides) = (merged.coarse.size()[0], merged.shift, fine.shape.strides());
        let first = (block % width) << shift[0];
        for (start, [dy, dz]) in merged.fine_rows(block / width) {
            for dx in 0..(1 + shift[0]).min(fine.shape.size()[0] - first) {
                let cell = start + first + dx;
                if fine.diagonal[cell] > 0.0 {
                    self.add(fine, cell);
                    for axis in (0..3).filter(|&axis| [dx, dy, dz][axis] == 1) {
                        self.join_if_strong(
                            [cell - strides[axis], cell],
                            fine.links[axis][cell - strides[axis]],
                        );
                    }
                }
            }
        }
    }

    /// Nodes come in ascending order.
    fn add(&mut self, fine: &Graph, node: usize) {
        self.members.push(Member {
            node,
            leader: self.members.len(),
            diagonal: fine.diagonal[node],
            size: 1,
        });
    }

    fn root(&self, mut member: usize) -> usize {
        while self.members[member].leader != member {
            member = self.members[member].leader;
        }
        member
    }

    #[inline]
    fn join_if_strong(&mut self, nodes: [usize; 2], weight: f32) {
        if weight > 0.0 {
            let [a, b] = nodes
                .map(|node| self.root(self.members.partition_point(|member| member.node < node)));
            let (first, second) = (self.members[a.min(b)], self.members[a.max(b)]);
            if a != b && weight >= self.strong * first.diagonal.min(second.diagonal) {
                let (diagonal, size) =
                    (first.diagonal.max(second.diagonal), first.size + second.size);
                self.members[a.min(b)] = Member { diagonal, size, ..first };
                self.members[a.max(b)].leader = first.leader;
            }
        }
    }

    /// Makes an extra coarse node of each group but the largest.
    fn number(&self, found: &mut ExtraNodes, block: usize) {
        let roots =
            || (0..self.members.len()).filter(|&member| self.members[member].leader == member);
        let main = roots().rev().max_by_key(|&root| self.members[root].size);
        for root in roots().filter(|&root| Some(root) != main) {
            let parent = found.cells.len() as u32;
            found.cells.push(block as u32);
            let own = (root..self.members.len()).filter(|&member| self.root(member) == root);
            found.children.extend(own.map(|member| (self.members[member].node as u32, parent)));
        }
    }
}
