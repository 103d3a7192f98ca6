//! A finger on the screen.

use std::array::from_fn;

use super::fields::Fields;
use super::{FlowSettings, Matter};
use crate::Real;
use crate::grid::{Cell, Shape, Velocity};
use crate::obstacles::barriers::WalledDomain;

/// One touch during one frame, in box units.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Touch {
    /// Where it is. In 2D, z is ignored.
    pub centre: [f64; 3],
    /// How far it reaches. It always reaches the nearest cell, and never through a wall.
    pub radius: f64,
    /// The source S of Kim, Song and Ko: red, green and blue density added a second. Their mean
    /// also warms smoke that has a temperature. Fire takes it as lit fuel; a liquid takes nothing.
    pub source: [f64; 3],
    /// A velocity to give the fluid under it. The touches of Kim, Song and Ko have none.
    pub stir: Option<[f64; 3]>,
}

impl Touch {
    /// A touch that only adds smoke.
    pub fn new(centre: [f64; 3], radius: f64, source: [f64; 3]) -> Self {
        Self { centre, radius, source, stir: None }
    }

    #[inline(never)]
    pub(super) fn apply<T: Real>(
        &self,
        (domain, barriers): WalledDomain,
        settings: &FlowSettings,
        fields: &mut Fields<T>,
        velocity: &mut Velocity<T>,
    ) {
        let (shape, [red, green, blue]) =
            (domain.shape(), self.source.map(|rate| rate * settings.time_step));
        let mean = (red + green + blue) / 3.0;
        for at in self.cells((domain, barriers)) {
            let cell = shape.index(at);
            if let (Matter::Fire(combustion), [.., temperature, fuel, _]) =
                (&settings.matter, &mut fields.values)
            {
                fuel[cell] = (fuel[cell] + T::of(mean)).max(T::zero());
                temperature[cell] = temperature[cell].max(T::of(if mean > 0.0 {
                    combustion.ignition
                } else {
                    0.0
                }));
            } else {
                for (field, added) in fields.values.iter_mut().zip([red, green, blue, mean]) {
                    field.get_mut(cell).into_iter().for_each(|value| *value += T::of(added));
                }
            }
            for (axis, speed) in
                self.stir.into_iter().flatten().enumerate().take(shape.dimensions())
            {
                // The faces on the sides are left alone: a periodic pair must stay equal.
                for n in
                    [at[axis], at[axis] + 1].into_iter().filter(|n| n % shape.size()[axis] != 0)
                {
                    let face =
                        shape.faces(axis).index(from_fn(|a| if a == axis { n } else { at[a] }));
                    velocity.component_mut(axis)[face] = T::of(speed * shape.longest() as f64);
                }
            }
        }
    }

    pub(super) fn footprint(&self, (domain, barriers): WalledDomain) -> Footprint {
        let shape = domain.shape();
        let (scale, dimensions) = (shape.longest() as f64, shape.dimensions());
        let radius = (self.radius * scale).max(0.51 * (dimensions as f64).sqrt());
        let centre: [f64; 3] =
            from_fn(|a| if a < dimensions { self.centre[a] * scale - 0.5 } else { 0.0 });
        let bounds = [0, 1, 2].map(|a| match (domain.is_periodic(a), shape.size()[a] as f64) {
            (true, count) => [0.0, count - 1.0].map(|n| n + (centre[a] - count / 2.0).ceil()),
            (false, count) => [0.0, count - 1.0],
        });
        let middle: [i64; 3] =
            from_fn(|a| centre[a].round().min(bounds[a][1]).max(bounds[a][0]) as i64);
        let cell = shape.index(wrapped(shape, middle));
        Footprint {
            centre,
            radius,
            first: from_fn(|a| (centre[a] - radius).ceil().max(bounds[a][0]) as i64),
            last: from_fn(|a| (centre[a] + radius).floor().min(bounds[a][1]) as i64),
            middle,
            is_near_walls: domain.cell(cell) == Cell::Fluid
                && barriers.is_some_and(|own| f64::from(own.clearance()[cell]) <= radius + 1.0),
        }
    }

    /// The `[x, y, z]` of the fluid cells that the touch reaches.
    fn cells<'a>(
        &self,
        (domain, barriers): WalledDomain<'a>,
    ) -> impl Iterator<Item = [usize; 3]> + 'a {
        let Footprint { centre, radius, first, last, middle, is_near_walls } =
            self.footprint((domain, barriers));
        let (shape, barriers) = (domain.shape(), barriers.filter(|_| is_near_walls));
        let span = move |a: usize| first[a]..=last[a];
        let near =
            span(2).flat_map(move |k| span(1).flat_map(move |j| span(0).map(move |i| [i, j, k])));
        near.filter(move |at| {
            (0..3).map(|a| (at[a] as f64 - centre[a]).powi(2)).sum::<f64>() <= radius * radius
        })
        .filter_map(move |at| {
            let (displacement, cell) =
                (from_fn(|a| (at[a] - middle[a]) as f64), wrapped(shape, at));
            let is_reached = domain.cell(shape.index(cell)) == Cell::Fluid
                && barriers
                    .is_none_or(|own| own.leads_to(wrapped(shape, middle), displacement, cell));
            is_reached.then_some(cell)
        })
    }
}

/// Where a touch may reach, in cells. Indices continue past a periodic side, for one period in all,
/// so no cell comes twice.
pub struct Footprint {
    /// From the middle of the first cell.
    pub centre: [f64; 3],
    /// At least enough to reach one cell.
    pub radius: f64,
    /// The lower corner of its bounding box, which may be empty.
    pub first: [i64; 3],
    /// The upper corner.
    pub last: [i64; 3],
    /// The cell nearest to its centre.
    pub middle: [i64; 3],
    /// It reaches only the cells to which a path from the middle leads. If its centre is on an
    /// obstacle, it reaches all sides of that obstacle instead.
    pub is_near_walls: bool,
}

fn wrapped(shape: Shape, at: [i64; 3]) -> [usize; 3] {
    from_fn(|a| at[a].rem_euclid(shape.size()[a] as i64) as usize)
}
