//! The vector kernels under the tuned methods. All `unsafe` code of `poisson` is here.
//!
//! A grid is stored as *lines* of cells that do not depend on each other (`layout`). The operator
//! in that storage is a `stencil`. A pass applies one `rule`, written once, to whole vectors of
//! regular cells and to the few irregular ones (`walk`). The `pipeline` runs several passes over
//! a band of lines while it is in the cache, and shares the bands among threads.

#![allow(
    unsafe_code,
    reason = "leaf kernels: unchecked vector access, and threads that share arrays"
)]

mod buffer;
mod cycle;
mod krylov;
mod lanes;
mod layout;
#[cfg(target_os = "linux")]
mod pages;
mod pipeline;
mod rules;
mod site;
mod source;
mod stencil;
mod strip;
mod sweeps;
mod walk;

pub(crate) use buffer::Buffer;
pub use buffer::mapped_bytes;
pub(crate) use cycle::TunedLevels;
pub(crate) use krylov::TunedSpace;
pub(crate) use layout::Order;
pub(crate) use source::{Irregular, Source, repeats_row};
pub(crate) use stencil::Stencil;
pub(crate) use strip::{Strip, for_strips};
pub(crate) use sweeps::Gains;
