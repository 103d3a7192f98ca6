//! The user's own shapes, and how they become solid cells and cut faces.
//!
//! A shape is sampled along the lines of a `lattice` of points: the corners of the cells, or their
//! middles for a mask, which cuts no faces. For a solid it becomes a field of `distances`. A `form`
//! is the text that places it, or a simpler shape.

mod array;
mod distances;
mod form;
mod lattice;
mod mesh;

use std::array::from_fn;

pub use array::Samples;
use eddylab_solvers::Error;
use eddylab_solvers::flow::{Corners, CutCells};
use eddylab_solvers::grid::Shape;
pub(crate) use form::Extent;
pub use form::{Form, Shapes};
use lattice::Lattice;
pub use mesh::Mesh;
use serde::{Deserialize, Serialize};

/// A moving shape is sampled wherever it may enter the box, on up to this many cells.
const MOST_CELLS: usize = 1 << 26;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Geometry {
    Mesh(Mesh),
    /// Solid where a value is not zero.
    Mask(Samples),
    /// Solid where a value is negative.
    Distances(Samples),
}

/// Where a shape goes, in box units.
pub(crate) struct Placement {
    pub centre: [f64; 3],
    /// An array is stretched over a block of this size, and a mesh is fitted into it.
    pub size: [f64; 3],
    /// How far it may move each way.
    pub swing: [f64; 3],
    pub is_periodic: [bool; 3],
    /// Whether what a mesh encloses is solid, and not only its surface.
    pub is_filled: bool,
}

impl Geometry {
    /// A hash of its contents.
    pub fn fingerprint(&self) -> String {
        match self {
            Self::Mesh(mesh) => mesh.fingerprint(),
            Self::Mask(own) | Self::Distances(own) => own.fingerprint(),
        }
    }

    /// Its size in a block.
    fn fitted(&self, block: [f64; 3], dimensions: usize) -> [f64; 3] {
        if let Self::Mesh(mesh) = self { mesh.fitted(block, dimensions) } else { block }
    }

    fn sample(&self, size: [f64; 3], is_filled: bool, lattice: &mut Lattice) {
        match self {
            Self::Mesh(mesh) => mesh.sample(size, is_filled, lattice),
            Self::Mask(own) => own.sample(size, true, lattice),
            Self::Distances(own) => own.sample(size, false, lattice),
        }
    }

    pub(crate) fn cut(&self, placement: &Placement, grid: Shape) -> Result<CutCells, Error> {
        let (scale, dimensions) = (grid.longest() as f64, grid.dimensions());
        let (centre, size) =
            (placement.centre.map(|own| own * scale), placement.size.map(|own| own * scale));
        let size = self.fitted(size, dimensions);
        let ends: [[f64; 2]; 3] = from_fn(|a| {
            let count = grid.size()[a] as f64;
            let beyond = (placement.swing[a] * scale).abs().ceil()
                + if placement.is_periodic[a] { count } else { 0.0 };
            let first =
                (centre[a] - size[a] / 2.0 - 2.0).floor().clamp(-beyond, count + beyond - 1.0);
            let last = (centre[a] + size[a] / 2.0 + 2.0).ceil().clamp(first + 1.0, count + beyond);
            if a < dimensions { [first, last] } else { [0.0, 1.0] }
        });
        let counts = ends.map(|[first, last]| (last - first) as usize);
        if counts.iter().map(|&own| own as f64).product::<f64>() > MOST_CELLS as f64 {
            let what = "the part of a shape that may move into the box".to_owned();
            return Err(Error::TooLarge { what, limit: format!("{MOST_CELLS} cells") });
        }
        let (cells, first) = (Shape::new(&counts[..dimensions])?, ends.map(|own| own[0] as i64));
        let is_mask = matches!(self, Self::Mask(_));
        // Points are counted from the shape's centre, in cells. A 2D grid runs through that centre.
        let origin = from_fn(|a| {
            if a < dimensions { ends[a][0] + 0.5 * f64::from(is_mask) - centre[a] } else { 0.0 }
        });
        let points = from_fn(|a| counts[a] + usize::from(a < dimensions && !is_mask));
        let mut lattice = Lattice::new(origin, points, dimensions);
        self.sample(size, placement.is_filled, &mut lattice);
        lattice.keep_thin_parts(!is_mask);
        if is_mask {
            return Ok(CutCells::whole(placement.centre, first, cells, lattice.inside));
        }
        let corners = Corners {
            is_inside: &|at| lattice.inside[lattice.index(at)],
            open_length: &|at, axis| lattice.open_length(at, axis),
        };
        Ok(CutCells::new(placement.centre, first, cells, &corners))
    }
}
