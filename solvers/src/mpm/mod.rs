//! The material point method: particles, their transfers to and from a grid, and solids that run
//! on them. One code serves 2D and 3D, with the dimension `D` as a parameter.
//!
//! ```
//! use eddylab_solvers::mpm::{Grid, Particles, Transfer};
//! use eddylab_solvers::{Cpu, Registry};
//!
//! let grid = Grid::new([0.0; 3], [1.0; 3], [8; 3])?;
//! let mut particles = Particles::<f64, 3>::default();
//! particles.push(&grid, [0.5; 3], [0.0; 3], 1.0)?;
//! let mut transfer = Transfer::new(grid, Registry::standard().transfer("pic")?, &Cpu::new())?;
//! transfer.estimate_volumes(&mut particles);
//! assert!((1.0 / particles.volumes()[0] - 64.0).abs() < 1e-9);
//! # Ok::<(), eddylab_solvers::Error>(())
//! ```

mod collider;
mod forms;
#[doc(hidden)]
pub mod gpu_form;
mod grid;
pub(crate) mod material;
mod matrix;
mod particles;
pub(crate) mod scheme;
mod solid;
mod spline;
pub(crate) mod staggered;
mod transfer;

pub use collider::{Collider, DistanceField, PlacedCollider, RigidMotion, Surface};
pub use grid::Grid;
pub use material::{Lame, Material, MaterialModel, State, exp, ln, product};
pub use particles::Particles;
pub(crate) use particles::places;
pub use scheme::{Gathered, Particle, Properties, Scheme, Update};
pub use solid::{Solid, SolidSettings, Totals};
pub use spline::Spline;
pub use transfer::{Cloud, Stencil, Transfer, TransferSettings};
