//! The fixed view, which the shaders and the compositor share.
//!
//! The front layer fills the screen. Those behind it shrink towards a vanishing point, as in a box
//! that is seen from above and to the right. Coordinates run from 0 to 1, from the top left.

pub const VANISHING_POINT: [f32; 2] = [0.75, 0.2];
/// The back layer is 1 + this times as far from the eye as the front.
pub const DEPTH: f32 = 0.4;
/// The sum of the layers' opacities along a column of full density, given at least 6 layers.
const THICKNESS: f32 = 6.0;

/// A layer's distance from the eye, relative to the front layer's. Layer 0 is at the back.
pub fn distance(layer: usize, layers: usize) -> f32 {
    1.0 + DEPTH * (layers - 1 - layer) as f32 / (layers - 1).max(1) as f32
}

/// The factor from a layer's density to its colour, whose brightest channel is its opacity. So a
/// single layer over black shows the density itself.
pub fn gain(layers: usize) -> f32 {
    (THICKNESS / layers as f32).min(1.0)
}
