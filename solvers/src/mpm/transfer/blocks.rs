//! Sorts particles into blocks of cells, and keeps the blocks of nodes that they reach.

use fearless_simd::dispatch;

use super::tile::{CellLocator, block_bits};
use crate::mpm::{Grid, Particles};
use crate::{Cpu, Real};

/// Particles that a thread takes at once.
pub(in crate::mpm) const CHUNK: usize = 2048;
/// A particle is as much work as this many cells of a Poisson sweep, for the choice of threads.
pub(in crate::mpm) const WORK: usize = 16;

/// A sparse set of blocks, numbered in the order of their keys.
pub(super) struct BlockSet {
    pub keys: Vec<u32>,
    /// For every block of the grid: its number plus one, or zero. Only the memory pages around the
    /// blocks of the set are ever touched.
    table: Vec<u32>,
}

impl BlockSet {
    #[inline(always)]
    pub fn number(&self, key: usize) -> Option<usize> {
        (*self.table.get(key)? as usize).checked_sub(1)
    }

    fn clear(&mut self) {
        self.keys.drain(..).for_each(|key| self.table[key as usize] = 0);
    }

    /// Adds to a block's entry, which is a count until the set is numbered.
    #[inline]
    fn count(&mut self, key: u32, more: u32) {
        let entry = &mut self.table[key as usize];
        if *entry == 0 {
            self.keys.push(key);
        }
        *entry += more;
    }

    /// Numbers the blocks, and visits their counts in order.
    fn assign(&mut self, mut visit: impl FnMut(u32)) {
        self.keys.sort_unstable();
        for (&key, entry) in self.keys.iter().zip(1..) {
            visit(std::mem::replace(&mut self.table[key as usize], entry));
        }
    }
}

pub(super) struct Blocks<const D: usize> {
    /// A block's key is the sum of its indices times these.
    pub strides: [usize; D],
    /// The blocks that hold particles. Each has a tile.
    pub occupied: BlockSet,
    /// The occupied blocks and their upper neighbours. Each owns the nodes of its cells.
    pub reached: BlockSet,
    /// The particles by block, and by their own order within one.
    order: Vec<u32>,
    /// Where each occupied block ends in `order`.
    ends: Vec<u32>,
    keys: Vec<u32>,
}

impl<const D: usize> Blocks<D> {
    pub fn new(grid: &Grid<D>) -> Self {
        let mut all = 1;
        // The last block of each axis is never occupied, so a step back that wraps finds nothing.
        let strides = grid.counts().map(|count| {
            let stride = all;
            all *= (count >> block_bits(D)) + 2;
            stride
        });
        let [occupied, reached] =
            [(); 2].map(|()| BlockSet { keys: Vec::new(), table: vec![0; all] });
        Self { strides, occupied, reached, order: Vec::new(), ends: Vec::new(), keys: Vec::new() }
    }

    /// The key of the block that holds a particle's first node.
    #[inline(always)]
    pub fn key(&self, first: [usize; D]) -> usize {
        (0..D).map(|a| (first[a] >> block_bits(D)) as u32 * self.strides[a] as u32).sum::<u32>()
            as usize
    }

    /// The indices of a block.
    #[inline]
    pub fn indices(&self, mut key: u32) -> [usize; D] {
        let mut indices = [0; D];
        for a in (0..D).rev() {
            (indices[a], key) =
                ((key / self.strides[a] as u32) as usize, key % self.strides[a] as u32);
        }
        indices
    }

    /// The difference in key to a block that is one further along the axes whose bits are set.
    pub fn step(&self, corner: usize) -> usize {
        (0..D).map(|a| (corner >> a & 1) * self.strides[a]).sum()
    }

    /// The particles of an occupied block.
    pub fn particles(&self, number: usize) -> &[u32] {
        &self.order[number.checked_sub(1).map_or(0, |before| self.ends[before] as usize)
            ..self.ends[number] as usize]
    }

    /// A stable counting sort into `order`. The particles themselves are permuted only once they
    /// are so scattered that following `order` would miss the cache.
    pub fn sort<T: Real>(
        &mut self,
        particles: &mut Particles<T, D>,
        locator: &CellLocator<T, D>,
        cpu: &Cpu,
    ) {
        let mut keys = std::mem::take(&mut self.keys);
        keys.resize(particles.len(), 0);
        cpu.for_each(
            WORK * keys.len(),
            keys.chunks_mut(CHUNK).zip(particles.positions.chunks(CHUNK)),
            |(keys, positions)| {
                dispatch!(cpu.level, _ => for (key, position) in keys.iter_mut().zip(positions) {
                    *key = self.key(locator.locate(position).0) as u32;
                });
            },
        );
        self.occupied.clear();
        let runs = runs_of(&keys)
            .inspect(|run| self.occupied.count(keys[run.start], run.len() as u32))
            .count();
        let mut start = 0;
        self.ends.clear();
        self.occupied.assign(|count| {
            self.ends.push(start);
            start += count;
        });
        self.order.resize(keys.len(), 0);
        for run in runs_of(&keys) {
            let end = &mut self.ends[self.occupied.table[keys[run.start] as usize] as usize - 1];
            let places = &mut self.order[*end as usize..][..run.len()];
            *end += run.len() as u32;
            places.iter_mut().zip(run).for_each(|(place, particle)| *place = particle as u32);
        }
        if runs > self.ends.len() + keys.len() / 8 {
            particles.permute(&mut self.order);
        }
        self.keys = keys;
        self.reached.clear();
        for corner in 0..1 << D {
            let step = self.step(corner) as u32;
            self.occupied.keys.iter().for_each(|key| self.reached.count(key + step, 1));
        }
        self.reached.assign(drop);
    }
}

/// The runs of equal keys. Long ones are skipped through a vector at a time.
fn runs_of(keys: &[u32]) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let (start, key) = (end, *keys.get(end)?);
        while keys[end..]
            .first_chunk::<16>()
            .is_some_and(|next| next.iter().fold(0, |bits, other| bits | (other ^ key)) == 0)
        {
            end += 16;
        }
        end += keys[end..].iter().take_while(|&&other| other == key).count();
        Some(start..end)
    })
}
