//! Shaded pictures of particles, drawn in software. Snow turns blue where it is packed. Sand has
//! layers, and other solids a chequerboard, which show how they turn and stretch.

use std::array::from_fn;

use super::view::{Depths, Vector, View, dot};
use eddylab_solvers::Real;
use eddylab_solvers::mpm::{Collider, Grid, Particles, PlacedCollider, SolidSettings};
use image::RgbImage;
use rayon::prelude::*;

use eddylab_formats::particles::frames::Row;

const SKY: Vector = [0.09, 0.11, 0.16];
const FLOOR: Vector = [0.27, 0.30, 0.36];
const STONE: Vector = [0.55, 0.40, 0.30];
const POWDER: Vector = [1.0, 1.0, 1.0];
const PACKED: Vector = [0.35, 0.62, 0.98];
const CHEQUER: [Vector; 2] = [[0.93, 0.55, 0.12], [0.98, 0.90, 0.72]];
const SAND: [Vector; 2] = [[0.90, 0.76, 0.48], [0.76, 0.60, 0.34]];
const METAL: [Vector; 2] = [[0.78, 0.81, 0.85], [0.52, 0.56, 0.62]];
const WATER: Vector = [0.20, 0.50, 0.88];
/// The attenuation length of light in snow, in metres.
const TRANSLUCENCY: f64 = 0.035;
/// The supersampling factor.
const DETAIL: usize = 2;

/// What stands behind the particles in one pixel.
#[derive(Clone, Copy)]
struct Backdrop {
    nearness: f64,
    colour: Vector,
    /// The diffuse lighting term, from 0 to 1.
    lit: f64,
}

pub struct Renderer {
    eye: View,
    /// `None` in 2D, which is drawn flat.
    light: Option<View>,
    backdrop: Vec<Backdrop>,
    /// The radius of each particle, and its colour unless it is snow.
    looks: Vec<(f64, Option<Vector>)>,
}

fn mix(a: Vector, b: Vector, share: f64) -> Vector {
    from_fn(|n| a[n] + (b[n] - a[n]) * share.clamp(0.0, 1.0))
}

impl Renderer {
    /// A renderer for a grid at the origin, given the particles in their initial state.
    pub fn new<T: Real, const D: usize>(
        grid: &Grid<D>,
        settings: &SolidSettings<D>,
        particles: &Particles<T, D>,
        size: [usize; 2],
    ) -> Self {
        let (size, sides) = (
            size.map(|n| n * DETAIL),
            from_fn::<f64, 3, _>(|a| grid.size().get(a).copied().unwrap_or(0.0)),
        );
        let middle = sides.map(|side| side / 2.0);
        let eye = match D {
            2 => View::new([0.0; 2], middle, size[0] as f64 / sides[0], size),
            _ => View::new(
                [22.0, 20.0],
                [middle[0], 0.8 * middle[1], middle[2]],
                size[0] as f64 / 1.4,
                size,
            ),
        };
        let light = (D == 3).then(|| View::new([50.0, 58.0], middle, 300.0, [540; 2]));
        let mut looks = vec![(0.0, None); particles.len()];
        for (p, &number) in particles.numbers().iter().enumerate() {
            let (position, volume) =
                (particles.positions()[p].map(T::wide), particles.volumes()[p]);
            let square = position.iter().map(|x| (x * 16.0) as usize).sum::<usize>() % 2;
            let colour = match settings.materials[usize::from(particles.materials()[p])].name() {
                "snow" => None,
                "sand" => Some(SAND[(position[1] * 24.0) as usize % 2]),
                "water" => Some(WATER),
                "metal" => Some(METAL[square]),
                _ => Some(CHEQUER[square]),
            };
            looks[number as usize] = (
                if D == 2 { 1.05 } else { 0.85 }
                    * volume.wide().powf(1.0 / D as f64).min(grid.spacing()[0]),
                colour,
            );
        }
        Self { eye, light, backdrop: Vec::new(), looks }
    }

    /// Draws the floor and the colliders at some time. Call it before the first frame.
    pub fn place<const D: usize>(&mut self, grid: &Grid<D>, colliders: &[Collider<D>], time: f64) {
        let placed = Vec::from_iter(colliders.iter().map(|own| own.at(time)));
        let sides = from_fn(|a| grid.size().get(a).copied().unwrap_or(0.0));
        let pixels = (0..self.eye.size[0] * self.eye.size[1]).into_par_iter();
        self.backdrop = pixels
            .map(|pixel| backdrop(&self.eye, self.light.as_ref(), &placed, sides, pixel))
            .collect();
    }

    pub fn draw(&self, rows: &[Row]) -> RgbImage {
        let balls = || {
            rows.iter()
                .zip(&self.looks)
                .map(|(row, look)| ([0, 1, 2].map(|a| f64::from(row[a])), look.0))
        };
        let ([width, height], seen) = (self.eye.size, self.eye.depths(balls()));
        let shadows = self.light.as_ref().map(|light| (light, light.depths(balls())));
        let smooth = seen
            .smoothed(width, ((self.looks[0].0 * self.eye.pixels_per_metre) as usize).clamp(1, 8));
        let colour = |pixel: usize| {
            let (behind, nearness) = (self.backdrop[pixel], f64::from(seen.nearness[pixel]));
            let (nearness, colour, lit) = match nearness > behind.nearness {
                false => (behind.nearness, behind.colour, behind.lit),
                true => {
                    let owner = seen.owners[pixel] as usize;
                    let colour = self.looks[owner].1.unwrap_or(mix(
                        POWDER,
                        PACKED,
                        6.0 * (1.0 - f64::from(rows[owner][7])),
                    ));
                    (
                        nearness,
                        colour,
                        self.light.as_ref().map_or(1.0, |light| self.facing(&smooth, pixel, light)),
                    )
                }
            };
            let Some((light, depths)) = shadows.as_ref().filter(|_| nearness.is_finite()) else {
                return colour;
            };
            let sun = lit * sunlight(light, depths, self.eye.point(pixel, nearness));
            let shade = mix([0.44, 0.49, 0.60], [1.02, 1.01, 0.99], sun);
            from_fn(|n| colour[n] * shade[n])
        };
        let bytes = (0..width * height)
            .flat_map(|pixel| colour(pixel).map(|value| (255.0 * value) as u8))
            .collect();
        let large =
            RgbImage::from_raw(width as u32, height as u32, bytes).expect("it has all its pixels");
        image::imageops::thumbnail(&large, (width / DETAIL) as u32, (height / DETAIL) as u32)
    }

    /// The diffuse term of the smoothed surface, with wrap lighting to soften snow.
    fn facing(&self, nearness: &[f32], pixel: usize, light: &View) -> f64 {
        let slope = |stride: usize| {
            let beside = |other: Option<usize>| {
                other
                    .and_then(|other| nearness.get(other))
                    .map_or(f32::NEG_INFINITY, |other| other - nearness[pixel])
            };
            let (after, before) =
                (beside(pixel.checked_add(stride)), -beside(pixel.checked_sub(stride)));
            f64::from(if after.abs() < before.abs() { after } else { before }).clamp(-4.0, 4.0)
        };
        let normal = [-slope(1), -slope(self.eye.size[0]), 1.0];
        let towards = self.eye.axes.map(|axis| dot(axis, light.axes[2]));
        (0.3 + 0.8 * dot(normal, towards) / dot(normal, normal).sqrt()).clamp(0.0, 1.0)
    }
}

/// The share of the light that reaches a point through the particles.
fn sunlight(light: &View, depths: &Depths, point: Vector) -> f64 {
    let [x, y, own] = light.project(point);
    let through = |[dx, dy]: [f64; 2]| {
        let is_inside = (0.0..light.size[0] as f64).contains(&(x + dx))
            && (0.0..light.size[1] as f64).contains(&(y + dy));
        let first = if is_inside {
            depths.nearness[(y + dy) as usize * light.size[0] + (x + dx) as usize].into()
        } else {
            own
        };
        if first > own {
            ((own - first) / (TRANSLUCENCY * light.pixels_per_metre)).exp()
        } else {
            1.0
        }
    };
    [[0.0, 0.0], [1.3, 0.5], [-0.5, 1.3], [-1.3, -0.5], [0.5, -1.3]]
        .into_iter()
        .map(through)
        .sum::<f64>()
        / 5.0
}

/// Traces a pixel's ray to the floor, or to the part of a collider that is within the box.
fn backdrop<const D: usize>(
    eye: &View,
    light: Option<&View>,
    placed: &[PlacedCollider<D>],
    sides: Vector,
    pixel: usize,
) -> Backdrop {
    let colliders = |point: Vector| {
        placed
            .iter()
            .map(|collider| collider.distance(from_fn(|a| point[a])).0)
            .fold(f64::MAX, f64::min)
    };
    let Some(light) = light else {
        return Backdrop {
            nearness: f64::NEG_INFINITY,
            colour: if colliders(eye.point(pixel, 0.0)) <= 0.0 { STONE } else { SKY },
            lit: 1.0,
        };
    };
    let beyond_box = |point: Vector| {
        (0..3).map(|a| (point[a] - sides[a] / 2.0).abs() - sides[a] / 2.0).fold(f64::MIN, f64::max)
    };
    let distance = |point: Vector| colliders(point).max(beyond_box(point));
    let floor = -eye.point(pixel, 0.0)[1] / eye.axes[2][1] * eye.pixels_per_metre;
    let mut nearness = 2.0 * eye.pixels_per_metre;
    while nearness > floor.max(-2.0 * eye.pixels_per_metre) {
        let point = eye.point(pixel, nearness);
        if distance(point) < 1e-3 {
            let slope = (distance(from_fn(|a| point[a] + 1e-4 * light.axes[2][a]))
                - distance(point))
                / 1e-4;
            return Backdrop { nearness, colour: STONE, lit: slope.max(0.0) };
        }
        nearness -= distance(point).min(1.0) * eye.pixels_per_metre;
    }
    match beyond_box(eye.point(pixel, floor)) < 1e-6 {
        true => Backdrop { nearness: floor - 0.02 * eye.pixels_per_metre, colour: FLOOR, lit: 1.0 },
        false => Backdrop { nearness: f64::NEG_INFINITY, colour: SKY, lit: 1.0 },
    }
}
