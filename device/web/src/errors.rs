//! Errors and JSON, at the boundary with JavaScript.

use wasm_bindgen::JsError;

/// An error as JavaScript catches it.
pub fn thrown(cause: impl std::fmt::Display) -> JsError {
    JsError::new(&cause.to_string())
}

pub fn parsed<V: serde::de::DeserializeOwned>(json: &str) -> Result<V, JsError> {
    serde_json::from_str(json).map_err(thrown)
}
