//! The module for a GPU.

use std::cell::Cell;
use std::io::{Cursor, Write};
use std::sync::LazyLock;

use eddylab_gpu::{Canvas, Export, Gpu, Language, Systems};
use eddylab_simulation::executor::{Gpus, Platform};
use eddylab_simulation::play::{Player, View};
use eddylab_simulation::scene::Scene;
use eddylab_solvers::grid::Shape;
use eddylab_solvers::{Error, Registry};
use wasm_bindgen::prelude::*;

use crate::errors::thrown;

thread_local! {
    static OPEN: Cell<Option<&'static Gpu>> = const { Cell::new(None) };
}

/// The device, unless it has failed.
fn gpu() -> Result<&'static Gpu, Error> {
    let own = OPEN.get().ok_or(Error::Failed { reason: "no GPU is open".to_owned() })?;
    own.open(0).map(|_| own)
}

pub fn platform() -> Result<Platform<'static>, Error> {
    static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::for_gpu);
    gpu().map(|own| Platform {
        executor: own,
        registry: &REGISTRY,
        gpus: Some(own),
        is_half: false,
    })
}

/// Opens the browser's adapter, unless it is open and well.
#[wasm_bindgen]
pub async fn open(name: String, is_software: bool) -> Result<(), JsError> {
    if gpu().is_err() {
        let own = Gpu::in_browser(name, is_software).await.map_err(thrown)?;
        OPEN.set(Some(Box::leak(Box::new(own))));
    }
    Ok(())
}

/// Why the device cannot be used, if it cannot.
#[wasm_bindgen]
pub fn failure() -> Option<String> {
    gpu().err().map(|cause| cause.to_string())
}

/// What `eddylab export` writes for a square grid, as a ZIP file.
#[wasm_bindgen]
pub async fn shaders(
    solver: String,
    iterations: usize,
    is_half: bool,
    scene: String,
    side: usize,
    language: String,
) -> Result<Vec<u8>, JsError> {
    let known = Language::ALL.into_iter().find(|own| own.0 == language);
    let language = known.ok_or_else(|| thrown("there is no such language"))?.1;
    let platform = platform()?.in_half(is_half);
    let scene =
        Scene::new(platform.registry, &scene, Shape::new(&[side; 2])?, 0, &Default::default())?;
    let files = Export { solver: &solver, iterations, language }
        .files(platform, Systems::Scene(scene.into()))
        .await?;
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(name, zip::write::SimpleFileOptions::default())?;
        archive.write_all(&bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}

/// A WebGPU canvas. A device that was opened anew needs a new display.
#[wasm_bindgen]
pub struct Display(Canvas);

#[wasm_bindgen]
impl Display {
    #[wasm_bindgen(constructor)]
    pub fn new(canvas: web_sys::HtmlCanvasElement) -> Result<Self, JsError> {
        Ok(Self(Canvas::new(gpu()?, canvas)?))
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
        let engines = Vec::from_iter(players.into_iter().filter_map(|player| match player {
            Player::Flow(engine) => Some(engine),
            Player::Snow(_) => None,
        }));
        let side = engines.first().map_or(1, |own| own.shape().longest() as u32);
        let sessions = engines.into_iter().map(|own| own.session()).collect();
        Ok(self.0.draw(sessions, (side, usize::from(width <= height)), view)?)
    }
}
