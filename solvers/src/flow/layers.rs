//! A flow as textures.

use super::Flow;
use crate::Real;
use crate::grid::{Cell, Shape};

/// An opaque RGBA8 picture of each plane of a grid, from the back to the front, in rows from the
/// top. Phones cannot be relied on to filter any other kind of texture.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Layers {
    shape: Shape,
    rgba: Vec<u8>,
}

/// A value from 0 to 1 as a byte. Adding 2²³ rounds it, and leaves it in the lowest bits, which
/// vectorises where a cast does not.
#[inline(always)]
fn byte(value: f32) -> u32 {
    let value = if value > 0.0 { value } else { 0.0 };
    ((if value < 1.0 { value } else { 1.0 }) * 255.0 + 8_388_608.0).to_bits() & 0xff
}

#[inline(always)]
fn pixel([red, green, blue]: [f32; 3]) -> [u8; 4] {
    (byte(red) | byte(green) << 8 | byte(blue) << 16 | 0xff00_0000).to_le_bytes()
}

impl Layers {
    /// The colour of solid cells.
    pub const OBSTACLE: [f64; 3] = [0.45, 0.47, 0.5];

    /// Black layers.
    pub fn new(shape: Shape) -> Self {
        Self { shape, rgba: [0, 0, 0, 255].repeat(shape.cells()) }
    }

    /// The grid. Its depth is the number of layers.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The bytes of all layers.
    pub fn rgba(&self) -> &[u8] {
        &self.rgba
    }

    /// The rows of pixels, in the order of the grid's rows of cells.
    fn rows(&mut self) -> impl Iterator<Item = &mut [[u8; 4]]> {
        let [nx, ny, _] = self.shape.size();
        self.rgba
            .as_chunks_mut()
            .0
            .chunks_mut(nx * ny)
            .flat_map(move |plane| plane.chunks_mut(nx).rev())
    }

    /// Gives each cell the colour `colour(cell index)`, with channels from 0 to 1.
    pub fn paint(&mut self, colour: &dyn Fn(usize) -> [f32; 3]) {
        self.rows().flatten().enumerate().for_each(|(cell, own)| *own = pixel(colour(cell)));
    }

    /// Shows a flow on this grid, with obstacles in grey.
    #[inline(never)]
    pub fn show<T: Real>(&mut self, flow: &Flow<T>) {
        let nx = self.shape.size()[0];
        let [Some(red), Some(green), Some(blue)] =
            ["red", "green", "blue"].map(|name| flow.field(name))
        else {
            self.paint(&|cell| flow.colour(cell));
            return self.show_obstacles(flow);
        };
        let colours = red.chunks(nx).zip(green.chunks(nx)).zip(blue.chunks(nx));
        for (row, ((red, green), blue)) in self.rows().zip(colours) {
            for (((own, red), green), blue) in row.iter_mut().zip(red).zip(green).zip(blue) {
                *own = pixel([red.wide() as f32, green.wide() as f32, blue.wide() as f32]);
            }
        }
        self.show_obstacles(flow);
    }

    /// Draws only the obstacles of a flow on this grid.
    pub fn show_obstacles<T: Real>(&mut self, flow: &Flow<T>) {
        let (nx, grey) = (self.shape.size()[0], pixel(Self::OBSTACLE.map(|value| value as f32)));
        for (row, cells) in self.rows().zip(flow.domain().cells().unwrap_or_default().chunks(nx)) {
            for (own, &cell) in row.iter_mut().zip(cells) {
                *own = if cell == Cell::Solid { grey } else { *own };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_are_rounded_and_clamped() {
        assert_eq!([-1.0, f32::NAN, 0.1, 0.499, 1.0, 7.0].map(byte), [0, 0, 26, 127, 255, 255]);
    }
}
