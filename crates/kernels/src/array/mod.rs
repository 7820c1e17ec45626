//! Arrays on the device.

mod create;
mod join;
#[cfg(feature = "ndarray")]
mod ndarray;

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use compute_core::{Buffer, Error, Gpu, IntoSlice, IntoSliceMut, Pending, Result, Slice, SliceMut, Storage};

use crate::element::from_stored;
use crate::expr::node::{self, Input, Node};
use crate::map::evaluate_one;
use crate::view::{self, View};
use crate::{Element, Expr};

/// An n-dimensional array in device memory: a shape and strides over a buffer.
///
/// It is a value. Clones and views share the memory and copy nothing, and a write to one never shows in another. It is
/// also the simplest [`Expr`], and has all of its methods.
///
/// ```
/// use compute_core::Gpu;
/// use kernels::Array;
///
/// let gpu = Gpu::open().wait()?;
/// let a = Array::from_slice(&gpu, [2, 2], &[1, 2, 3, 4])?;
/// let b = (&a * a.transpose()? + 1).eval()?;
/// assert_eq!(b.shape(), [2, 2]);
/// assert_eq!(b.read().wait()?, [2, 7, 7, 17]);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Array<T> {
    /// Always a single view.
    expr: Expr<T>,
    /// A view's elements in row-major order, once they have been lent as a buffer.
    copy: OnceLock<Arc<Storage>>,
}

/// The number of elements in `shape`, or an error from `operation` if `gpu` cannot hold them in one array.
pub(crate) fn checked_len<T: Element>(gpu: &Gpu, operation: &str, shape: &[usize]) -> Result<usize> {
    Ok(T::TYPE.bytes(gpu.capabilities(), operation, shape)? as usize / size_of::<T>())
}

/// An error from `operation`, unless its argument `what`, of `len` elements, fills `shape` exactly.
pub(crate) fn check_len<T: Element>(gpu: &Gpu, operation: &str, what: &str, len: usize, shape: &[usize]) -> Result<()> {
    match checked_len::<T>(gpu, operation, shape)? {
        needed if needed == len => Ok(()),
        needed => Err(Error::Invalid(format!(
            "{operation}: {what} has {len} elements, but the shape {shape:?} needs {needed}"
        ))),
    }
}

impl<T: Element> Array<T> {
    pub(crate) fn new(view: View) -> Self {
        Self { expr: Expr::new(node::input(Input::View(view))), copy: OnceLock::new() }
    }

    pub(crate) fn view(&self) -> &View {
        let Node::Input(Input::View(view)) = &*self.expr.node else { unreachable!("an array is a view") };
        view
    }

    /// Whether nothing else refers to its memory, but for `known` handles.
    pub(crate) fn is_sole_owner(&self, known: usize) -> bool {
        Arc::strong_count(&self.expr.node) == 1 && Arc::strong_count(&self.view().storage) == 1 + known
    }

    /// Its memory, of which it must be the [sole owner](Self::is_sole_owner).
    pub(crate) fn storage_mut(&mut self) -> &mut Storage {
        self.copy.take();
        let Some(Node::Input(Input::View(view))) = Arc::get_mut(&mut self.expr.node) else {
            unreachable!("it has one owner")
        };
        Arc::get_mut(&mut view.storage).expect("it has one owner")
    }

    /// The size along each axis. An array of rank 0 has none, and holds one element.
    pub fn shape(&self) -> &[usize] {
        &self.view().layout.shape
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.view().layout.len().try_into().unwrap_or(usize::MAX)
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device that holds it.
    pub fn gpu(&self) -> &Gpu {
        self.view().storage.gpu()
    }

    /// The same elements in row-major order in a buffer of their own. They are copied only if they are not so already.
    pub fn contiguous(&self) -> Result<Self> {
        if self.view().is_dense() { Ok(self.clone()) } else { evaluate_one("contiguous", &self.node).map(Self::new) }
    }

    /// The same elements in row-major order, under `shape`. They are copied only if strides cannot say that.
    pub fn reshape(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
        let (shape, view) = (shape.as_ref(), self.view());
        if view::checked_len("reshape", shape)? != view.layout.len() {
            return Err(Error::Invalid(format!(
                "reshape: {:?} and {shape:?} have different numbers of elements",
                self.shape()
            )));
        }
        match view.layout.reshape(shape) {
            Some(layout) => Ok(Self::new(View { storage: view.storage.clone(), ty: view.ty, layout })),
            None => self.copied("reshaping a view", Self::contiguous)?.reshape(shape),
        }
    }

    /// The elements in row-major order, as an input for calls that take buffers. A view is copied the first time.
    pub fn buffer(&self) -> Result<&Buffer<T::Stored>> {
        if self.view().is_dense() {
            return Ok(self.view().storage.as_buffer());
        }
        let copy = self.copy.get().cloned().map_or_else(
            || Ok(self.copied("a view as a buffer", Self::contiguous)?.view().storage.clone()),
            Ok::<_, Error>,
        )?;
        Ok(self.copy.get_or_init(|| copy).as_buffer())
    }

    /// The elements in row-major order. They are copied only if this is a view, or something else refers to them.
    pub fn into_buffer(mut self) -> Result<Buffer<T::Stored>> {
        self.make_own()?;
        let storage = self.view().storage.clone();
        drop(self);
        Ok(Arc::into_inner(storage).expect("it has one owner").into_buffer())
    }

    /// Copies it, unless it is all of a buffer that nothing else refers to.
    pub(crate) fn make_own(&mut self) -> Result<()> {
        if !(self.view().is_dense() && self.is_sole_owner(0)) {
            *self = self.copied("copy on write", |shared| shared.eval())?;
        }
        Ok(())
    }

    /// Its elements in row-major order, for `operation` to change some of them on `gpu`.
    pub(crate) fn for_update(&mut self, operation: &str, gpu: &Gpu) -> Result<&mut Storage> {
        gpu.check_same(self.gpu(), operation, "the array")?;
        self.make_own().map(|()| self.storage_mut())
    }

    /// Runs `copy`, which the caller did not ask for, so that a profile shows it with its `reason`.
    pub(crate) fn copied<R>(&self, reason: &'static str, copy: impl FnOnce(&Self) -> R) -> R {
        let _hidden = self.gpu().hidden_copy(reason);
        copy(self)
    }

    /// The elements where they lie, if they lie in row-major order.
    fn in_order(&self) -> Option<Result<Slice<'_, T::Stored>>> {
        let View { storage, layout, .. } = self.view();
        let start = if self.is_empty() { 0 } else { layout.offset as usize };
        layout.is_contiguous().then(|| storage.as_buffer().slice(start..start + self.len()))
    }

    fn download<'h, R>(&self, start: impl FnOnce(Slice<'_, T::Stored>) -> Pending<'h, R>) -> Pending<'h, R> {
        let started = match self.in_order() {
            Some(slice) => slice.map(start),
            None => self
                .copied("reading a view", |view| evaluate_one("read", &view.node))
                .and_then(|copy| copy.storage.as_buffer().slice(..).map(start)),
        };
        started.unwrap_or_else(Pending::failed)
    }

    /// Copies the elements to the host, in row-major order.
    pub fn read(&self) -> Pending<'static, Vec<T>> {
        self.download(|slice| slice.read().map(from_stored))
    }

    /// As [`read`](Self::read), into `host`, which must be as long.
    pub fn read_into<'h>(&self, host: &'h mut [T::Stored]) -> Pending<'h, ()> {
        self.download(|slice| slice.read_into(host))
    }

    /// Copies the only element to the host. An array with more or fewer gives an error.
    pub fn item(&self) -> Pending<'static, T> {
        if self.len() != 1 {
            return Pending::failed(Error::Invalid(format!("item: the shape {:?} is not one element", self.shape())));
        }
        self.read().map(|elements| elements[0])
    }
}

impl<T> Deref for Array<T> {
    type Target = Expr<T>;

    fn deref(&self) -> &Expr<T> {
        &self.expr
    }
}

impl<T: Element> From<Array<T>> for Expr<T> {
    fn from(array: Array<T>) -> Self {
        array.expr
    }
}

impl<T: Element> From<&Array<T>> for Expr<T> {
    fn from(array: &Array<T>) -> Self {
        array.expr.clone()
    }
}

impl<'a, T: Element<Stored = S>, S: compute_core::Pod> IntoSlice<'a, S> for &'a Array<T> {
    fn into_slice(self) -> Result<Slice<'a, S>> {
        self.in_order().unwrap_or_else(|| self.buffer()?.slice(..))
    }
}

/// An array is a value, so a view, or one that a clone or an expression still refers to, is copied first.
impl<'a, T: Element<Stored = S>, S: compute_core::Pod> IntoSliceMut<'a, S> for &'a mut Array<T> {
    fn into_slice_mut(self) -> Result<SliceMut<'a, S>> {
        self.make_own()?;
        self.storage_mut().as_buffer_mut().slice_mut(..)
    }
}

impl<T: Element> fmt::Debug for Array<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Array<{}>{:?}", T::TYPE, self.shape())
    }
}
