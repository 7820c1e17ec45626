//! A bounded cache whose keys are of any type.

use std::any::TypeId;
use std::hash::{Hash, Hasher};
use std::num::NonZeroUsize;
use std::sync::Mutex;

use lru::LruCache;
use smallvec::SmallVec;

use crate::Result;
use crate::platform::lock;

/// A value's type and every byte that it feeds to a hasher. Nothing is hashed away, so two keys never collide.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Key(SmallVec<[u8; 256]>);

impl Key {
    pub fn of<K: Hash + 'static>(value: &K) -> Self {
        Self::default().and(&TypeId::of::<K>()).and(value)
    }

    pub fn and(mut self, value: &impl Hash) -> Self {
        value.hash(&mut self);
        self
    }
}

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.len() as u64
    }
}

/// Keeps the values that were used last.
pub(crate) struct Cache<V>(Mutex<LruCache<Box<[u8]>, V>>);

impl<V: Clone> Cache<V> {
    pub fn new(capacity: NonZeroUsize) -> Self {
        Self(Mutex::new(LruCache::new(capacity)))
    }

    /// `make` runs outside the lock, so a slow compile holds up no other thread.
    pub fn get_or_make(&self, key: &Key, make: impl FnOnce() -> Result<V>) -> Result<V> {
        self.get(key).map_or_else(|| make().inspect(|value| self.put(key, value)), Ok)
    }

    fn get(&self, key: &Key) -> Option<V> {
        lock(&self.0).get(&key.0[..]).cloned()
    }

    fn put(&self, key: &Key, value: &V) {
        let _evicted = lock(&self.0).push(key.0[..].into(), value.clone());
    }

    pub fn values(&self) -> Vec<V> {
        lock(&self.0).iter().map(|(_, value)| value.clone()).collect()
    }

    pub fn len(&self) -> usize {
        lock(&self.0).len()
    }
}
