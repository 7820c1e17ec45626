//! A bounded cache whose keys are of any type.

use std::any::TypeId;
use std::hash::{Hash, Hasher};
use std::num::NonZeroUsize;
use std::sync::Mutex;

use lru::LruCache;
use smallvec::SmallVec;

use crate::Result;
use crate::platform::lock;

/// A part of a key. Slices of a bare `u64` are compared by `memcmp`, which in wasm goes a byte at a time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct KeyWord(pub u64);

/// A value's type and all that it feeds to a hasher. Nothing is hashed away, so two keys never collide.
///
/// Each number takes a word of its own: copying a few bytes is a call, and a slow one in a browser.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Key(SmallVec<[KeyWord; 96]>);

impl Key {
    pub fn of<K: Hash + 'static>(value: &K) -> Self {
        let mut key = Self::default();
        (TypeId::of::<K>(), value).hash(&mut key);
        key
    }

    pub fn and(mut self, value: &impl Hash) -> Self {
        value.hash(&mut self);
        self
    }
}

/// The signed ones come to these.
macro_rules! words {
    ($($write:ident $type:ty),*) => {$(
        fn $write(&mut self, number: $type) {
            self.write_u64(number as u64);
        }
    )*};
}

impl Hasher for Key {
    words!(write_u8 u8, write_u16 u16, write_u32 u32, write_usize usize);

    /// Out of line, as every field of every key comes here.
    #[inline(never)]
    fn write_u64(&mut self, word: u64) {
        self.0.push(KeyWord(word));
    }

    fn write(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        self.write_usize(bytes.len());
        words.iter().for_each(|&word| self.write_u64(u64::from_le_bytes(word)));
        if !rest.is_empty() {
            self.write_u64(rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
        }
    }

    fn finish(&self) -> u64 {
        self.0.len() as u64
    }
}

/// Keeps the values that were used last.
pub(crate) struct Cache<V>(Mutex<LruCache<Box<[KeyWord]>, V>>);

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
