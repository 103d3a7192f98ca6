//! The executor for a GPU: kernels in WGSL, on wgpu.
//!
//! `device` runs kernels on named buffers, `grid` lays fields out in them, `pressure` and `flow`
//! hold the kernels with their host code, and `session` puts them in the order of a frame. `particles`
//! has both for the material point method. `export` writes a solve out as shaders.
//!
//! The host keeps the geometry: it marks the obstacles and builds the levels of multigrid, with the
//! CPU's code, and uploads them when they change. The fields of a gas never leave the device unless
//! they are read.
//!
//! The crate is a private part of `eddylab`, which depends on its exact version.
#![doc(hidden)]
#![cfg_attr(target_family = "wasm", allow(dead_code, reason = "only what blocks uses some of it"))]

#[cfg(not(target_family = "wasm"))]
mod adapters;
#[cfg(target_family = "wasm")]
mod browser;
mod device;
mod executor;
mod export;
mod flow;
mod grid;
#[cfg(not(target_family = "wasm"))]
mod particles;
mod pressure;
mod session;

#[cfg(not(target_family = "wasm"))]
pub use adapters::Adapters;
#[cfg(target_family = "wasm")]
pub use browser::Canvas;
pub use device::{Capabilities, Counts};
pub use executor::Gpu;
pub use export::{Export, Language, Systems};
