//! The modules for the CPU.

#[cfg(feature = "lab")]
mod benchmark;
#[cfg(not(feature = "lab"))]
mod display;

use std::sync::LazyLock;

#[cfg(not(feature = "lab"))]
pub use display::Display;
use eddylab_simulation::cpu::open_on_host;
use eddylab_simulation::executor::{Adapter, Executor, Opened, Platform, Setup, State};
use eddylab_solvers::poisson::Backend;
use eddylab_solvers::registry::Entry;
use eddylab_solvers::{Error, Registry};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

/// The CPU without f64, which would make the page much larger.
struct InF32;

impl Executor for InF32 {
    fn adapter(&self) -> Option<Adapter> {
        None
    }

    fn open_f32(&self, start: State<f32>, setup: Setup) -> Opened<f32> {
        open_on_host(std::sync::Arc::new(Self), start, setup)
    }

    fn backend_f32(&self, setup: Setup) -> Result<Backend<f32>, Error> {
        setup.registry.backend(setup.backend, setup.cpu)
    }
}

static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::in_f32);

pub fn platform() -> Result<Platform<'static>, Error> {
    Ok(Platform { executor: &InF32, registry: &REGISTRY, gpus: None, is_half: false })
}

/// The registry's methods, guesses, transfers and advection schemes, as JSON.
#[wasm_bindgen]
pub fn catalogue() -> String {
    let describe = |entry: &Entry| json!({ "name": entry.name, "summary": entry.summary });
    json!({
        "methods": REGISTRY.methods().map(describe).collect::<Value>(),
        "guesses": REGISTRY.guesses().map(describe).collect::<Value>(),
        "advections": REGISTRY.advections().map(describe).collect::<Value>(),
        "transfers": REGISTRY.transfers().map(describe).collect::<Value>(),
    })
    .to_string()
}

fn context(webgl: web_sys::WebGlRenderingContext) -> std::rc::Rc<eddylab_render::glow::Context> {
    eddylab_render::glow::Context::from_webgl1_context(webgl).into()
}
