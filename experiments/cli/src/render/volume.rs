//! Volume rendering of a 3D flow, seen from above one corner, by front-to-back ray marching.

use std::array::from_fn;

use eddylab_simulation::scene::Picture;
use eddylab_solvers::Real;
use eddylab_solvers::flow::{Flow, Layers};
use eddylab_solvers::grid::{Cell, Shape};

use super::view::{Vector, View};

const ANGLES: [f64; 2] = [28.0, 18.0];
const SKY: [f32; 3] = [0.05, 0.07, 0.1];
const FLOOR: [f32; 3] = [0.2, 0.22, 0.26];
/// The optical depth of the whole box, full of a gas that is as bright as can be shown.
const THICKNESS: f32 = 45.0;
/// The ray-marching step, in cells.
const STRIDE: f32 = 0.7;

pub(super) struct Volume {
    shape: Shape,
    /// The lit red, green and blue, and the density. A gas's colour is premultiplied by density.
    cells: Vec<[f32; 4]>,
    /// Whether any cell in the 2×2×2 block that starts here is non-empty, to skip empty space.
    is_occupied: Vec<bool>,
    /// The share of the light that reaches each cell of the floor.
    floor: Vec<f32>,
    is_liquid: bool,
}

impl Volume {
    pub fn new<T: Real>(flow: &Flow<T>) -> Self {
        let (shape, fill, glows) =
            (flow.domain().shape(), flow.field("fill"), flow.field("fuel").is_some());
        let ([nx, ny, nz], depth) = (shape.size(), THICKNESS / shape.longest() as f32);
        let near = |at: [usize; 3], axis: usize, by: isize| {
            shape.index(from_fn(|a| {
                if a == axis {
                    at[a].saturating_add_signed(by).min(shape.size()[a] - 1)
                } else {
                    at[a]
                }
            }))
        };
        let (mut cells, mut floor) = (vec![[0.0; 4]; shape.cells()], vec![1.0_f32; nx * nz]);
        // The light comes from above, and moves one cell to the right for every two down.
        for j in (0..ny).rev() {
            for row in floor.chunks_mut(nx).filter(|_| j % 2 == 0) {
                row.rotate_right(1);
                row[0] = 1.0;
            }
            for (n, light) in floor.iter_mut().enumerate() {
                let (at, cell) = ([n % nx, j, n / nx], shape.index([n % nx, j, n / nx]));
                let lit = |colour: [f32; 3], share: f32, density: f32| {
                    [colour[0] * share, colour[1] * share, colour[2] * share, density]
                };
                let (colour, shade) =
                    (flow.colour(cell).map(|own| own.clamp(0.0, 1.0)), 0.3 + 0.7 * *light);
                cells[cell] = match fill {
                    _ if flow.domain().cell(cell) == Cell::Solid => {
                        let density = if fill.is_some() { 1.0 } else { 3.0 };
                        lit(Layers::OBSTACLE.map(|own| own as f32), shade * density, density)
                    }
                    Some(fill) => {
                        let slope = [0, 1, 2].map(|axis| {
                            (fill[near(at, axis, -1)] - fill[near(at, axis, 1)]).wide() as f32
                        });
                        let facing = (0.8 * slope[1] - 0.45 * slope[0] + 0.4 * slope[2])
                            / (slope.into_iter().fold(0.0, f32::hypot) + 0.1);
                        let (diffuse, glint) = (0.6 + 0.45 * facing, facing.max(0.0).powi(12));
                        lit(
                            [0.1, 0.45, 0.85].map(|blue| blue * diffuse + 0.9 * glint),
                            0.6 + 0.4 * *light,
                            fill[cell].wide() as f32,
                        )
                    }
                    None => {
                        let density = colour.into_iter().fold(0.0, f32::max);
                        // Flames need no light.
                        lit(
                            colour,
                            if glows && colour[0] > 1.2 * colour[2] {
                                1.1
                            } else {
                                shade * if glows { 0.6 } else { 1.0 }
                            },
                            density,
                        )
                    }
                };
                *light *= (-0.35 * depth * cells[cell][3]).exp();
            }
        }
        let mut is_occupied = Vec::from_iter(cells.iter().map(|own| own[3] > 1e-3));
        for axis in 0..3 {
            shape
                .positions()
                .enumerate()
                .for_each(|(cell, at)| is_occupied[cell] |= is_occupied[near(at, axis, 1)]);
        }
        Self { shape, cells, is_occupied, floor, is_liquid: fill.is_some() }
    }

    /// The emitted colour and the opacity of one ray step at `place`, or `None` in empty space.
    fn sample(&self, place: [f32; 3]) -> Option<([f32; 3], f32)> {
        let size = self.shape.size();
        let place: [f32; 3] = from_fn(|a| (place[a] - 0.5).clamp(0.0, (size[a] - 1) as f32));
        let (low, mut sum) = (place.map(|x| x as usize), [0.0; 4]);
        self.is_occupied[self.shape.index(low)].then_some(())?;
        for corner in 0..8 {
            let share = |a: usize| {
                if corner >> a & 1 == 1 {
                    place[a] - low[a] as f32
                } else {
                    1.0 + low[a] as f32 - place[a]
                }
            };
            let cell = self.cells
                [self.shape.index(from_fn(|a| (low[a] + (corner >> a & 1)).min(size[a] - 1)))];
            sum = from_fn(|n| sum[n] + share(0) * share(1) * share(2) * cell[n]);
        }
        let [red, green, blue, density] = sum;
        if self.is_liquid {
            let opacity = 0.6 * (4.0 * density - 1.2).clamp(0.0, 1.0);
            return Some(([red, green, blue].map(|own| own * opacity), opacity));
        }
        let depth = STRIDE * THICKNESS / self.shape.longest() as f32;
        let gain = depth / (1.0 + depth * density);
        Some(([red, green, blue].map(|own| own * gain), density * gain))
    }

    fn trace(&self, start: Vector, along: Vector) -> [f32; 3] {
        let size = self.shape.size().map(|count| count as f64);
        let ends = [0, 1, 2].map(|a| [-start[a] / along[a], (size[a] - start[a]) / along[a]]);
        let enters = ends.iter().map(|own| own[0].min(own[1])).fold(f64::MIN, f64::max);
        let leaves = ends.iter().map(|own| own[0].max(own[1])).fold(f64::MAX, f64::min);
        let place = |distance: f64| from_fn(|a| (start[a] + distance * along[a]) as f32);
        let (mut colour, mut clear, mut distance) = ([0.0; 3], 1.0, enters + 0.1);
        while distance < leaves && clear > 0.02 {
            if let Some((light, opacity)) = self.sample(place(distance)) {
                (colour, clear) =
                    (from_fn(|n| colour[n] + clear * light[n]), clear * (1.0 - opacity));
            }
            distance += f64::from(STRIDE);
        }
        let ([x, _, z], [nx, _, nz]): ([f32; 3], _) = (place(leaves), self.shape.size());
        let light = self.floor[(z as usize).min(nz - 1) * nx + (x as usize).min(nx - 1)];
        let behind = match enters < leaves {
            true if leaves == ends[1][0] => FLOOR.map(|own| own * (0.45 + 0.55 * light)),
            true => SKY.map(|own| 1.5 * own),
            false => SKY,
        };
        from_fn(|n| colour[n] + clear * behind[n])
    }

    pub fn draw(&self, size: [usize; 2]) -> Picture {
        let extents = self.shape.size().map(|count| count as f64);
        let mut view = View::new(ANGLES, extents.map(|extent| extent / 2.0), 1.0, size);
        let fits =
            |n: usize| size[n] as f64 / super::view::dot(view.axes[n].map(f64::abs), extents);
        view.pixels_per_metre = 0.96 * fits(0).min(fits(1));
        let along = view.axes[2].map(|towards| -towards);
        Picture::paint(size, |[i, j]| {
            self.trace(view.point((size[1] - 1 - j) * size[0] + i, 0.0), along).map(f64::from)
        })
    }
}
