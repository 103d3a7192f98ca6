//! The Rust side of the web page. The JavaScript in `page/` passes events in and text out.
//!
//! It is built as three modules, of which only the first is loaded at the start.
//!
//! | Feature | Holds |
//! |---|---|
//! | None | The `playground` on the CPU |
//! | `lab` | The paper's benchmark, and the `search` for a solver on the CPU |
//! | `gpu` | The `playground` and the `search` on a GPU, and the export of shaders |
#![cfg(target_family = "wasm")]

#[cfg_attr(feature = "gpu", path = "gpu.rs")]
#[cfg_attr(not(feature = "gpu"), path = "cpu/mod.rs")]
mod device;
mod errors;
#[cfg(not(feature = "lab"))]
mod panel;
#[cfg(not(feature = "lab"))]
mod playground;
#[cfg(any(feature = "lab", feature = "gpu"))]
mod search;
