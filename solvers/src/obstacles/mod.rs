//! Solid bodies in a flow (`body`), and the paths of points among them (`barriers`), for advection
//! and for particles. It uses only `grid`.

pub(crate) mod barriers;
mod body;

pub use body::{Body, Obstacle};
