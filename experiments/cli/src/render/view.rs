//! An orthographic view, for the eye or the light, and the depth of particles in it.

use std::array::from_fn;

pub(super) type Vector = [f64; 3];

pub(super) fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub(super) struct View {
    /// Right, down, and towards the viewer.
    pub axes: [Vector; 3],
    centre: Vector,
    pub pixels_per_metre: f64,
    pub size: [usize; 2],
}

/// A depth buffer: for each pixel, the nearest particle's nearness (larger is closer) and index.
pub(super) struct Depths {
    pub nearness: Vec<f32>,
    pub owners: Vec<u32>,
}

impl View {
    /// Looks at `centre` from `[yaw, pitch]` degrees to the right of the z axis and above it.
    pub fn new(angles: [f64; 2], centre: Vector, pixels_per_metre: f64, size: [usize; 2]) -> Self {
        let [(sy, cy), (sp, cp)] = angles.map(|degrees| degrees.to_radians().sin_cos());
        Self {
            axes: [[cy, 0.0, -sy], [sy * sp, -cp, cy * sp], [sy * cp, sp, cy * cp]],
            centre,
            pixels_per_metre,
            size,
        }
    }

    /// The column, the row and the nearness of a point, all in pixels.
    pub fn project(&self, point: Vector) -> Vector {
        let [x, y, z] = self
            .axes
            .map(|axis| dot(axis, from_fn(|a| point[a] - self.centre[a])) * self.pixels_per_metre);
        [x + self.size[0] as f64 / 2.0, y + self.size[1] as f64 / 2.0, z]
    }

    /// The point in the middle of a pixel at some nearness.
    pub fn point(&self, pixel: usize, nearness: f64) -> Vector {
        let [x, y] = [(pixel % self.size[0], 0), (pixel / self.size[0], 1)]
            .map(|(n, a)| n as f64 + 0.5 - self.size[a] as f64 / 2.0);
        from_fn(|a| {
            self.centre[a]
                + dot([x, y, nearness], self.axes.map(|axis| axis[a])) / self.pixels_per_metre
        })
    }

    /// Rasterises spheres, each a centre and a radius in metres, into a depth buffer.
    pub fn depths(&self, balls: impl Iterator<Item = (Vector, f64)>) -> Depths {
        let count = self.size[0] * self.size[1];
        let mut depths =
            Depths { nearness: vec![f32::NEG_INFINITY; count], owners: vec![0; count] };
        for (owner, (centre, radius)) in (0..).zip(balls) {
            let (at, radius) = (self.project(centre), (radius * self.pixels_per_metre).max(0.8));
            let span = |a: usize| {
                (at[a] - radius) as usize..self.size[a].min((at[a] + radius + 1.0) as usize)
            };
            for (x, y) in span(1).flat_map(|y| span(0).map(move |x| (x, y))) {
                let rise = radius * radius
                    - (x as f64 + 0.5 - at[0]).powi(2)
                    - (y as f64 + 0.5 - at[1]).powi(2);
                let (pixel, nearness) = (y * self.size[0] + x, (at[2] + rise.sqrt()) as f32);
                // Outside the ball, the nearness is NaN.
                if nearness > depths.nearness[pixel] {
                    (depths.nearness[pixel], depths.owners[pixel]) = (nearness, owner);
                }
            }
        }
        depths
    }
}

impl Depths {
    /// The nearness blurred over `reach` pixels each way, but not across depth discontinuities.
    pub fn smoothed(&self, width: usize, reach: usize) -> Vec<f32> {
        let along = |from: &[f32], stride: usize| -> Vec<f32> {
            let average = |(pixel, &own): (usize, &f32)| {
                let others = (0..=2 * reach)
                    .filter_map(|n| from.get((pixel + n * stride).checked_sub(reach * stride)?));
                let near = others.filter(|&other| (other - own).abs() < 4.0 * reach as f32);
                let (sum, count) =
                    near.fold((0.0, 0.0), |(sum, count), other| (sum + other, count + 1.0));
                sum / count
            };
            from.iter()
                .enumerate()
                .map(|own| if own.1.is_finite() { average(own) } else { *own.1 })
                .collect()
        };
        along(&along(&self.nearness, 1), width)
    }
}
