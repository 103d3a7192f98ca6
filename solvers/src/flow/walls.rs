//! The faces whose velocity is given.

use super::FlowSettings;
use crate::grid::{Cell, Domain, Side, Velocity};
use crate::{Cpu, Real};

/// The faces of closed sides and of solid cells.
#[derive(Debug, Clone)]
pub(super) struct Walls<T> {
    /// For each axis, `(face, velocity)`.
    pub faces: Vec<Vec<(u32, T)>>,
}

impl<T: Real> Walls<T> {
    /// `velocity(cell, axis)` is that of a solid cell, in box units.
    pub fn new(
        cpu: &Cpu,
        domain: &Domain,
        settings: &FlowSettings,
        velocity: &(dyn Fn(usize, usize) -> f64 + Sync),
    ) -> Self {
        let shape = domain.shape();
        let along = |axis: usize| {
            let (faces, count, sides) =
                (shape.faces(axis), shape.size()[axis], domain.sides()[axis]);
            let wall = |(face, at): (usize, [usize; 3])| {
                let wraps = |other_end: usize| domain.is_periodic(axis).then_some(other_end);
                let beside = [
                    at[axis].checked_sub(1).or(wraps(count - 1)),
                    (at[axis] < count).then_some(at[axis]).or(wraps(0)),
                ];
                let cell = |n: usize| {
                    shape.index(std::array::from_fn(|a| if a == axis { n } else { at[a] }))
                };
                let mut cells = beside.into_iter().flatten().map(cell);
                let closed =
                    (0..2).find(|&end| beside[end].is_none() && sides[end] == Side::Closed);
                let speed = match (cells.find(|&cell| domain.cell(cell) == Cell::Solid), closed) {
                    (Some(solid), None) => velocity(solid, axis),
                    (Some(_), Some(_)) => 0.0,
                    (None, end) => settings.blowing(domain, [axis, end?], at),
                };
                Some((face as u32, T::of(speed * shape.longest() as f64)))
            };
            let width = faces.size()[0];
            let of_row = |row: usize| {
                let [_, j, k] = faces.position(row * width);
                (0..width).map(move |i| (row * width + i, [i, j, k]))
            };
            cpu.map_parts([faces.rows(), faces.cells()], &|rows| {
                Vec::from_iter(rows.flat_map(of_row).filter_map(wall))
            })
            .concat()
        };
        Self { faces: (0..shape.dimensions()).map(along).collect() }
    }

    pub fn impose(&self, cpu: &Cpu, velocity: &mut Velocity<T>) {
        for (axis, faces) in self.faces.iter().enumerate() {
            cpu.for_runs(velocity.component_mut(axis), |first, values| {
                let [from, to] = [first, first + values.len()]
                    .map(|end| faces.partition_point(|own| (own.0 as usize) < end));
                faces[from..to]
                    .iter()
                    .for_each(|&(face, value)| values[face as usize - first] = value);
            });
        }
    }
}
