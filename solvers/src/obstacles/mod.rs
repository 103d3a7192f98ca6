//! Solid bodies in a flow (`body`, `cut_cells`), and the paths of points among them (`barriers`), for
//! advection and for particles. It uses only `grid`.

pub(crate) mod barriers;
mod body;
mod cut_cells;

pub use body::{Body, Obstacle};
pub(crate) use cut_cells::CutFace;
pub use cut_cells::{Corners, CutCells};
