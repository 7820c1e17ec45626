//! The one error type.

/// The result of any Lanework call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. The message names the operation, the value and the limit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No adapter fits the request, or the chosen one could not be opened.
    #[error("{0}")]
    NoAdapter(String),
    /// The arguments do not fit each other. Nothing was changed.
    #[error("{0}")]
    Invalid(String),
    /// The request is past a limit of the device or of Lanework. Nothing was changed, unless this comes from a read: a
    /// limit that only the device could check sticks to the outputs as a [`Fault`](Self::Fault) does.
    #[error("{0}")]
    Limit(String),
    /// The device has no room for an allocation. The `Gpu` still works.
    #[error("{0}")]
    OutOfMemory(String),
    /// A shader does not compile.
    #[error("{0}")]
    Shader(String),
    /// Work failed on the device. The error sticks to the buffers that the work would have written, and to those
    /// computed from them, until they are overwritten whole by a write, a fill, a copy or a plan.
    #[error("work failed on the device: {0}")]
    Fault(String),
    /// The device is gone, and its buffers with it. Open a new `Gpu`.
    #[error("device lost: {0}")]
    DeviceLost(String),
    /// An error of the user's own, from [`Error::other`].
    #[error("{0}")]
    Other(String),
}

impl Error {
    /// Wraps any error, for a closure that Lanework calls and that has to stop it.
    pub fn other(error: impl std::fmt::Display) -> Self {
        Self::Other(error.to_string())
    }

    /// The same mistake, said of `operation`.
    pub(crate) fn within(mut self, operation: &str) -> Self {
        if let Self::Invalid(text) | Self::Limit(text) | Self::Shader(text) = &mut self {
            *text = format!("{operation}: {text}");
        }
        self
    }
}
