//! The pressure solvers, one method a file, and the guesses.
//!
//! The buffers `x` and `b` hold the system. [`Solver`] drives a method on them, and `hosted` makes
//! that a kernel for systems that the host holds.

mod chebyshev;
mod guess;
#[cfg(not(target_family = "wasm"))]
mod hosted;
mod jacobi;
mod krylov;
mod method;
mod multigrid;
mod red_black;
mod regions;
mod solver;
mod tiles;

pub use guess::{Guess, SavedHistory};
#[cfg(not(target_family = "wasm"))]
pub use hosted::Hosted;
pub use method::{Status, measure_rhs};
pub use regions::Regions;
pub use solver::Solver;

const OPERATOR: &str = include_str!("operator.wgsl");
