//! Bind groups that are kept from batch to batch. A loop meets the same few again and again, and making and freeing
//! one is a good part of a short batch's time.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::cache::KeyWord;
use crate::pipeline::Pipeline;
use crate::platform::lock;

/// Each call that checks its indices has a status word of its own until its batch ends, and all pending batches may be
/// full of those.
const CAPACITY: usize = 4096;

/// The addresses of a pipeline and of the blocks that are bound to it, with their offsets and sizes.
pub(super) type GroupKey = SmallVec<[KeyWord; 12]>;

/// No address in a key can be reused: an entry holds its pipeline, and freeing any block clears them all.
#[derive(Default)]
pub(crate) struct Groups(Mutex<FxHashMap<GroupKey, (wgpu::BindGroup, Arc<Pipeline>)>>);

impl Groups {
    pub(super) fn get_or_make(
        &self,
        key: GroupKey,
        pipeline: &Arc<Pipeline>,
        make: impl FnOnce() -> wgpu::BindGroup,
    ) -> wgpu::BindGroup {
        if let Some((group, _)) = lock(&self.0).get(&key) {
            return group.clone();
        }
        if lock(&self.0).len() >= CAPACITY {
            self.clear();
        }
        let group = make();
        lock(&self.0).insert(key, (group.clone(), pipeline.clone()));
        group
    }

    /// Lets go of the buffers that the groups keep alive.
    pub fn clear(&self) {
        // Dropped once the lock is released.
        let _groups = std::mem::take(&mut *lock(&self.0));
    }
}
