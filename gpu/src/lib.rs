//! The executor for a GPU: kernels in WGSL, on wgpu.
//!
//! `device` runs kernels on named buffers, `grid` lays fields out in them, `pressure` and `flow`
//! hold the kernels with their host code, and `session` puts them in the order of a frame. `particles`
//! has both for the material point method.
//!
//! The host keeps the geometry: it marks the obstacles and builds the levels of multigrid, with the
//! CPU's code, and uploads them when they change. The fields of a gas never leave the device unless
//! they are read.
//!
//! The crate is a private part of `eddylab`, which depends on its exact version.
#![doc(hidden)]

mod device;
mod executor;
mod flow;
mod grid;
mod particles;
mod pressure;
mod session;

pub use device::{Capabilities, Counts};
pub use executor::{Adapters, Gpu};
