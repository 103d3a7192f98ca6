//! Pressure solvers, warm starts, particle transfers, smoke, fire and liquids for real-time use.
//!
//! ```
//! use eddylab_solvers::grid::{Domain, Shape};
//! use eddylab_solvers::poisson::{Operator, Poisson, Stop, StopRule, solve};
//! use eddylab_solvers::{Cpu, Registry};
//!
//! // A closed 64 × 48 box, with a source in one corner and a sink in the other.
//! let shape = Shape::new(&[64, 48])?;
//! let mut b = vec![0.0_f64; shape.cells()];
//! (b[0], b[shape.cells() - 1]) = (1.0, -1.0);
//! let mut problem = Poisson::new(Operator::grid(Domain::closed(shape)), b)?;
//!
//! let mut backend = Registry::standard().backend("auto", &Cpu::new())?;
//! let outcome = solve(&mut backend, &mut problem, StopRule::tolerance(1e-10))?;
//! assert_eq!(outcome.stop, Stop::Converged);
//! assert!(problem.solution()[0] > 0.0);
//! # Ok::<(), eddylab_solvers::Error>(())
//! ```
//!
//! The crate holds numerics only. It reads no files and no clock, and starts no thread unless
//! [`Cpu::with_threads`] asks for one.
//!
//! | Module | Holds |
//! |---|---|
//! | [`poisson`] | Pressure systems, and how to solve one or a sequence of them |
//! | [`registry`] | The methods, guesses and transfers by name, and how to add your own |
//! | [`flow`] | Smoke, fire and liquids |
//! | [`mpm`] | Particle transfers, materials and colliders |
//! | [`grid`] | Shapes, masks, sides and staggered velocities |

mod advection;
mod cpu;
mod entry;
mod error;
pub mod flow;
pub mod grid;
mod half;
mod instances;
mod kernel;
pub mod mpm;
mod obstacles;
pub mod poisson;
mod real;
pub mod registry;

pub use cpu::{Cpu, Implementation};
pub use error::Error;
pub use instances::instances;
pub use kernel::{Halt, Kernel, Pace, Problem, Progress};
pub use real::Real;
pub use registry::Registry;
