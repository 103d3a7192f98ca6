//! Particles that stay on the device.
//!
//! A step sorts their indices into blocks of cells (`sorting`). One workgroup sums each block's
//! particles into a tile of nodes in its own memory (`scatter`), as in Gao et al. 2018. It then adds
//! up the tiles that overlap its own, collides those nodes, updates the particles with their stress,
//! and counts them for the next sort (`gather`). The sums are in fixed point, so their order does not
//! matter and a run repeats exactly. The device chooses each step, so a frame reads back a few words
//! for up to hundreds of them.

mod constants;
mod session;
mod transfer;

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use eddylab_solvers::Error;
use eddylab_solvers::mpm::Spline;
use eddylab_solvers::mpm::gpu_form::{GpuCloud, GpuMotion, GpuSolid, GpuStrain};
pub use session::SolidSession;

use crate::device::{Context, Shader, Storage, Stream};
use constants::Constants;

const COMMON: &str = include_str!("common.wgsl");
const COLLIDERS: &str = include_str!("colliders.wgsl");
static SORTING: Shader = Shader(&[COMMON, COLLIDERS, include_str!("sorting.wgsl")]);
static SCATTER: Shader = Shader(&[COMMON, include_str!("scatter.wgsl")]);
static GATHER: Shader =
    Shader(&[COMMON, COLLIDERS, include_str!("materials.wgsl"), include_str!("gather.wgsl")]);

/// The first words of `counters`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Control {
    status: u32,
    /// The blocks that the last sort found.
    occupied: u32,
    running: u32,
    steps: u32,
    /// The squares of the fastest wave's speed, and of the fastest particle's.
    squares: [f32; 2],
    left: f32,
    scratch: [u32; 9],
}

/// There was no room for the tiles, so the step was not taken.
const FULL: u32 = 1;

/// An entry of `occupied`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Block {
    key: u32,
    rest: [u32; 7],
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Params {
    capacity: u32,
    /// The gather finds volumes, and leaves the velocities.
    finds_volumes: u32,
    /// The time at the end of the frame, and its length.
    end: f32,
    duration: f32,
}

pub struct Cloud {
    stream: Stream,
    constants: Box<Constants>,
    /// The nodes of a tile, and the fields that it has.
    tile: [usize; 2],
    counter_words: usize,
    params: Params,
}

impl Cloud {
    pub fn new(
        context: &Arc<Context>,
        cloud: GpuCloud,
        solid: Option<&GpuSolid>,
    ) -> Result<Self, Error> {
        let (constants, distances, counter_words) = Constants::new(&cloud, solid)?;
        let (mut stream, properties) = (Stream::new(context, Storage::Single)?, cloud.properties);
        stream.define("DIMENSIONS", cloud.dimensions as u32);
        stream.define("SUPPORT", cloud.spline.support() as u32);
        stream.define("IS_GIMP", cloud.spline == Spline::Gimp);
        stream.define("IS_AFFINE", properties.is_affine);
        stream.define("HAS_OLD_VELOCITY", properties.has_old_velocity);
        stream.define("IS_LEAST_SQUARES", properties.is_least_squares);
        stream.define("IS_SOLID", solid.is_some());
        stream.upload("motions", &cloud.motions)?;
        stream.upload("strains", &cloud.strains)?;
        stream.upload("constants", &[*constants])?;
        stream.upload("distances", &distances)?;
        stream.reserve("ranks", 8 * cloud.motions.len())?;
        stream.reserve("order", 4 * cloud.motions.len())?;
        let side = constants.block_side() + cloud.spline.support() - 1;
        let tile = [
            side.pow(cloud.dimensions as u32),
            1 + usize::from(properties.has_old_velocity && solid.is_some()),
        ];
        let mut own = Self { stream, constants, tile, counter_words, params: Params::default() };
        own.make_room(0).map(|()| own)
    }

    fn count(&self) -> usize {
        self.constants.particles as usize
    }

    /// Makes room for the tiles of some blocks and more, and forgets the last sort.
    fn make_room(&mut self, blocks: u32) -> Result<(), Error> {
        self.params.capacity = blocks + blocks / 4 + 16;
        for (name, bytes) in
            [("tiles", 16 * self.tile[0] * self.tile[1]), ("occupied", size_of::<Block>())]
        {
            self.stream.release(name);
            self.stream.reserve(name, bytes * self.params.capacity as usize)?;
        }
        self.stream.upload("counters", &vec![0_u32; self.counter_words])
    }

    fn run(&mut self, shader: &'static Shader, entry: &'static str, items: usize) {
        self.stream.launch(shader, entry).with(&self.params).run(items);
    }

    /// Counts the particles of each block. In a solid, it first finds their stresses.
    fn count_particles(&mut self) {
        self.run(&GATHER, "count_particles", self.count());
    }

    /// Lets the next steps run for `params.duration`.
    fn begin(&mut self) {
        self.run(&SORTING, "begin_steps", 1);
    }

    /// One step from counted particles, up to the grid or all the way.
    fn step(&mut self, gathers: bool) {
        let (count, groups) = (self.count(), self.params.capacity as usize);
        self.run(&SORTING, "list_blocks", self.constants.all_blocks as usize);
        self.run(&SORTING, "choose_step", 1);
        self.run(&SORTING, "place_particles", count);
        // A particle is as much work as some dozens of cells.
        self.stream.launch(&SCATTER, "scatter").with(&self.params).run_groups(groups, 32 * count);
        if gathers {
            self.stream.launch(&GATHER, "gather").with(&self.params).run_groups(groups, 32 * count);
        }
    }

    async fn control(&mut self) -> Result<Control, Error> {
        Ok(self.stream.read("counters", 1).await?[0])
    }

    async fn download(&mut self) -> Result<(Vec<GpuMotion>, Vec<GpuStrain>), Error> {
        let count = self.count();
        Ok((self.stream.read("motions", count).await?, self.stream.read("strains", count).await?))
    }
}
