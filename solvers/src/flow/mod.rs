//! Incompressible flow on a staggered grid: the parts of a time step, and the smoke, fire and
//! liquid that are made of them. [`Flow`] puts the parts in order.
//!
//! Cells are square, and y points up. Settings give positions and speeds in *box units*, in which
//! the grid's longest side is 1.

pub(crate) mod advection;
mod barriers;
mod buoyancy;
mod confinement;
mod fields;
mod fire;
mod frame;
mod inflow;
mod layers;
mod liquid;
mod obstacle;
mod projection;
mod settings;
mod touch;
mod viscosity;
mod walls;

pub use advection::Advection;
pub use fire::Combustion;
pub use frame::Flow;
pub use layers::Layers;
pub use liquid::Droplet;
pub use obstacle::{Body, Obstacle};
pub use settings::{FlowSettings, Matter};
pub use touch::Touch;
