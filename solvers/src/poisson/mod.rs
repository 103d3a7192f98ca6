//! The pressure system A x = b and its solvers, one method a file.
//!
//! Each method has a plain form, written against the rows of the operator (`rows`), and a tuned
//! form, written against the vector kernels in `tuned`. Methods, preconditioners and guesses are
//! independent axes; a method with a guess is a [`Backend`].
//!
//! A *sealed region* is a connected region of fluid that touches no air: a pure Neumann problem,
//! whose solution is unique only up to a constant.

mod assembly;
mod backend;
mod checks;

mod converge;
mod correction;
mod direct;
mod dropped;
mod matrix;
mod operator;
mod problem;
mod products;
mod regions;
mod row_scaling;
mod rows;
mod sets;
mod solve;
mod space;
mod standard;
mod stop;
mod trend;

pub(crate) mod amg;
pub(crate) mod auto;
pub(crate) mod cg;
pub(crate) mod chebyshev;
#[cfg(feature = "cholesky")]
pub(crate) mod cholesky;
pub(crate) mod gauss_seidel;
#[doc(hidden)]
pub mod gpu_form;
pub(crate) mod guess;
mod hierarchy;
pub(crate) mod jacobi;
pub(crate) mod mgpcg;
pub(crate) mod multigrid;
pub(crate) mod pcg;
mod preconditioner;
pub(crate) mod red_black;
mod relaxation;
pub(crate) mod sor;
pub(crate) mod spectral;
mod tuned;

pub(crate) use backend::SetUp;
pub use backend::{Backend, Method, Solver};
pub use converge::converge;
#[doc(hidden)]
pub use converge::converge_watched;
pub use dropped::Dropped;
pub use guess::{Guess, GuessMethod};
pub use matrix::Convention;
pub use operator::Operator;
pub(crate) use preconditioner::Preconditioned;
pub use preconditioner::{Precondition, PreconditionerMethod};
pub use problem::Poisson;
pub use solve::{solve, solve_watched};
pub use stop::{Outcome, Stop, StopRule};
#[doc(hidden)]
pub use tuned::mapped_bytes;

// Re-exported to give them a public path in this module.
pub use crate::grid::Motion;
pub use crate::registry::conformance;
