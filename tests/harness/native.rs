//! What the harness needs of a native program.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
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

/// Tests share the process and run side by side, so it cannot be told here; `tests/native.rs` has a soak that can.
pub fn host_bytes() -> Option<usize> {
    None
}

pub(super) fn begin() {}

/// An error is logged by the call that caused it.
pub(super) async fn await_errors() {}

/// A command that runs the test of this full `name` in a process of its own.
pub fn in_child(name: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", name, "--nocapture"]);
    command
}

/// An empty folder with spaces in its path, which goes when this does.
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn new(name: &str) -> Self {
        let path = std::env::temp_dir().join(format!("lanework {name} {}", std::process::id()));
        fs::create_dir_all(&path).unwrap();
        Self(path)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        drop(fs::remove_dir_all(&self.0));
    }
}
