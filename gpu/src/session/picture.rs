//! Draws a gas in 2D from the device's own fields.

use bytemuck::{Pod, Zeroable};
use eddylab_simulation::executor::State;
use eddylab_simulation::play::View;
use eddylab_solvers::Error;
use eddylab_solvers::flow::{Layers, Matter};

use super::GpuSession;
use crate::device::{Shader, failure};
use crate::grid::{GRID, SUMS};

static PICTURE: Shader = Shader(&[GRID, SUMS, include_str!("picture.wgsl")]);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    obstacle: [f32; 3],
    view: u32,
    divergences: [f32; 2],
    is_fire: u32,
    pitch: u32,
}

impl GpuSession {
    /// Paints the buffer `pixels`. Returns the width, the height, and the pixels from row to row.
    fn paint(&mut self, view: View) -> Result<[usize; 3], Error> {
        self.upload()?;
        let (grid, [width, height, depth]) = (self.grid(), self.grid().shape.size());
        let (State::Flow(flow), 1) = (&self.state, depth) else {
            return Err(failure("only a gas in 2D can be drawn on the device"));
        };
        let pitch = width.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize / 4);
        let params = Params {
            obstacle: Layers::OBSTACLE.map(|own| own as f32),
            view: view as u32,
            divergences: View::DIVERGENCES,
            is_fire: matches!(flow.settings().matter, Matter::Fire(_)).into(),
            pitch: pitch as u32,
        };
        self.stream.reserve("pixels", 4 * pitch * height)?;
        self.stream.reserve("pressure_range", 8)?;
        if view == View::Pressure {
            self.stream.launch(&PICTURE, "find_pressure_range").run(1);
        }
        self.stream.launch(&PICTURE, "paint").with(&params).run(grid.cells());
        Ok([width, height, pitch])
    }

    /// Draws into a texture, in one submission with the last frame. From then on an untimed frame
    /// waits for its drawing.
    #[cfg(target_family = "wasm")]
    pub fn show(
        &mut self,
        view: View,
        texture: &wgpu::Texture,
        [x, y]: [u32; 2],
    ) -> Result<(), Error> {
        let [width, height, pitch] = self.paint(view)?.map(|own| own as u32);
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * pitch), ..Default::default() };
        let origin = wgpu::Origin3d { x, y, z: 0 };
        self.stream.submit_then("pixels", |buffer, encoder| {
            encoder.copy_buffer_to_texture(
                wgpu::TexelCopyBufferInfo { buffer, layout },
                wgpu::TexelCopyTextureInfo { origin, ..texture.as_image_copy() },
                wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            );
        });
        self.is_shown = true;
        self.check()
    }

    pub async fn read_picture(&mut self, view: View) -> Result<Vec<u8>, Error> {
        let [width, height, pitch] = self.paint(view)?;
        let padded: Vec<u8> = self.stream.read("pixels", 4 * pitch * height).await?;
        Ok(padded.chunks(4 * pitch).flat_map(|row| &row[..4 * width]).copied().collect())
    }
}
