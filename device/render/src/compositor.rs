//! The picture that the shaders must give, computed on the CPU without rounding.

use eddylab_solvers::flow::Layers;

use crate::view::{VANISHING_POINT, distance, gain};

/// The red, green and blue of each pixel of a screen, from 0 to 255, in rows from the top.
pub fn composite(layers: &Layers, [width, height]: [usize; 2]) -> Vec<[f64; 3]> {
    let ([nx, ny, count], pixels) = (layers.shape().size(), layers.rgba().as_chunks::<4>().0);
    let sample = |layer: usize, at: [f64; 2]| {
        let [(i, u), (j, v)] = [(at[0], nx), (at[1], ny)].map(|(share, cells)| {
            let place = (share * cells as f64 - 0.5).clamp(0.0, cells as f64 - 1.0);
            ([place as usize, (place as usize + 1).min(cells - 1)], place.fract())
        });
        [0, 1, 2].map(|channel| {
            let texel = |i: usize, j: usize| f64::from(pixels[(layer * ny + j) * nx + i][channel]);
            let row = |j| (1.0 - u) * texel(i[0], j) + u * texel(i[1], j);
            f64::from(gain(count)) * ((1.0 - v) * row(j[0]) + v * row(j[1]))
        })
    };
    let shade = |pixel: usize| {
        let on_screen = [
            ((pixel % width) as f64 + 0.5) / width as f64,
            ((pixel / width) as f64 + 0.5) / height as f64,
        ];
        (0..count).fold([0.0; 3], |behind, layer| {
            let (far, centre) = (f64::from(distance(layer, count)), VANISHING_POINT.map(f64::from));
            let at = [0, 1].map(|axis| centre[axis] + (on_screen[axis] - centre[axis]) * far);
            let colour = if at.iter().all(|share| (0.0..=1.0).contains(share)) {
                sample(layer, at)
            } else {
                [0.0; 3]
            };
            let opacity = colour.into_iter().fold(0.0, f64::max) / 255.0;
            [0, 1, 2].map(|channel| colour[channel] + (1.0 - opacity) * behind[channel])
        })
    };
    (0..width * height).map(shade).collect()
}
