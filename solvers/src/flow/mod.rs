//! Incompressible flow on a staggered grid: the parts of a time step, and the smoke, fire, bubbles and
//! liquid that are made of them. [`Flow`] puts the parts in order.
//!
//! Cells are square, and y points up. Settings give positions and speeds in *box units*, in which
//! the grid's longest side is 1.

mod buoyancy;
mod confinement;
mod cuts;
mod fields;
mod fire;
mod frame;
#[doc(hidden)]
pub mod gpu_form;
mod inflow;
mod layers;
mod liquid;
mod placing;
mod projection;
mod settings;
mod storage;
mod touch;
mod two_fluids;
mod viscosity;
mod walls;

pub use fire::Combustion;
pub use frame::Flow;
pub use layers::Layers;
pub use liquid::Droplet;

pub use settings::{FlowSettings, Matter};
pub use touch::Touch;

pub use crate::advection::Advection;
pub use crate::obstacles::{Body, Obstacle};
#[doc(hidden)]
pub use crate::obstacles::{Corners, CutCells};
