//! The three ways to look at a flow.

use eddylab_solvers::Error;
use eddylab_solvers::flow::{Flow, Layers};
use eddylab_solvers::grid::Shape;
use serde::Deserialize;

use crate::scene::paint_liquid;

/// About how many pixels wide a liquid is painted.
const LIQUID_PIXELS: usize = 320;

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum View {
    Smoke,
    /// Scaled to its own peak.
    Pressure,
    /// On a logarithmic scale.
    Divergence,
}

/// Blue below zero and orange above, for a value from −1 to 1.
fn shade(value: f32) -> [f32; 3] {
    let (hue, size) =
        (if value < 0.0 { [0.15, 0.55, 1.0] } else { [1.0, 0.5, 0.1] }, value.abs().min(1.0));
    hue.map(|channel| size * (channel + (1.0 - channel) * 0.6 * size.powi(3)))
}

impl View {
    /// The divergence, in 1 / s, that shows as black and as brightest.
    pub const DIVERGENCES: [f32; 2] = [1e-4, 3.0];

    /// Paints a square flow.
    pub fn paint(self, flow: &mut Flow<f32>) -> Result<Layers, Error> {
        let shape = flow.domain().shape();
        let scale = (LIQUID_PIXELS / shape.longest()).max(1);
        if let Some(pixels) = (self == Self::Smoke).then(|| paint_liquid(flow, scale)).flatten() {
            let mut layers = Layers::new(Shape::new(&[scale * shape.longest(); 2])?);
            layers.paint(&|pixel| pixels[pixel]);
            return Ok(layers);
        }
        let mut layers = Layers::new(shape);
        match self {
            Self::Smoke => layers.show(flow),
            Self::Pressure => {
                let mut pressure = flow.pressure().solution().to_vec();
                flow.pressure().operator().project(&mut pressure);
                let peak = pressure.iter().fold(f32::MIN_POSITIVE, |peak, p| peak.max(p.abs()));
                layers.paint(&|cell| shade(pressure[cell] / peak));
            }
            Self::Divergence => {
                let (left, [least, most]) = (flow.divergences(), Self::DIVERGENCES);
                let size =
                    |cell: usize| (left[cell].abs() / least).max(1.0).ln() / (most / least).ln();
                layers.paint(&|cell| shade(size(cell).copysign(left[cell])));
            }
        }
        layers.show_obstacles(flow);
        Ok(layers)
    }
}
