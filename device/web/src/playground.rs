//! What the page shows: a flow under one or two solvers, or snow.

use std::rc::Rc;

use eddylab_lab::record::Technique;
use eddylab_render::{Renderer, glow};
use eddylab_simulation::scene::{Picture, Scene, SceneOptions, Stroke};
use eddylab_solvers::flow::Layers;
use eddylab_solvers::grid::Shape;
use serde_json::Value;
use wasm_bindgen::prelude::*;

use crate::panel::Panel;
use crate::script::Script;
use crate::snow::Snow;
use crate::thrown;

/// The pixels between two panels.
const GAP: usize = 4;

/// The scene, with what draws it.
#[wasm_bindgen]
pub struct Playground {
    shape: Shape,
    /// A built-in scene, and its advection scheme or transfer. `smoke` is the picture alone.
    scene: [String; 2],
    picture: Option<Picture>,
    /// Empty while the snow scene is shown.
    panels: Vec<Panel>,
    snow: Option<Snow>,
    /// Each stroke of a wall, and whether it builds or erases. They outlive a change of grid.
    walls: Vec<([[f64; 2]; 2], bool)>,
    gravity: [f64; 2],
    script: Script,
    gl: Option<Rc<glow::Context>>,
    renderer: Option<Renderer>,
}

fn place(x: f64, y: f64) -> [f64; 2] {
    [x.clamp(0.0, 1.0), 1.0 - y.clamp(0.0, 1.0)]
}

#[wasm_bindgen]
impl Playground {
    /// A playground with no panels yet, and the default picture.
    #[wasm_bindgen(constructor)]
    pub fn new() -> Result<Self, JsError> {
        Ok(Self {
            shape: Shape::new(&[1, 1]).map_err(thrown)?,
            scene: ["smoke".to_owned(), String::new()],
            picture: Some(Picture::sunset()),
            panels: Vec::new(),
            snow: None,
            walls: Vec::new(),
            gravity: [0.0, -1.0],
            script: Script::default(),
            gl: None,
            renderer: None,
        })
    }

    /// Draws with this context from now on, as after one has been lost and restored.
    pub fn attach(&mut self, webgl: web_sys::WebGlRenderingContext) {
        (self.renderer, self.gl) = (None, Some(crate::context(webgl)));
    }

    /// Shows a scene under some backends, each with its cap. `scheme` is the transfer of a liquid,
    /// or the advection of a gas, or empty. The flow restarts if the scene, scheme or grid changes.
    /// A new panel copies the first panel's flow.
    pub fn show_flow(
        &mut self,
        scene: String,
        scheme: String,
        side: usize,
        backends: Vec<String>,
        caps: &[u32],
    ) -> Result<(), JsError> {
        let (shape, scene) = (Shape::new(&[side, side]).map_err(thrown)?, [scene, scheme]);
        if shape != self.shape || scene != self.scene || self.snow.is_some() {
            (self.shape, self.scene, self.snow, self.panels, self.script) =
                (shape, scene, None, Vec::new(), Script::default());
        }
        self.panels.truncate(backends.len());
        for (n, (backend, &cap)) in backends.iter().zip(caps).enumerate() {
            if n == self.panels.len() {
                let (mut panel, (name, options)) =
                    (Panel::new(shape, &self.walls).map_err(thrown)?, self.chosen_scene()?);
                match self.panels.first_mut() {
                    Some(first) => {
                        panel.engine.copy_state_from(&mut first.engine).map_err(thrown)?
                    }
                    None => panel.engine.set_scene(&name, &options).map_err(thrown)?,
                }
                self.panels.push(panel);
            }
            self.panels[n].set_solver(backend, cap as usize).map_err(thrown)?;
        }
        Ok(())
    }

    fn chosen_scene(&self) -> Result<(String, SceneOptions), JsError> {
        let ([scene, scheme], mut options) = (self.scene.clone(), SceneOptions::default());
        let is_liquid = Scene::options(&scene, &options).map_err(thrown)?.is_liquid();
        *(if is_liquid { &mut options.transfer } else { &mut options.advection }) =
            Some(scheme).filter(|own| !own.is_empty());
        options.picture = self.picture.clone().filter(|_| scene == "smoke");
        Ok((if scene == "smoke" { "empty".to_owned() } else { scene }, options))
    }

    /// Shows snow with a particle transfer. The snow restarts only if the grid changes.
    pub fn show_snow(&mut self, side: usize, transfer: &str) -> Result<(), JsError> {
        let shape = Shape::new(&[side, side]).map_err(thrown)?;
        match self.snow.as_mut().filter(|_| shape == self.shape) {
            Some(snow) => snow.set_transfer(transfer).map_err(thrown)?,
            None => self.snow = Some(Snow::new(shape, transfer).map_err(thrown)?),
        }
        (self.shape, self.panels) = (shape, Vec::new());
        Ok(())
    }

    /// Starts the scene again.
    pub fn restart(&mut self) -> Result<(), JsError> {
        self.script = Script::default();
        self.snow.as_mut().map_or(Ok(()), Snow::restart).map_err(thrown)?;
        let (name, options) = self.chosen_scene()?;
        self.panels
            .iter_mut()
            .try_for_each(|panel| panel.engine.set_scene(&name, &options))
            .map_err(thrown)
    }

    /// Starts again from RGBA8 pixels, in rows from the top.
    pub fn set_photo(&mut self, rgba: &[u8], width: usize, height: usize) -> Result<(), JsError> {
        let rgb = rgba.chunks_exact(4).flat_map(|pixel| &pixel[..3]).copied().collect();
        self.picture = Some(Picture::new([width, height], rgb).map_err(thrown)?);
        self.restart()
    }

    /// Starts again from the default picture, or from an empty box.
    pub fn set_default(&mut self, has_picture: bool) -> Result<(), JsError> {
        self.picture = has_picture.then(Picture::sunset);
        self.restart()
    }

    /// Adds smoke of an RGB `colour` in the next step, for a finger that has moved along `path`,
    /// which is `[x, y, to_x, to_y]`.
    pub fn touch(&mut self, path: &[f64], colour: &[f64]) -> Result<(), JsError> {
        let (&[x, y, to_x, to_y], &[red, green, blue]) = (path, colour) else {
            return Err(thrown("a path has 4 numbers, and a colour 3"));
        };
        // Round to the script's digits, so that replaying the script gives exactly this run.
        let rounded = |value: f64| (value * 1e4).round() / 1e4;
        let [from, to] =
            [place(x, y), place(to_x, to_y)].map(|[x, y]| [rounded(x), rounded(y), 0.5]);
        let mut stroke = Stroke::tap(self.script.frames, from);
        (stroke.to, stroke.stirs, stroke.radius, stroke.source) =
            (to, from != to, 0.04, [red, green, blue].map(rounded));
        self.panels.iter_mut().try_for_each(|panel| panel.engine.touch(&stroke)).map_err(thrown)?;
        self.script.add(stroke);
        Ok(())
    }

    /// Builds or erases a wall along a line.
    pub fn wall(
        &mut self,
        x: f64,
        y: f64,
        to_x: f64,
        to_y: f64,
        is_solid: bool,
    ) -> Result<(), JsError> {
        let line = [place(x, y), place(to_x, to_y)];
        if let Err(cause) =
            self.panels.iter_mut().try_for_each(|panel| panel.engine.draw_wall(line, is_solid))
        {
            // A panel that took the wall must not keep what the other has refused.
            self.panels
                .iter_mut()
                .try_for_each(|panel| panel.set_walls(&self.walls))
                .map_err(thrown)?;
            return Err(thrown(cause));
        }
        self.walls.push((line, is_solid));
        Ok(())
    }

    /// Removes every wall.
    pub fn clear_walls(&mut self) -> Result<(), JsError> {
        self.walls.clear();
        self.panels.iter_mut().try_for_each(|panel| panel.set_walls(&[])).map_err(thrown)
    }

    /// Throws a snowball, at a speed in panel widths per second.
    pub fn throw_snowball(&mut self, x: f64, y: f64, right: f64, down: f64) -> Result<(), JsError> {
        self.snow
            .as_mut()
            .map_or(Ok(()), |snow| snow.throw(place(x, y), [right, -down]))
            .map_err(thrown)
    }

    /// Sets the direction of gravity on the screen. Upright is `right` = 0 and `down` = 1.
    pub fn tilt(&mut self, right: f64, down: f64) {
        self.gravity = [right, -down];
    }

    /// Runs one frame.
    pub fn step(&mut self) -> Result<(), JsError> {
        let [x, y] = self.gravity;
        self.script.frames += 1;
        self.snow.as_mut().map_or(Ok(()), |snow| snow.step([x, y])).map_err(thrown)?;
        self.panels.iter_mut().try_for_each(|panel| panel.step([x, y, 0.0])).map_err(thrown)
    }

    fn paint(&mut self, view: &str) -> Result<Vec<&Layers>, JsError> {
        self.panels
            .iter_mut()
            .map(|panel| panel.paint(view))
            .chain(self.snow.as_mut().map(Snow::paint))
            .collect::<Result<_, _>>()
            .map_err(thrown)
    }

    /// The RGBA8 pixels of a panel, which is square, for a browser that has no WebGL.
    pub fn pixels(&mut self, panel: usize, view: &str) -> Result<Vec<u8>, JsError> {
        Ok(self.paint(view)?.get(panel).map(|layers| layers.rgba().to_vec()).unwrap_or_default())
    }

    /// Fills the canvas with `smoke`, `pressure` or `divergence`. Two panels stand along its longer
    /// side.
    pub fn draw(&mut self, width: usize, height: usize, view: &str) -> Result<(), JsError> {
        let (Some(gl), kept) = (self.gl.clone(), self.renderer.take()) else { return Ok(()) };
        let panels = self.paint(view)?;
        let Some(shape) = panels.first().map(|layers| layers.shape()) else { return Ok(()) };
        let renderer = kept
            .filter(|own| own.shape() == shape)
            .map_or_else(|| Renderer::new(&gl, shape, Technique::Slices), Ok)
            .map_err(thrown)?;
        renderer.clear();
        for (n, layers) in panels.iter().enumerate() {
            let [across, up] = [width, height].map(|length| length.saturating_sub(GAP) / 2);
            renderer.upload(layers);
            renderer.draw(match panels.len() {
                1 => [0, 0, width, height],
                _ if width > height => [n * (across + GAP), 0, across, height],
                _ => [0, (1 - n) * (up + GAP), width, up],
            });
        }
        self.renderer = Some(renderer);
        Ok(())
    }

    /// Each panel's mean stage times since the last call, residual and divergence, as JSON.
    pub fn statistics(&mut self) -> Result<String, JsError> {
        self.panels
            .iter_mut()
            .map(Panel::statistics)
            .chain(self.snow.as_mut().map(Snow::statistics))
            .collect::<Result<Value, _>>()
            .map(|all| all.to_string())
            .map_err(thrown)
    }

    /// The touches since the start, as a script that `eddylab simulate` replays on some `scene`.
    pub fn script(&self, scene: &str) -> String {
        self.panels
            .first()
            .map(|panel| self.script.text(scene, self.shape, &panel.solver))
            .unwrap_or_default()
    }
}
