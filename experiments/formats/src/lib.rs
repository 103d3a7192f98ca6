//! Reads and writes users' files, one module per format. Each error names file, place and cause.
//!
//! What all formats share is here too: the running command (`invocation`), its messages (`console`,
//! `failure`, `format`, `table`) and its limit on `memory`.
//!
//! The crate is a private part of `eddylab`, which depends on its exact version.
#![doc(hidden)]

pub mod animation;
mod array;
pub mod attachments;
pub mod console;
mod decimals;
mod delimited;
pub mod failure;
pub mod fields;
pub mod format;
mod input;
pub mod inputs;
pub mod invocation;
pub mod matrix_market;
pub mod memory;
pub mod merging;
mod mesh;
mod npy;
pub mod output;
pub mod particles;
pub mod picture;
mod ply;
pub mod records;
pub mod scenes;
pub mod shapes;
pub mod sides;
pub mod system;
pub mod table;
pub mod text;
pub mod touches;
pub mod trace;

pub use array::{Array, ArrayFile};
use input::Input;
pub use input::stays_within;
