//! What an executor with kernels of its own needs of a flow: its geometry, which the host keeps up
//! to date, and a way to put the fields back.

pub use super::touch::Footprint;
pub use super::viscosity::TOLERANCE as VISCOUS_TOLERANCE;
use super::{Flow, Touch};
use crate::Real;
pub use crate::obstacles::barriers::BarrierTable;

#[doc(hidden)]
impl<T: Real> Flow<T> {
    /// Whether a GPU's kernels can run its whole frame: it is a gas with no weights on its faces,
    /// and with an even inflow.
    pub fn has_gpu_form(&self) -> bool {
        self.settings.has_gpu_form() && !self.domain.is_weighted()
    }

    pub fn obstacles(&self) -> &[super::Obstacle] {
        &self.obstacles
    }

    /// For each axis, each face whose velocity is given, with that velocity.
    pub fn wall_faces(&self) -> &[Vec<(u32, T)>] {
        &self.walls.faces
    }

    /// The solid cells at each stage of the next step, or `None` if there are none.
    pub fn barrier_table(&self) -> Option<BarrierTable> {
        self.barriers.any().map(|own| own.table(&self.pressure.cpu))
    }

    /// Whether obstacles move, appear or vanish in the next step.
    pub fn has_motion(&self) -> bool {
        self.barriers.last() > 0
    }

    /// The opposite of gravity, in units of its usual strength.
    pub fn up(&self) -> [f64; 3] {
        self.up
    }

    pub fn footprint(&self, touch: &Touch) -> Footprint {
        touch.footprint((&self.domain, self.barriers.any()))
    }

    /// The divergence that a projection should leave. Empty for smoke.
    pub fn expansion_mut(&mut self) -> &mut [T] {
        &mut self.expansion
    }
}
