//! Solid bodies in a flow, and the paths that they block. It uses only `grid`.

pub(crate) mod barriers;
mod body;

pub use body::{Body, Obstacle};
