//! The browser's driver. The browser runs wgpu's callbacks, so all that is left is to submit when the caller yields.

use std::sync::Arc;

use super::Queue;
use crate::Result;

pub(crate) struct Driver(Arc<Queue>);

impl Driver {
    pub fn start(queue: &Arc<Queue>) -> Result<Self> {
        Ok(Self(queue.clone()))
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.0.flush();
    }
}

/// A browser fails the pending mappings of a lost device, and every batch has one, so no callback is needed.
pub(super) fn report_loss(_: &Arc<Queue>) {}

impl Queue {
    pub(super) fn kick(self: &Arc<Self>) {
        let queue = self.clone();
        wasm_bindgen_futures::spawn_local(async move { queue.submit_due() });
    }

    pub fn kick_if_due(self: &Arc<Self>) {
        if self.timeline.state().is_due() {
            self.kick();
        }
    }
}
