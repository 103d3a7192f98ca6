//! Transfers alone, on particles that a GPU holds.

use eddylab_solvers::Error;
use eddylab_solvers::mpm::gpu_form::{GpuMotion, GpuStrain};

/// What follows the pass to the grid.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Return {
    Nothing,
    /// The particles take the grid's velocity, by their scheme.
    Velocities,
    /// Each particle that has no volume gets one from the density on the grid.
    Volumes,
}

/// A node's index along each axis from the lower ghost, and its momentum and mass.
pub type DeviceNode = ([usize; 3], [f32; 4]);

/// Its calls block.
pub trait DeviceTransfer: Send {
    /// Sorts the particles, and passes them to the grid and perhaps back, `count` times. Returns the seconds.
    fn pass(&mut self, back: Return, count: usize) -> Result<f64, Error>;

    /// The nodes that have mass after the last pass.
    fn nodes(&mut self) -> Result<Vec<DeviceNode>, Error>;

    /// The particles, in their first order.
    fn particles(&mut self) -> Result<(Vec<GpuMotion>, Vec<GpuStrain>), Error>;

    /// The memory on the device, apart from the particles.
    fn bytes(&self) -> u64;
}
