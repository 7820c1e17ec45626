//! Buffers that are made once and then only read, such as an algorithm's tables.

use std::hash::Hash;
use std::sync::{Arc, Mutex};

use lru::LruCache;

use crate::cache::Key;
use crate::memory::Detached;
use crate::platform::lock;
use crate::{Gpu, Result, Storage};

const MOST_CONSTANTS: usize = 256;
const MOST_BYTES: u64 = 1 << 30;

/// The constants that were used last.
pub(crate) struct Constants(Mutex<LruCache<Key, Detached>>);

impl Constants {
    pub fn new() -> Self {
        Self(Mutex::new(LruCache::unbounded()))
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }

    pub fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }
}

impl Gpu {
    /// The buffer for `key`, from a cache or from `make`. Its contents are shared, and must not be changed.
    ///
    /// Keys are told apart as for [`program`](Self::program). The cache keeps the last 256 buffers, up to 1 GiB or the
    /// size of the device's largest buffer in all, until [`trim`](Self::trim), or until an allocation fails.
    pub fn constant<K: Hash + 'static>(&self, key: &K, make: impl FnOnce() -> Result<Storage>) -> Result<Arc<Storage>> {
        let key = Key::of(key);
        self.kept_constant(&key).map_or_else(|| self.keep_constant(key, make()?), Ok)
    }

    fn kept_constant(&self, key: &Key) -> Option<Arc<Storage>> {
        lock(&self.0.constants.0).get(key).and_then(|kept| kept.attach(self)).map(Arc::new)
    }

    fn keep_constant(&self, key: Key, storage: Storage) -> Result<Arc<Storage>> {
        self.check_same(storage.gpu(), "constant", "the buffer")?;
        let room = MOST_BYTES.min(self.capabilities().max_buffer_bytes());
        let mut cache = lock(&self.0.constants.0);
        if storage.bytes() <= room {
            cache.put(key, storage.detach());
        }
        while cache.len() > MOST_CONSTANTS || cache.iter().map(|(_, kept)| kept.bytes).sum::<u64>() > room {
            cache.pop_lru();
        }
        Ok(Arc::new(storage))
    }
}
