//! Solid bodies in the flow.

use std::sync::Arc;

/// The region that an obstacle fills, in box units.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are the usual ones of each shape")]
pub enum Body {
    /// A disc in 2D.
    Ball { centre: [f64; 3], radius: f64 },
    /// Along z, without end.
    Cylinder { centre: [f64; 3], radius: f64 },
    /// Aligned with the axes. A rectangle in 2D.
    Block { centre: [f64; 3], size: [f64; 3] },
    /// One flag for each cell of the grid, in C order.
    Cells(Arc<[bool]>),
}

/// A body, and the velocity with which it pushes the fluid.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Obstacle {
    /// Where it is now.
    pub body: Body,
    /// In box units a second.
    pub velocity: [f64; 3],
}

impl Obstacle {
    /// An obstacle with a velocity, which may be zero.
    pub fn new(body: Body, velocity: [f64; 3]) -> Self {
        Self { body, velocity }
    }

    /// Whether it fills a cell of size `h` whose centre is at `point`. A block is at least one
    /// cell thick, so that a thin wall does not vanish on a coarse grid.
    pub(super) fn fills(&self, cell: usize, point: &[f64], h: f64) -> bool {
        let squared =
            |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
        match &self.body {
            Body::Ball { centre, radius } => squared(point, centre) <= radius * radius,
            Body::Cylinder { centre, radius } => squared(&point[..2], centre) <= radius * radius,
            Body::Block { centre, size } => {
                point.iter().zip(centre).zip(size).all(|((p, c), size)| {
                    let half = size.max(h * (1.0 + 1e-9)) / 2.0;
                    (-half..half).contains(&(p - c - 1e-6 * h))
                })
            }
            Body::Cells(cells) => cells.get(cell) == Some(&true),
        }
    }
}
