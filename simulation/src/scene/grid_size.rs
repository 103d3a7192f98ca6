//! A grid as users give it.

use std::str::FromStr;

use eddylab_solvers::Error;
use eddylab_solvers::grid::Shape;

/// `64x48` or `32x32x32`, or one number, which keeps the dimensions of the scene.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GridSize {
    /// A square, or a cube for a 3D scene.
    Side(usize),
    /// Exactly this grid.
    Exact(Shape),
}

impl FromStr for GridSize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let shape: Shape = text.parse()?;
        Ok(text.trim().parse().map_or(Self::Exact(shape), Self::Side))
    }
}

impl GridSize {
    /// The grid for a scene that has this many dimensions.
    pub fn shape(self, dimensions: usize) -> Result<Shape, Error> {
        match self {
            Self::Side(side) => Shape::new(&vec![side; dimensions]),
            Self::Exact(shape) => Ok(shape),
        }
    }

    /// The grid that was given, or else the scene's own, if there is either.
    pub fn or_own(given: Option<Self>, own: Option<&[usize]>) -> Result<Option<Shape>, Error> {
        let dimensions = own.map_or(2, <[usize]>::len);
        given.map(|given| given.shape(dimensions)).or(own.map(Shape::new)).transpose()
    }

    /// The cells along its longest axis.
    pub fn longest(self) -> usize {
        match self {
            Self::Side(side) => side,
            Self::Exact(shape) => shape.longest(),
        }
    }

    /// For a trial: a quarter along each axis, but not below 4.
    pub fn quartered(self) -> Self {
        let quarter = |n: usize| (n / 4).max(n.min(4));
        match self {
            Self::Side(side) => Self::Side(quarter(side)),
            Self::Exact(shape) => {
                let extents = Vec::from_iter(shape.extents().iter().copied().map(quarter));
                Shape::new(&extents).map_or(self, Self::Exact)
            }
        }
    }
}
