//! What a slice takes of one axis.

use std::fmt;
use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

/// An index or a range along one axis. [`s!`](crate::s) makes a list of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Select {
    start: Option<i128>,
    end: End,
    step: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum End {
    /// It is one index, and its axis goes.
    Single,
    Before(i128),
    Through(i128),
    Open,
}

/// The indices that a [`Select`] stands for.
pub(super) struct Picked {
    pub first: i64,
    /// How many, and their step, if the axis stays.
    pub run: Option<(usize, i64)>,
}

/// Selects along each axis in turn, for [`slice`](crate::Array::slice) and [`assign`](crate::Array::assign).
///
/// An item is an index, which removes its axis, or a range, with an optional step after `;`. Negative numbers count from
/// the end. A negative step walks the range from its last element. Axes that are left out are taken whole.
///
/// ```
/// # use kernels::{Array, s};
/// # let gpu = compute_core::Gpu::open().wait()?;
/// let a = Array::arange(&gpu, 0, 12, 1)?.reshape([3, 4])?;
/// assert_eq!(a.slice(s![-1, 1..;2])?.read().wait()?, [9, 11]);
/// assert_eq!(a.slice(s![..-1;-1, 0])?.read().wait()?, [4, 0]);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[macro_export]
macro_rules! s {
    ($($item:expr $(; $step:expr)?),* $(,)?) => {{
        #[allow(clippy::reversed_empty_ranges)]
        let selection: [$crate::Select; _] = [$($crate::Select::from($item)$(.step($step))?),*];
        selection
    }};
}

impl Select {
    /// Takes every `step`th element of the range, backwards from its last if `step` is negative.
    #[must_use]
    pub fn step(self, step: impl TryInto<i64>) -> Self {
        Self { step: step.try_into().unwrap_or(i64::MAX), ..self }
    }

    pub(crate) fn is_forward(&self) -> bool {
        self.step > 0
    }

    pub(super) fn pick(&self, size: usize) -> Result<Picked, String> {
        let size = size as i128;
        let from_start = |index: i128| if index < 0 { index + size } else { index };
        let start = self.start.map_or(0, from_start);
        let end = match self.end {
            End::Single => start + 1,
            End::Before(end) => from_start(end),
            End::Through(last) => from_start(last) + 1,
            End::Open => size,
        };
        if start < 0 || start > end || end > size {
            return Err(format!("{self} is out of range"));
        }
        if self.step == 0 {
            return Err(format!("{self} has a step of 0"));
        }
        let len = ((end - start) as u64).div_ceil(self.step.unsigned_abs()) as usize;
        Ok(Picked {
            first: if len == 0 { 0 } else { (if self.step < 0 { end - 1 } else { start }) as i64 },
            run: (self.end != End::Single).then_some((len, if len > 1 { self.step } else { 1 })),
        })
    }
}

impl fmt::Display for Select {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.start.iter().try_for_each(|start| write!(f, "{start}"))?;
        match self.end {
            End::Single => Ok(()),
            End::Before(end) => write!(f, "..{end}"),
            End::Through(last) => write!(f, "..={last}"),
            End::Open => f.write_str(".."),
        }
    }
}

macro_rules! selects {
    ($($type:ty: |$x:pat_param| $start:expr, $end:expr;)*) => {$(
        impl From<$type> for Select {
            fn from($x: $type) -> Self {
                Self { start: $start, end: $end, step: 1 }
            }
        }
    )*};
}

macro_rules! indices {
    ($($index:ty),*) => {$(selects! {
        $index: |index| Some(index as i128), End::Single;
        Range<$index>: |range| Some(range.start as i128), End::Before(range.end as i128);
        RangeInclusive<$index>: |range| Some(*range.start() as i128), End::Through(*range.end() as i128);
        RangeFrom<$index>: |range| Some(range.start as i128), End::Open;
        RangeTo<$index>: |range| None, End::Before(range.end as i128);
        RangeToInclusive<$index>: |range| None, End::Through(range.end as i128);
    })*};
}

selects!(RangeFull: |_| None, End::Open;);
indices!(i32, u32, i64, isize, usize);
