//! A step's shader, and how the pipeline cache knows it.

use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

#[cfg(doc)]
use super::{Step, Work};
use crate::Result;
use crate::cache::Key;

/// The choices that make one variant of a shader.
///
/// The pipeline cache knows a variant by its type and by the bytes that it feeds to a hasher, so derive `Hash`.
pub trait Source: Hash + Send + Sync + 'static {
    /// The name in errors and in graphics debuggers.
    const LABEL: &str;

    /// The WGSL, with one entry point. In group 0, binding 0 is a uniform that holds a [`Step`]'s `params`; its
    /// `reads` and then its `writes` follow.
    fn wgsl(&self) -> Result<String>;

    /// How many real operations each one in its steps' [`Work`] stands for, where special units make them cheap. A
    /// profile shows the real ones.
    fn speed_up(&self) -> u64 {
        1
    }
}

/// A [`Source`] of any type. Its WGSL is made only when it is asked for, or has to be compiled.
#[derive(Clone)]
pub struct Shader {
    pub(super) label: &'static str,
    pub(super) speed_up: u64,
    pub(super) key: Arc<Key>,
    wgsl: Arc<dyn Fn() -> Result<String> + Send + Sync>,
}

impl Shader {
    /// Wraps `source`.
    pub fn new<S: Source>(source: S) -> Self {
        Self {
            label: S::LABEL,
            speed_up: source.speed_up(),
            key: Arc::new(Key::of(&source)),
            wgsl: Arc::new(move || source.wgsl()),
        }
    }

    /// The shader's text.
    pub fn wgsl(&self) -> Result<String> {
        (self.wgsl)()
    }
}

/// Two are equal if their sources are one variant.
impl PartialEq for Shader {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl fmt::Debug for Shader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Shader").field(&self.label).finish()
    }
}
