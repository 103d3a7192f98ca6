//! A finger on the screen.

use crate::grid::Shape;

/// One touch during one frame, in box units.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Touch {
    /// Where it is. In 2D, z is ignored.
    pub centre: [f64; 3],
    /// How far it reaches. It always reaches the nearest cell.
    pub radius: f64,
    /// The paper's S: red, green and blue density added a second.
    pub source: [f64; 3],
    /// A velocity to give the fluid under it. The paper's touches have none.
    pub stir: Option<[f64; 3]>,
}

impl Touch {
    /// A touch that only adds smoke.
    pub fn new(centre: [f64; 3], radius: f64, source: [f64; 3]) -> Self {
        Self { centre, radius, source, stir: None }
    }

    /// The `[x, y, z]` of the cells that it reaches.
    pub(super) fn cells(&self, shape: Shape) -> impl Iterator<Item = [usize; 3]> {
        let (scale, dimensions) = (shape.longest() as f64, shape.dimensions());
        let radius = (self.radius * scale).max(0.51 * (dimensions as f64).sqrt());
        let centre: [f64; 3] =
            std::array::from_fn(
                |a| if a < dimensions { self.centre[a] * scale - 0.5 } else { 0.0 },
            );
        let span = move |a: usize| {
            (centre[a] - radius).ceil() as usize
                ..((centre[a] + radius + 1.0) as usize).min(shape.size()[a])
        };
        let near =
            span(2).flat_map(move |k| span(1).flat_map(move |j| span(0).map(move |i| [i, j, k])));
        near.filter(move |at| {
            (0..3).map(|a| (at[a] as f64 - centre[a]).powi(2)).sum::<f64>() <= radius * radius
        })
    }
}
