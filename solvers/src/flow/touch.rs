//! A finger on the screen.

use super::fields::Fields;
use super::{FlowSettings, Matter};
use crate::Real;
use crate::grid::{Cell, Domain, Shape, Velocity};

/// One touch during one frame, in box units.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Touch {
    /// Where it is. In 2D, z is ignored.
    pub centre: [f64; 3],
    /// How far it reaches. It always reaches the nearest cell.
    pub radius: f64,
    /// The paper's S: red, green and blue density added a second. Smoke that has a temperature is
    /// also warmed by their mean. Fire takes their mean as lit fuel, and a liquid takes nothing.
    pub source: [f64; 3],
    /// A velocity to give the fluid under it. The paper's touches have none.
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
        domain: &Domain,
        settings: &FlowSettings,
        fields: &mut Fields<T>,
        velocity: &mut Velocity<T>,
    ) {
        let (shape, [red, green, blue]) =
            (domain.shape(), self.source.map(|rate| rate * settings.time_step));
        let mean = (red + green + blue) / 3.0;
        for at in self.cells(shape).filter(|&at| domain.cell(shape.index(at)) == Cell::Fluid) {
            let cell = shape.index(at);
            if let (Matter::Fire(combustion), [.., temperature, fuel, _]) =
                (settings.matter, &mut fields.values)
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
                    let face = shape
                        .faces(axis)
                        .index(std::array::from_fn(|a| if a == axis { n } else { at[a] }));
                    velocity.component_mut(axis)[face] = T::of(speed * shape.longest() as f64);
                }
            }
        }
    }

    /// The `[x, y, z]` of the cells that it reaches.
    fn cells(&self, shape: Shape) -> impl Iterator<Item = [usize; 3]> {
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
