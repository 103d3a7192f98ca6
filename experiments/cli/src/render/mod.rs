//! The pictures of `simulate`, drawn in software.

pub mod flow;
mod solid;
mod view;
mod volume;

pub use solid::Renderer;
