//! Notices the same data being uploaded again and again.
//!
//! Hashing all of an upload takes longer than the upload. So data is known by a sample of it, and is hashed whole only
//! when that comes back: the second, third and fourth time, and then at each doubling.

use std::hash::Hasher;
use std::num::NonZeroUsize;

use lru::LruCache;
use rustc_hash::FxHasher;

use super::tally::Path;

/// Less than this costs no more than a launch.
const LEAST_BYTES: usize = 4 << 10;
const REMEMBERED: NonZeroUsize = NonZeroUsize::new(4096).unwrap();
const SAMPLES: usize = 64;
const SAMPLE_BYTES: usize = 32;

/// The upload from which on data counts as repeated.
const AGAIN_AND_AGAIN: u64 = 4;

#[derive(Default)]
struct Seen {
    times: u64,
    whole: Option<u64>,
    /// Whether it has changed between its samples.
    varies: bool,
}

/// The data that took most bytes to upload again.
#[derive(Clone, Default)]
pub(super) struct Worst {
    pub bytes: u64,
    pub times: u64,
    pub path: Path,
}

pub(super) struct Repeats {
    /// By its length and its sample's hash.
    seen: LruCache<(usize, u64), Seen>,
    /// The bytes of all uploads but the first, of data that was repeated.
    pub wasted: u64,
    pub worst: Option<Worst>,
}

impl Default for Repeats {
    fn default() -> Self {
        Self { seen: LruCache::sparse(REMEMBERED), wasted: 0, worst: None }
    }
}

fn hash<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u64 {
    let mut hasher = FxHasher::default();
    parts.into_iter().for_each(|part| hasher.write(part));
    hasher.finish()
}

impl Repeats {
    pub fn see(&mut self, data: &[u8], path: &Path) {
        if data.len() < LEAST_BYTES {
            return;
        }
        let sample = hash(data.chunks_exact(data.len() / SAMPLES).map(|part| &part[..SAMPLE_BYTES]));
        let seen = self.seen.get_or_insert_mut((data.len(), sample), Seen::default);
        seen.times += 1;
        if !seen.varies && seen.times > 1 && (seen.times <= AGAIN_AND_AGAIN || seen.times.is_power_of_two()) {
            let whole = hash([data]);
            seen.varies = *seen.whole.get_or_insert(whole) != whole;
        }
        if seen.varies || seen.times < AGAIN_AND_AGAIN {
            return;
        }
        let (bytes, times) = (data.len() as u64, seen.times);
        self.wasted += bytes * if times == AGAIN_AND_AGAIN { times - 1 } else { 1 };
        if self.worst.as_ref().is_none_or(|worst| worst.bytes * worst.times < bytes * times) {
            self.worst = Some(Worst { bytes, times, path: path.clone() });
        }
    }
}
