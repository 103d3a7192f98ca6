//! Masks and signed distances, as values at the middles of an array's own cells.

use std::array::from_fn;

use eddylab_solvers::Error;
use serde::{Deserialize, Serialize};

use super::lattice::Lattice;

#[derive(Debug, Serialize, Deserialize)]
pub struct Samples {
    /// Along x, y and z. A 2D array is one deep, and repeats along z.
    size: [usize; 3],
    #[serde(with = "crate::packed")]
    values: Vec<f32>,
}

impl Samples {
    /// `extents` are x first, and `values` in C order.
    pub fn new(extents: &[usize], values: Vec<f32>) -> Result<Self, Error> {
        let size = eddylab_solvers::grid::Shape::new(extents)?.size();
        Ok(Self { size, values })
    }

    pub(super) fn fingerprint(&self) -> String {
        crate::fingerprint(
            &[format!("{:?}", self.size).as_bytes(), bytemuck::cast_slice(&self.values)].concat(),
        )
    }

    fn get(&self, [i, j, k]: [usize; 3]) -> f64 {
        self.values.get((k * self.size[1] + j) * self.size[0] + i).map_or(0.0, |&own| own.into())
    }

    /// Linear between the middles of the cells, and beyond them up to the array's edge.
    fn interpolated(&self, at: [f64; 3]) -> f64 {
        let below: [f64; 3] =
            from_fn(|a| (at[a] - 0.5).floor().min(self.size[a] as f64 - 2.0).max(0.0));
        let corner = |n: usize| {
            let weight = |a: usize| {
                let share = if self.size[a] > 1 { at[a] - 0.5 - below[a] } else { 0.0 };
                if n >> a & 1 == 1 { share } else { 1.0 - share }
            };
            let cell = from_fn(|a| (below[a] as usize + (n >> a & 1)).min(self.size[a] - 1));
            weight(0) * weight(1) * weight(2) * self.get(cell)
        };
        (0..if self.size[2] > 1 { 8 } else { 4 }).map(corner).sum()
    }

    /// Stretches it over `size` cells, and finds the points inside it and its crossings.
    pub(super) fn sample(&self, size: [f64; 3], is_mask: bool, lattice: &mut Lattice) {
        // `None` beyond the array. It is negative inside the shape.
        let value = |point: [f64; 3]| {
            let at: [f64; 3] =
                from_fn(|a| (point[a] / size[a].max(1e-9) + 0.5) * self.size[a] as f64);
            (0..3).all(|a| (-1e-6..=self.size[a] as f64 + 1e-6).contains(&at[a])).then(|| {
                match is_mask {
                    true => 0.5 - self.get(from_fn(|a| (at[a] as usize).min(self.size[a] - 1))),
                    false => self.interpolated(at),
                }
            })
        };
        let is_inside = |own: Option<f64>| own.is_some_and(|own| own < 0.0);
        for (axis, length) in size.into_iter().enumerate().take(lattice.dimensions) {
            // No cell of the array is stepped over.
            let steps = (self.size[axis] as f64 / length.max(1.0)).ceil() as usize
                * (1 + usize::from(is_mask));
            for line in lattice.lines(axis) {
                let (first, mut before) = (lattice.position(line), None);
                for step in 0..=(lattice.size[axis] - 1) * steps {
                    let along = step as f64 / steps as f64;
                    let own = value(from_fn(|a| {
                        lattice.origin[a] + if a == axis { along } else { first[a] as f64 }
                    }));
                    if step > 0 && is_inside(own) != is_inside(before) {
                        let share =
                            own.zip(before).map_or(0.5, |(own, before)| own / (own - before));
                        lattice.crossings[axis]
                            .push((line, along - share.clamp(1e-6, 1.0) / steps as f64));
                    }
                    if axis == 0 && step % steps == 0 {
                        lattice.inside[line + step / steps] = is_inside(own);
                    }
                    before = own;
                }
            }
        }
    }
}
