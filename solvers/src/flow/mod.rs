//! Incompressible flow on a staggered grid: the parts of a time step, and smoke made of them.
//!
//! Cells are square, and y points up. Scenes give positions and speeds in *box units*, in which
//! the grid's longest side is 1.

mod advection;
mod layers;
mod obstacle;
mod projection;
mod smoke;
mod touch;

pub(crate) use advection::advect_cells;
pub use layers::Layers;
pub use obstacle::{Body, Obstacle};
pub use smoke::{Smoke, SmokeSettings};
pub use touch::Touch;
