//! The Rust side of the web page: the interactive `playground`, and the `benchmark`. The JavaScript
//! in `page/` only passes events in and text out.
//!
//! Positions are fractions of a panel, from its top left corner, as browsers give them.
#![cfg(target_family = "wasm")]

mod benchmark;
mod panel;
mod playground;
mod script;
mod snow;

use std::sync::LazyLock;

use eddylab_simulation::executor::Platform;
use eddylab_solvers::Registry;
use eddylab_solvers::registry::Entry;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

/// The page's one registry, and its executor.
fn platform() -> Platform<'static> {
    static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::standard);
    Platform::cpu(&REGISTRY)
}

/// The registry's methods, guesses, transfers and advection schemes, as JSON.
#[wasm_bindgen]
pub fn catalogue() -> String {
    let (registry, describe) = (
        platform().registry,
        |entry: &Entry| json!({ "name": entry.name, "summary": entry.summary }),
    );
    json!({
        "methods": registry.methods().map(describe).collect::<Value>(),
        "guesses": registry.guesses().map(describe).collect::<Value>(),
        "advections": registry.advections().map(describe).collect::<Value>(),
        "transfers": registry.transfers().map(describe).collect::<Value>(),
    })
    .to_string()
}

/// An error as JavaScript catches it.
fn thrown(cause: impl std::fmt::Display) -> JsError {
    JsError::new(&cause.to_string())
}

fn context(webgl: web_sys::WebGlRenderingContext) -> std::rc::Rc<eddylab_render::glow::Context> {
    eddylab_render::glow::Context::from_webgl1_context(webgl).into()
}
