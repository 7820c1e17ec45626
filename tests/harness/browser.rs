//! What the harness needs of a browser, on its main thread or in a worker.

use std::time::Duration;

use wasm_bindgen::prelude::*;

#[wasm_bindgen(module = "/tests/harness/browser.js")]
extern "C" {
    /// What `cargo xtask test` says about this pass.
    pub fn setting(name: &str) -> Option<String>;

    #[wasm_bindgen(js_name = isWorker)]
    pub fn is_worker() -> bool;

    pub(super) fn begin();

    async fn timeout(milliseconds: f64);

    #[wasm_bindgen(js_name = awaitDevices)]
    async fn await_devices();

    #[wasm_bindgen(js_name = takeExceptions)]
    fn take_exceptions() -> Vec<String>;
}

pub async fn sleep(time: Duration) {
    timeout(time.as_secs_f64() * 1000.0).await;
}

/// The size of linear memory.
pub fn host_bytes() -> Option<usize> {
    Some(core::arch::wasm32::memory_size(0) << 16)
}

/// Resolves when the errors of all calls so far are in the log.
pub(super) async fn await_errors() {
    await_devices().await;
    take_exceptions().iter().for_each(|exception| log::error!("{exception}"));
}
