//! Transfers alone, with no force and no motion.

use std::array::from_fn;
use std::collections::BTreeMap;

use eddylab_simulation::block_on;
use eddylab_simulation::executor::{DeviceNode, DeviceTransfer, Return, Stage};
use eddylab_solvers::Error;
use eddylab_solvers::mpm::gpu_form::{GpuMotion, GpuStrain};

use super::{Block, Cloud, FULL};

impl DeviceTransfer for Cloud {
    fn pass(&mut self, back: Return, count: usize) -> Result<f64, Error> {
        self.params.finds_volumes = u32::from(back == Return::Volumes);
        self.stream.time_as(Some(Stage::Particles));
        for _ in 0..count {
            self.count_particles();
            self.step(back != Return::Nothing);
        }
        let control = block_on(self.control())?;
        let seconds = self.stream.take_times().iter().map(|own| own.1).sum();
        // Nothing moves, so only the first pass can lack room, and then none has run.
        match control.status {
            FULL => self.make_room(control.occupied).and_then(|()| self.pass(back, count)),
            _ => Ok(seconds),
        }
    }

    fn nodes(&mut self) -> Result<Vec<DeviceNode>, Error> {
        let count = block_on(self.control())?.occupied as usize;
        let blocks: Vec<Block> = block_on(self.stream.read("occupied", count))?;
        let tiles: Vec<[f32; 4]> = block_on(self.stream.read("tiles", count * self.tile[0]))?;
        let (along, side) =
            (self.constants.blocks.map(|n| n as usize), self.constants.block_side());
        let width =
            (self.tile[0] as f64).powf(1.0 / self.constants.dimensions() as f64).round() as usize;
        let split = |number: usize, counts: [usize; 3]| -> [usize; 3] {
            from_fn(|a| number / counts[..a].iter().product::<usize>() % counts[a])
        };
        // In the order of the keys, so that the sums repeat.
        let tiles = BTreeMap::from_iter(
            blocks.iter().map(|own| own.key as usize).zip(tiles.chunks(self.tile[0])),
        );
        let mut nodes = BTreeMap::<_, [f32; 4]>::new();
        for (key, tile) in tiles {
            for (number, node) in tile.iter().enumerate().filter(|own| *own.1 != [0.0; 4]) {
                let (block, within) = (split(key, along), split(number, [width; 3]));
                let sum = nodes.entry(from_fn(|a| side * block[a] + within[a])).or_default();
                *sum = from_fn(|n| sum[n] + node[n]);
            }
        }
        Ok(nodes.into_iter().collect())
    }

    fn particles(&mut self) -> Result<(Vec<GpuMotion>, Vec<GpuStrain>), Error> {
        block_on(self.download())
    }

    fn bytes(&self) -> u64 {
        self.stream.bytes() - (self.count() * size_of::<(GpuMotion, GpuStrain)>()) as u64
    }
}
