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
    /// The request is past a limit of the device or of Lanework. Nothing was changed.
    #[error("{0}")]
    Limit(String),
    /// The device has no room for an allocation. The `Gpu` still works.
    #[error("{0}")]
    OutOfMemory(String),
    /// A shader does not compile.
    #[error("{0}")]
    Shader(String),
    /// Work failed on the device. The error sticks to the buffers that the work would have written, and to those
    /// computed from them, until they are overwritten whole.
    #[error("work failed on the device: {0}")]
    Fault(String),
    /// The device is gone, and its buffers with it. Open a new `Gpu`.
    #[error("device lost: {0}")]
    DeviceLost(String),
}
