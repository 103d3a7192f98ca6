//! Scenes, and the executors that run their frames.
//!
//! A [`scene`] of a flow or of [`solids`] gives a starting state, and the inputs of each frame. An
//! [`executor`] opens a session on that state, and runs the frames on its device. The [`cpu`] is
//! the first executor. [`Simulation`], [`CheckedSimulation`] and the interactive [`Engine`] each
//! drive a session. [`play`] is what a user does to a scene, and the recording of it.
//!
//! The crate is a private part of `eddylab` and `eddylab-probe`, which depend on its exact version.
#![doc(hidden)]

mod checked;
pub mod cpu;
mod engine;
pub mod executor;
mod fingerprint;
pub mod gallery;
pub mod geometry;
pub mod library;
mod packed;
pub mod play;
mod reference;
pub mod scene;
mod simulation;
pub mod solids;
pub mod syntax;
pub mod trace;

pub use checked::{CheckedSimulation, Solved};
pub use engine::{Engine, WallStroke};
pub use fingerprint::fingerprint;
pub use futures_lite::future::block_on;
pub use reference::{ExactSolver, ReferenceRun};
pub use simulation::Simulation;
