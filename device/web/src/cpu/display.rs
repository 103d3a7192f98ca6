//! Draws panels through the paper's renderer.

use std::rc::Rc;

use eddylab_lab::record::Technique;
use eddylab_render::{Renderer, glow};
use eddylab_simulation::block_on;
use eddylab_simulation::play::{Player, View};
use wasm_bindgen::prelude::*;

use crate::errors::thrown;

/// The pixels between two panels.
const GAP: usize = 4;

/// A WebGL context. One that was lost and restored needs a new display.
#[wasm_bindgen]
pub struct Display {
    gl: Rc<glow::Context>,
    renderer: Option<Renderer>,
}

#[wasm_bindgen]
impl Display {
    #[wasm_bindgen(constructor)]
    pub fn new(webgl: web_sys::WebGlRenderingContext) -> Self {
        Self { gl: super::context(webgl), renderer: None }
    }
}

impl Display {
    /// Two panels stand along the longer side.
    pub fn draw(
        &mut self,
        players: Vec<&mut Player>,
        [width, height]: [usize; 2],
        view: View,
    ) -> Result<(), JsError> {
        let ([across, up], count) =
            ([width, height].map(|length| length.saturating_sub(GAP) / 2), players.len());
        for (n, player) in players.into_iter().enumerate() {
            let layers = block_on(player.paint(view)).map_err(thrown)?;
            let renderer = match self.renderer.take().filter(|own| own.shape() == layers.shape()) {
                Some(own) => own,
                None => {
                    Renderer::new(&self.gl, layers.shape(), Technique::Slices).map_err(thrown)?
                }
            };
            if n == 0 {
                renderer.clear();
            }
            renderer.upload(&layers);
            renderer.draw(match count {
                1 => [0, 0, width, height],
                _ if width > height => [n * (across + GAP), 0, across, height],
                _ => [0, (1 - n) * (up + GAP), width, up],
            });
            self.renderer = Some(renderer);
        }
        Ok(())
    }
}
