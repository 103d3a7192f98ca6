//! Regular grids in 2D and 3D: their shape, what fills each cell, and staggered velocities.
//!
//! Axes are x, y, z, numbered 0, 1, 2. Arrays are in C order with x varying fastest, so NumPy
//! indexes them `[y, x]` or `[z, y, x]`. Nothing here knows of a solver.

mod dilation;
mod domain;
mod faces;
mod shape;
mod velocity;

pub use domain::{Cell, Domain, Side};
pub(crate) use faces::FaceRun;
pub use shape::Shape;
pub use velocity::{Motion, Velocity};
