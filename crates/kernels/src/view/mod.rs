//! Views: other arrangements of the same elements, which copy nothing.

mod gather;
mod layout;
mod pad;
mod select;

use std::sync::Arc;

use compute_core::{Result, Storage};
pub(crate) use gather::{NEAR, checked_coordinate, forgiving, gather, load};
pub(crate) use layout::{Layout, Shape, axis_size, broadcast, check_axes, checked_len, len};
pub use pad::Pad;
pub use select::Select;

use crate::element::Type;
use crate::{Array, Element, Expr};

/// An array whose element type is known only at run time.
#[derive(Clone)]
pub(crate) struct View {
    pub storage: Arc<Storage>,
    pub ty: Type,
    pub layout: Layout,
}

impl View {
    /// All of `storage`, in row-major order.
    pub fn dense(storage: Storage, ty: Type, shape: &[usize]) -> Self {
        Self { storage: Arc::new(storage), ty, layout: Layout::dense(shape) }
    }

    /// Whether it is all of its buffer, in row-major order.
    pub fn is_dense(&self) -> bool {
        self.layout.is_contiguous() && self.layout.len() * u64::from(self.ty.size()) == self.storage.bytes()
    }

    /// The same with the size 1 along the axes that only repeat its elements.
    pub fn unrepeated(&self) -> Self {
        let axes = self.layout.axes().map(|(size, stride)| (if stride == 0 { size.min(1) } else { size }, stride));
        Self { layout: Layout::of(axes, self.layout.offset), ..self.clone() }
    }
}

/// A view of an expression is the same view of each array in it.
macro_rules! views {
    ($type:ident) => {
        impl<T: Element> $type<T> {
            /// The part that `selection` picks; see [`s!`](crate::s). A range past the end is an error.
            pub fn slice(&self, selection: impl AsRef<[Select]>) -> Result<Self> {
                self.rearrange("slice", &|layout| layout.slice("slice", selection.as_ref()))
            }

            /// With `axis` reversed.
            pub fn flip(&self, axis: usize) -> Result<Self> {
                self.rearrange("flip", &|layout| {
                    axis_size("flip", &layout.shape, axis)?;
                    let selection: Vec<_> =
                        (0..=axis).map(|i| Select::from(..).step(if i == axis { -1 } else { 1 })).collect();
                    layout.slice("flip", &selection)
                })
            }

            /// With the order of the axes reversed.
            pub fn transpose(&self) -> Result<Self> {
                self.rearrange("transpose", &|layout| Ok(Layout::of(layout.axes().rev(), layout.offset)))
            }

            /// With `axes[i]` as its axis `i`.
            pub fn permute(&self, axes: impl AsRef<[usize]>) -> Result<Self> {
                self.rearrange("permute", &|layout| layout.permute("permute", axes.as_ref()))
            }

            /// Repeated along new leading axes, and along those of size 1, to fill `shape`.
            pub fn broadcast_to(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
                self.rearrange("broadcast_to", &|layout| layout.broadcast_to("broadcast_to", shape.as_ref()))
            }

            /// With a new axis of size 1, which has the number `axis`.
            pub fn expand_dims(&self, axis: usize) -> Result<Self> {
                self.expand("expand_dims", axis)
            }

            pub(crate) fn expand(&self, operation: &str, axis: usize) -> Result<Self> {
                self.rearrange(operation, &|layout| {
                    if axis != layout.shape.len() {
                        axis_size(operation, &layout.shape, axis)?;
                    }
                    Ok(layout.splice(axis..axis, [(1, 0)]))
                })
            }

            /// The sliding windows of `len` elements along `axis` that start `step` apart. `axis` counts the windows,
            /// and a new last axis runs along each.
            pub fn windows(&self, axis: usize, len: usize, step: usize) -> Result<Self> {
                self.rearrange("windows", &|layout| layout.windows(axis, len, step))
            }
        }
    };
}

views!(Array);
views!(Expr);

type Rearrange<'a> = &'a dyn Fn(&Layout) -> Result<Layout>;

impl<T: Element> Array<T> {
    fn rearrange(&self, operation: &str, change: Rearrange) -> Result<Self> {
        let layout = change(&self.view().layout)?;
        checked_len(operation, &layout.shape)?;
        Ok(Self::new(View { storage: self.view().storage.clone(), ty: T::TYPE, layout }))
    }
}

impl<T: Element> Expr<T> {
    fn rearrange(&self, operation: &str, change: Rearrange) -> Result<Self> {
        gather::gather(operation, &self.node, change, &[]).map(Self::new)
    }
}
