//! The tuned transfer. Each block of cells scatters into a tile of its own, and each block of
//! nodes then sums the tiles that overlap it in a fixed order. So threads need no atomics, the
//! result is the same for any number of them, and empty blocks cost nothing.

use std::array::from_fn;

use fearless_simd::{Simd, dispatch};

use super::blocks::{Blocks, WORK};
use super::exchange::{BATCH, Basis, Exchange, Load, Loads, Node, Sample};
use super::tile::{CellLocator, Kernels, Located, block_bits, tile_side};
use crate::mpm::{Grid, Particles, Spline};
use crate::{Cpu, Real};

pub(super) struct Tiled<T, const D: usize> {
    cpu: Cpu,
    spline: Spline,
    locator: CellLocator<T, D>,
    blocks: Blocks<D>,
    tiles: Vec<Node<T>>,
    /// The work of a pass, for the choice of threads.
    work: usize,
}

/// The blocks that a thread takes at once.
const GROUP: usize = 4;

impl<T: Real, const D: usize> Tiled<T, D> {
    const SIDE: usize = 1 << block_bits(D);
    const BLOCK: usize = Self::SIDE.pow(D as u32);
    const TILE: usize = tile_side(D).pow(D as u32);

    pub fn new(grid: &Grid<D>, spline: Spline, cpu: &Cpu) -> Self {
        Self {
            cpu: cpu.clone(),
            spline,
            locator: CellLocator::new(grid, spline),
            blocks: Blocks::new(grid),
            tiles: Vec::new(),
            work: 0,
        }
    }

    /// Visits `(index in the tile, index in the block, length)` for each row that a tile shares
    /// with the block of nodes at one of its corners.
    #[inline(always)]
    fn for_shared_rows(corner: usize, mut visit: impl FnMut(usize, usize, usize)) {
        let [first, count] = [[0, Self::SIDE], [Self::SIDE, 3]]
            .map(|choices| [0, 1, 2].map(|a| choices[corner >> a & 1]));
        for k in 0..if D == 3 { count[2] } else { 1 } {
            for j in 0..count[1] {
                let in_tile =
                    ((first[2] + k) * tile_side(D) + first[1] + j) * tile_side(D) + first[0];
                let in_block = (k * Self::SIDE + j) * Self::SIDE;
                // Constant lengths let the copies unroll.
                if corner & 1 == 0 {
                    visit(in_tile, in_block, Self::SIDE)
                } else {
                    visit(in_tile, in_block, 3)
                }
            }
        }
    }
}

#[inline(always)]
fn scatter_block<V: Simd, T: Real, const D: usize, const S: usize>(
    kernels: Kernels<V, T, D, S>,
    tile: &mut [T],
    located: &Located<T, D>,
    (loads, basis): (&[Load<T, D>], Option<Basis>),
) {
    let all = located.iter().zip(loads);
    match basis {
        None => {
            for (position, load) in all {
                kernels.scatter(tile, position, load.node, None);
            }
        }
        Some(basis) => {
            for (position, load) in all {
                kernels.scatter(tile, position, load.node, Some((load.matrix, basis)));
            }
        }
    }
}

impl<T: Real, const D: usize> Tiled<T, D> {
    #[inline(always)]
    fn gather_with<V: Simd, const S: usize>(
        &self,
        simd: V,
        (located, keys): (&Located<T, D>, &[u32]),
        basis: Option<Basis>,
        out: &mut [Sample<T, D>],
    ) {
        // A copy, which the samples cannot overlap, stays in registers.
        let locator = &{ self.locator };
        let (kernels, mut key, mut tile) =
            (Kernels::<V, T, D, S> { simd, locator }, u32::MAX, &[][..]);
        for ((located, &own), out) in located.iter().zip(keys).zip(out) {
            if key != own {
                key = own;
                let number =
                    self.blocks.occupied.number(key as usize).expect("the particle was located");
                tile = self.tiles[number * Self::TILE..][..Self::TILE].as_flattened();
            }
            kernels.gather(tile, located, basis, out);
        }
    }
}

impl<T: Real, const D: usize> Exchange<T, D> for Tiled<T, D> {
    fn locate(&mut self, particles: &mut Particles<T, D>) {
        self.blocks.sort(particles, &self.locator, &self.cpu);
        self.tiles.resize(self.blocks.occupied.keys.len() * Self::TILE, [T::zero(); 4]);
        self.work = WORK * particles.len();
    }

    fn nodes(&self) -> usize {
        self.blocks.reached.keys.len() * Self::BLOCK
    }

    fn node(&self, number: usize) -> [isize; D] {
        let block = self.blocks.indices(self.blocks.reached.keys[number / Self::BLOCK]);
        from_fn(|a| {
            (block[a] * Self::SIDE + (number >> (a * block_bits(D))) % Self::SIDE) as isize - 1
        })
    }

    fn neighbours(&self, number: usize, offsets: &[[isize; D]], out: &mut [Option<usize>]) {
        let (bits, key) = (block_bits(D), self.blocks.reached.keys[number / Self::BLOCK] as isize);
        for (offset, out) in offsets.iter().zip(out) {
            let (mut other, mut within) = (key, 0);
            for (a, step) in offset.iter().enumerate() {
                let along = ((number >> (a * bits)) % Self::SIDE) as isize + step;
                other += (along >> bits) * self.blocks.strides[a] as isize;
                within |= (along as usize % Self::SIDE) << (a * bits);
            }
            // A step off one side of the grid wraps to nodes beyond the ghosts of the other, which have no mass.
            let block = if other == key {
                Some(number / Self::BLOCK)
            } else {
                self.blocks.reached.number(other as usize)
            };
            *out = block.map(|block| block * Self::BLOCK + within);
        }
    }

    fn scatter(
        &mut self,
        positions: &[[T; D]],
        loads: Loads<T, D>,
        basis: Option<Basis>,
        field: &mut [Node<T>],
    ) {
        let Self { cpu, spline, locator, blocks, tiles, work } = self;
        cpu.for_each(*work, tiles.chunks_mut(GROUP * Self::TILE).enumerate(), |(group, tiles)| {
            let (mut batch, mut places) = ([Load::zero(); BATCH], [[T::zero(); D]; BATCH]);
            for (number, tile) in (GROUP * group..).zip(tiles.chunks_mut(Self::TILE)) {
                let tile = tile.as_flattened_mut();
                tile.fill(T::zero());
                for members in blocks.particles(number).chunks(BATCH) {
                    loads(members, &mut batch);
                    for (place, &p) in places.iter_mut().zip(members) {
                        *place = positions[p as usize];
                    }
                    let load = (&batch[..members.len()], basis);
                    dispatch!(cpu.level, simd => {
                        let (mut located, locator) = (Located::new(), &{ *locator });
                        for (n, place) in places.iter().enumerate().take(members.len()) {
                            located.set(n, locator, place);
                        }
                        match spline.support() {
                            2 => scatter_block(Kernels::<_, T, D, 2> { simd, locator }, tile, &located, load),
                            3 => scatter_block(Kernels::<_, T, D, 3> { simd, locator }, tile, &located, load),
                            _ => scatter_block(Kernels::<_, T, D, 4> { simd, locator }, tile, &located, load),
                        }
                    });
                }
            }
        });
        cpu.for_each(*work, field.chunks_mut(GROUP * Self::BLOCK).zip(blocks.reached.keys.chunks(GROUP)), |(nodes, keys)| {
            dispatch!(cpu.level, _ => for (nodes, &key) in nodes.chunks_mut(Self::BLOCK).zip(keys) {
                for corner in 0..1 << D {
                    let Some(number) = blocks.occupied.number((key as usize).wrapping_sub(blocks.step(corner))) else { continue };
                    let tile = &tiles[number * Self::TILE..][..Self::TILE];
                    Self::for_shared_rows(corner, #[inline(always)] |from, to, len| {
                        let pairs = nodes[to..][..len].as_flattened_mut().iter_mut().zip(tile[from..][..len].as_flattened());
                        pairs.for_each(|(sum, &term)| *sum += term);
                    });
                }
            });
        });
    }

    fn set_gather_field(&mut self, field: &[Node<T>]) {
        let Self { cpu, blocks, tiles, work, .. } = self;
        cpu.for_each(*work, tiles.chunks_mut(GROUP * Self::TILE).zip(blocks.occupied.keys.chunks(GROUP)), |(tiles, keys)| {
            dispatch!(cpu.level, _ => for (tile, &key) in tiles.chunks_mut(Self::TILE).zip(keys) {
                for corner in 0..1 << D {
                    let number = blocks.reached.number(key as usize + blocks.step(corner)).expect("it is reached");
                    let nodes = &field[number * Self::BLOCK..][..Self::BLOCK];
                    Self::for_shared_rows(corner, #[inline(always)] |to, from, len| tile[to..][..len].copy_from_slice(&nodes[from..][..len]));
                }
            });
        });
    }

    fn gather(&self, positions: &[[T; D]], basis: Option<Basis>, out: &mut [Sample<T, D>]) {
        dispatch!(self.cpu.level, simd => {
            let (mut located, mut keys, count) = (Located::new(), [0; BATCH], positions.len().min(BATCH));
            for (n, position) in positions[..count].iter().enumerate() {
                keys[n] = self.blocks.key(located.set(n, &self.locator, position)) as u32;
            }
            let batch = (&located, &keys[..positions.len()]);
            match self.spline.support() {
                2 => self.gather_with::<_, 2>(simd, batch, basis, out),
                3 => self.gather_with::<_, 3>(simd, batch, basis, out),
                _ => self.gather_with::<_, 4>(simd, batch, basis, out),
            }
        });
    }
}
