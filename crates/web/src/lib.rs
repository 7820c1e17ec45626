//! What the demo page and the Dawn benchmarks call from JavaScript. It is empty except on wasm.

#![cfg(target_family = "wasm")]

mod bench;
mod checks;
mod console;
mod device;
mod editor;
mod models;
mod plate;
mod screen;
mod spectrum;

use wasm_bindgen::JsError;

/// An exception whose message has all of `error`'s causes.
fn thrown(error: anyhow::Error) -> JsError {
    JsError::new(&format!("{error:#}"))
}
