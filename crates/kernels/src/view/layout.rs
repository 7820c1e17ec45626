//! Where each element of a view lies in its buffer.

use compute_core::{Error, Result};
use smallvec::{SmallVec, smallvec};

use super::select::{Picked, Select};

pub(crate) type Shape = SmallVec<[usize; 4]>;

const MAX_RANK: usize = 32;

/// Broadcasts and windows take no memory, so only this bounds the time that a reduction over one takes.
const MAX_LEN: u128 = 1 << 40;

/// The elements in `shape`, or an error from `operation` if no view may have it.
pub(crate) fn checked_len(operation: &str, shape: &[usize]) -> Result<u64> {
    if shape.len() > MAX_RANK {
        return Err(Error::Limit(format!("{operation}: {} axes, past the limit of {MAX_RANK}", shape.len())));
    }
    let span = shape.iter().fold(1u128, |len, &size| len.saturating_mul(size.max(1) as u128));
    if span > MAX_LEN || shape.iter().any(|&size| size as u64 > u32::MAX.into()) {
        return Err(Error::Limit(format!(
            "{operation}: the shape {shape:?} is past the limit of {MAX_LEN} elements, and {} along an axis",
            u32::MAX
        )));
    }
    Ok(len(shape))
}

/// The elements in a shape that has been checked. Inlined, its loop would be vectorised at each of its many callers.
#[inline(never)]
pub(crate) fn len(shape: &[usize]) -> u64 {
    shape.iter().map(|&size| size as u64).product()
}

/// The size of `axis`, or an error from `operation`.
pub(crate) fn axis_size(operation: &str, shape: &[usize], axis: usize) -> Result<usize> {
    let out_of_range = || Error::Invalid(format!("{operation}: axis {axis} is out of range for the shape {shape:?}"));
    shape.get(axis).copied().ok_or_else(out_of_range)
}

/// An error from `operation`, unless `axes` are different axes of `shape`.
pub(crate) fn check_axes(operation: &str, shape: &[usize], axes: &[usize]) -> Result<()> {
    for (i, axis) in axes.iter().enumerate() {
        axis_size(operation, shape, *axis)?;
        if axes[..i].contains(axis) {
            return Err(Error::Invalid(format!("{operation}: axis {axis} is named twice in {axes:?}")));
        }
    }
    Ok(())
}

/// Widens `shape` so that `other` broadcasts to it too, by NumPy's rule.
pub(crate) fn broadcast(operation: &str, shape: &mut Shape, other: &[usize]) -> Result<()> {
    if shape[..] == *other {
        return Ok(());
    }
    if let Some((a, b)) = shape.iter().rev().zip(other.iter().rev()).find(|&(&a, &b)| a != b && a != 1 && b != 1) {
        return Err(Error::Invalid(format!(
            "{operation}: cannot broadcast the shapes {shape:?} and {other:?} together: the sizes {a} and {b} differ"
        )));
    }
    shape.insert_from_slice(0, &other[..other.len().saturating_sub(shape.len())]);
    for (size, &other) in shape.iter_mut().rev().zip(other.iter().rev()).filter(|(size, _)| **size == 1) {
        *size = other;
    }
    Ok(())
}

/// The element at a position is number `offset + position · strides` of its buffer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub shape: Shape,
    pub strides: SmallVec<[i64; 4]>,
    pub offset: i64,
}

impl Layout {
    /// Row-major, from the buffer's start.
    pub fn dense(shape: &[usize]) -> Self {
        let (mut strides, mut stride): (SmallVec<_>, _) = (smallvec![0; shape.len()], 1);
        for (slot, &size) in strides.iter_mut().zip(shape).rev() {
            *slot = stride;
            stride *= size.max(1) as i64;
        }
        Self { shape: Shape::from_slice(shape), strides, offset: 0 }
    }

    /// The layout whose element numbers are the coordinates along `axis`.
    #[inline(never)]
    pub fn coordinate(shape: &[usize], axis: usize) -> Self {
        Self::of(shape.iter().enumerate().map(|(i, &size)| (size, (i == axis).into())), 0)
    }

    /// From each axis's size and stride.
    pub fn of(axes: impl IntoIterator<Item = (usize, i64)>, offset: i64) -> Self {
        let mut layout = Self { offset, ..Self::default() };
        axes.into_iter().for_each(|(size, stride)| layout.push(size, stride));
        layout
    }

    /// Kept out of line, as [`of`](Self::of) has dozens of instances.
    #[inline(never)]
    fn push(&mut self, size: usize, stride: i64) {
        self.shape.push(size);
        self.strides.push(stride);
    }

    pub fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, i64)> + Clone {
        self.shape.iter().copied().zip(self.strides.iter().copied())
    }

    pub fn len(&self) -> u64 {
        len(&self.shape)
    }

    /// The numbers from its first element to its last, if it has any, and no negative stride.
    pub fn span(&self) -> std::ops::Range<u32> {
        let last = self.axes().fold(self.offset, |last, (size, stride)| last + (size as i64 - 1) * stride);
        self.offset as u32..last as u32 + 1
    }

    /// Whether the elements follow each other in row-major order.
    pub fn is_contiguous(&self) -> bool {
        let follows = |next: i64, (size, stride)| (size == 1 || stride == next).then_some(next * size as i64);
        self.len() == 0 || self.axes().rev().try_fold(1, follows).is_some()
    }

    /// Whether two positions may share an element, as in a broadcast.
    pub fn may_overlap(&self) -> bool {
        let steps = || self.axes().map(|(size, stride)| (stride.abs(), size as i64 - 1)).enumerate();
        steps().any(|(axis, (stride, moves))| {
            let shorter = steps().filter(|&(other, (step, _))| other != axis && step <= stride);
            moves > 0 && shorter.map(|(_, (step, moves))| step * moves.max(0)).sum::<i64>() >= stride
        })
    }

    /// Repeated to fill `shape`, to which it must broadcast.
    pub fn stretched(&self, shape: &[usize]) -> Self {
        let mut strides: SmallVec<_> = smallvec![0; shape.len()];
        for ((slot, &wanted), (size, stride)) in strides.iter_mut().zip(shape).rev().zip(self.axes().rev()) {
            *slot = if size == wanted { stride } else { 0 };
        }
        Self { shape: Shape::from_slice(shape), strides, offset: self.offset }
    }

    pub fn broadcast_to(&self, operation: &str, shape: &[usize]) -> Result<Self> {
        let fits = |(&size, &wanted): (&usize, &usize)| size == wanted || size == 1;
        if self.shape.len() > shape.len() || !self.shape.iter().rev().zip(shape.iter().rev()).all(fits) {
            return Err(Error::Invalid(format!("{operation}: cannot broadcast {:?} to {shape:?}", self.shape)));
        }
        Ok(self.stretched(shape))
    }

    pub fn slice(&self, operation: &str, selection: &[Select]) -> Result<Self> {
        if selection.len() > self.shape.len() {
            return Err(Error::Invalid(format!(
                "{operation}: {} axes selected, but the shape {:?} has {}",
                selection.len(),
                self.shape,
                self.shape.len()
            )));
        }
        let (mut axes, mut offset) = (SmallVec::<[_; 4]>::new(), self.offset);
        for (axis, (size, stride)) in self.axes().enumerate() {
            let refuse =
                |why| Error::Invalid(format!("{operation}: {why} for axis {axis} of the shape {:?}", self.shape));
            let Picked { first, run } = selection.get(axis).unwrap_or(&(..).into()).pick(size).map_err(refuse)?;
            offset += first * stride;
            axes.extend(run.map(|(len, step)| (len, stride * step)));
        }
        Ok(Self::of(axes, offset))
    }

    pub fn permute(&self, operation: &str, axes: &[usize]) -> Result<Self> {
        check_axes(operation, &self.shape, axes)?;
        if axes.len() != self.shape.len() {
            return Err(Error::Invalid(format!("{operation}: {axes:?} must name every axis of {:?}", self.shape)));
        }
        Ok(Self::of(axes.iter().map(|&axis| (self.shape[axis], self.strides[axis])), self.offset))
    }

    /// With `axes`, each a size and a stride, in place of those in `range`.
    pub fn splice(&self, range: std::ops::Range<usize>, axes: impl IntoIterator<Item = (usize, i64)>) -> Self {
        Self::of(self.axes().take(range.start).chain(axes).chain(self.axes().skip(range.end)), self.offset)
    }

    pub fn windows(&self, axis: usize, len: usize, step: usize) -> Result<Self> {
        let size = axis_size("windows", &self.shape, axis)?;
        if step == 0 || len > size {
            return Err(Error::Invalid(format!(
                "windows: a length of {len} and a step of {step} do not fit axis {axis} of the shape {:?}",
                self.shape
            )));
        }
        let (stride, rank) = (self.strides[axis], self.shape.len());
        let starts = ((size - len) / step + 1, stride * step.min(size) as i64);
        Ok(self.splice(axis..axis + 1, [starts]).splice(rank..rank, [(len, stride)]))
    }

    /// The same elements in row-major order under `shape`, which has as many, if strides can say that.
    pub fn reshape(&self, shape: &[usize]) -> Option<Self> {
        let mut reshaped = Self { offset: self.offset, ..Self::dense(shape) };
        if self.len() == 0 {
            return Some(reshaped);
        }
        // From the innermost axis out, `left` elements that are `stride` apart are not yet shared out.
        let (mut old, mut left, mut stride) = (self.axes().rev().filter(|&(size, _)| size != 1), 1, 1);
        for (slot, &size) in reshaped.strides.iter_mut().zip(shape).rev() {
            while left % size as i64 != 0 {
                let (more, next) = old.next()?;
                if left == 1 {
                    stride = next;
                } else if next != stride * left {
                    return None;
                }
                left *= more as i64;
            }
            *slot = stride;
            (left, stride) = (left / size as i64, stride * size as i64);
        }
        Some(reshaped)
    }
}
