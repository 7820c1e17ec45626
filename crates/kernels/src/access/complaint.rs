//! The errors that only the device can find. A status word holds the size that some coordinate was not below.

use compute_core::Error;

use crate::expr::code::Code;
use crate::expr::node::Checked;

macro_rules! saying {
    ($($text:tt)*) => {
        |size| Error::Invalid(format!($($text)*, size = size))
    };
}

/// What makes an error of the status word that `code` leaves.
pub(crate) fn of(code: &Code) -> fn(u32) -> Error {
    let first = code.checks().next();
    match first.filter(|&first| code.checks().all(|other| other == first)) {
        Some(Checked::Take) => saying!("take: an index is out of range for an axis of {size} elements"),
        Some(Checked::Scatter) => saying!("scatter: an index is out of range for an axis of {size} elements"),
        Some(Checked::Segment) => {
            saying!("segments: the ids are not in rising order, or one is out of range for {size} segments")
        }
        Some(Checked::Bin) => saying!("bincount: a value is out of range for {size} bins"),
        Some(Checked::Key) => |_| Error::Invalid("sort: a key is out of range for the `key_bits` given".into()),
        None => saying!("an index, id or key is out of range: it must be from 0 to below {size}"),
    }
}
