//! New sharded arrays.

use std::ops::Range;

use compute_core::{Error, Gpu, Pending, Result};

use super::parts::Placement;
use super::spread::Spread;
use super::transfer::bring;
use super::{Devices, Sharded, Slabs};
use crate::view::View;
use crate::{Array, Element, Expr};

impl<T: Element> Sharded<T> {
    /// An array of `shape` whose slabs come from `make`, which gets each of this rank's by its `Gpu` and its rows.
    ///
    /// ```
    /// # use kernels::{Array, Devices, Sharded};
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let slabs = Devices::new([&gpu])?.slabs(4, 2)?;
    /// let squares = Sharded::from_fn(&slabs, [4], |gpu, rows| {
    ///     Array::from_slice(gpu, [rows.len()], &rows.map(|row| (row * row) as u32).collect::<Vec<_>>())
    /// })?;
    /// assert_eq!(squares.read().wait()?, [0, 1, 4, 9]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn from_fn(
        slabs: &Slabs,
        shape: impl AsRef<[usize]>,
        mut make: impl FnMut(&Gpu, Range<usize>) -> Result<Array<T>>,
    ) -> Result<Self> {
        Self::made("from_fn", slabs, shape.as_ref(), |gpu, rows, _| make(gpu, rows))
    }

    fn made(
        operation: &'static str,
        slabs: &Slabs,
        shape: &[usize],
        mut make: impl FnMut(&Gpu, Range<usize>, &[usize]) -> Result<Array<T>>,
    ) -> Result<Self> {
        let make = |slab: usize, gpu: &Gpu, shape: &[usize]| {
            Ok(make(gpu, slabs.list[slab].rows.clone(), shape)?.view().clone())
        };
        Placement::new(operation, slabs, shape)?.fill(operation, T::TYPE, make).map(Self::new)
    }

    /// An array of zeros.
    pub fn zeros(slabs: &Slabs, shape: impl AsRef<[usize]>) -> Result<Self> {
        Self::made("zeros", slabs, shape.as_ref(), |gpu, _, shape| Array::zeros(gpu, shape))
    }

    /// An array with `value` everywhere.
    pub fn full(slabs: &Slabs, shape: impl AsRef<[usize]>, value: T) -> Result<Self> {
        Self::made("full", slabs, shape.as_ref(), |gpu, _, shape| Array::full(gpu, shape, value))
    }

    /// Uploads this rank's rows of `data`, which is the whole array in row-major order.
    pub fn from_slice(slabs: &Slabs, shape: impl AsRef<[usize]>, data: &[T]) -> Result<Self> {
        let shape = shape.as_ref();
        let needed = shape.iter().fold(1u128, |len, &size| len.saturating_mul(size as u128));
        if needed != data.len() as u128 {
            return Err(Error::Invalid(format!(
                "from_slice: the data has {} elements, but the shape {shape:?} needs {needed}",
                data.len()
            )));
        }
        let row = data.len() / slabs.rows();
        Self::made("from_slice", slabs, shape, |gpu, rows, shape| {
            Array::from_slice(gpu, shape, &data[rows.start * row..rows.end * row])
        })
    }

    /// Computes `value`, which must broadcast to `shape`, slab by slab. Its [coordinates](Expr::coordinates) may be
    /// those of any `Gpu`.
    ///
    /// ```
    /// # use kernels::{Devices, Expr, Sharded};
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let [row, column] = Expr::coordinates(&gpu, [2, 3])?;
    /// let a = Sharded::from_expr(&Devices::new([&gpu])?.slabs(2, 2)?, [2, 3], row * 10 + column)?;
    /// assert_eq!(a.read().wait()?, [0, 1, 2, 10, 11, 12]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn from_expr(slabs: &Slabs, shape: impl AsRef<[usize]>, value: impl Into<Expr<T>>) -> Result<Self> {
        let (placement, value) = (Placement::new("from_expr", slabs, shape.as_ref())?, value.into().into_stored());
        Spread::onto("from_expr", &value, placement)?.evaluate().map(Self::new)
    }

    /// A copy of `array` on each of `devices`, which can stand beside any slabs on them. Each rank gives its own.
    pub fn replicate(devices: &Devices, array: &Array<T>) -> Pending<'static, Self> {
        const OPERATION: &str = "replicate";
        let (placement, array) =
            (Placement { shape: array.shape().into(), axis: None, slabs: devices.copies() }, array.clone());
        Pending::new(async move {
            let mut copies = Vec::new();
            for gpu in placement.slabs.devices.members.iter().flat_map(|member| &member.gpu) {
                copies.push(bring(OPERATION, array.view(), None, gpu).await?);
            }
            copies.reverse();
            let next = |_, _: &Gpu, shape: &[usize]| {
                let copy = copies.pop().expect("there is one for each device");
                Ok(View { layout: copy.layout.stretched(shape), ..copy })
            };
            placement.fill(OPERATION, T::TYPE, next).map(Self::new)
        })
    }
}
