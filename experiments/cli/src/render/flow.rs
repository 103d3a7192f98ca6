//! One frame of a flow, as a picture.

use eddylab_simulation::scene::{Picture, paint_liquid};
use eddylab_solvers::Real;
use eddylab_solvers::flow::Flow;
use image::imageops::{FilterType, interpolate_bilinear, resize};
use image::{Rgb, RgbImage};

use super::volume::Volume;
use eddylab_formats::picture::to_image;

/// How much smaller a box that tilts is drawn, so that its corners stay in view.
const TILTED: f32 = 0.72;

/// Draws the flow in `size` pixels, rotated anticlockwise by any `tilt`, in radians.
pub fn draw<T: Real>(flow: &Flow<T>, size: [usize; 2], tilt: Option<f64>) -> RgbImage {
    let shape = flow.domain().shape();
    let upright = match paint_liquid(flow, size[0] / shape.size()[0]) {
        Some(pixels) => {
            to_image(&Picture::paint(size, |[i, j]| pixels[j * size[0] + i].map(f64::from)))
        }
        None if shape.dimensions() == 3 => to_image(&Volume::new(flow).draw(size)),
        None => resize(
            &to_image(&Picture::of_flow(flow)),
            size[0] as u32,
            size[1] as u32,
            FilterType::CatmullRom,
        ),
    };
    let Some((sin, cos)) = tilt.map(|angle| (angle as f32).sin_cos()) else { return upright };
    let middle = size.map(|pixels| pixels as f32 / 2.0);
    RgbImage::from_fn(upright.width(), upright.height(), |column, row| {
        let [x, y] =
            [column as f32 - middle[0], row as f32 - middle[1]].map(|along| along / TILTED);
        interpolate_bilinear(&upright, middle[0] + cos * x - sin * y, middle[1] + sin * x + cos * y)
            .unwrap_or(Rgb([52, 58, 68]))
    })
}
