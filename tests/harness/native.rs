//! What the harness needs of a native program.

use std::time::Duration;

use super::Outcome;

pub fn run(test: impl Future<Output = Outcome>) {
    pollster::block_on(super::check(test));
}

/// What `cargo xtask test` says about this pass.
pub fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

pub async fn sleep(time: Duration) {
    std::thread::sleep(time);
}

/// Tests share the process and run side by side, so it cannot be told here; `native.rs` has a soak that can.
pub fn host_bytes() -> Option<usize> {
    None
}

pub(super) fn begin() {}

/// An error is logged by the call that caused it.
pub(super) async fn await_errors() {}
