//! The page's WebAssembly module. It stands apart so that the library can be optimised for size,
//! while this crate's level, which governs the last pass over the solvers, is for speed.

#[cfg(target_family = "wasm")]
pub use eddylab_web::*;
