//! More elements around an array, each read at a computed address.

use compute_core::{Error, Result};

use super::gather::{gather, refuse_empty};
use super::{Layout, Shape, checked_len};
use crate::expr::node::{self, call, index, scalar, test};
use crate::{Array, Element, Expr};

/// What lies outside an array, with NumPy's names. The examples pad `a b c` by two on each side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pad<T> {
    /// `k k | a b c | k k`
    Constant(T),
    /// `a a | a b c | c c`
    Edge,
    /// `b c | a b c | a b`
    Wrap,
    /// `c b | a b c | b a`
    Reflect,
    /// `b a | a b c | c b`
    Symmetric,
}

impl<T: Element> Expr<T> {
    /// With `widths[axis]` more elements before and after each axis. Nothing is copied until it is evaluated.
    ///
    /// ```
    /// # use kernels::{Array, Pad, s};
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let padded = Array::from_slice(&gpu, [3], &[1, 4, 9])?.pad([[1, 1]], Pad::Edge)?;
    /// let slope = padded.slice(s![2..])? - padded.slice(s![..-2])?;
    /// assert_eq!(slope.eval()?.read().wait()?, [3, 8, 5]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn pad(&self, widths: impl AsRef<[[usize; 2]]>, mode: Pad<T>) -> Result<Self> {
        let ((gpu, shape), widths) = (self.place("pad")?, widths.as_ref());
        if widths.len() != shape.len() {
            return Err(Error::Invalid(format!("pad: {} pairs of widths for the shape {shape:?}", widths.len())));
        }
        let grown =
            |(size, [before, after]): (&usize, &[usize; 2])| size.saturating_add(*before).saturating_add(*after);
        let padded: Shape = shape.iter().zip(widths).map(grown).collect();
        checked_len("pad", &padded)?;
        if let (Pad::Constant(value), true) = (mode, shape.contains(&0)) {
            return Array::full(gpu, &padded, value).map(Self::from);
        }

        let (mut computed, mut inside) = (Vec::new(), None);
        for axis in (0..shape.len()).filter(|&axis| padded[axis] != shape[axis]) {
            refuse_empty("pad", &shape, axis, &padded)?;
            let (size, before) = (shape[axis].max(1) as i64, widths[axis][0] as i64);
            if padded[axis] as i64 + 2 * size > u32::MAX.into() {
                return Err(Error::Limit(format!(
                    "pad: axis {axis} of {shape:?} is past the limit of {}",
                    u32::MAX / 3
                )));
            }
            let shifted = |offset| index(gpu, Layout { offset, ..Layout::coordinate(&padded, axis) });
            let wrapped = |period: i64| call("wrap", [shifted((-before).rem_euclid(period)), scalar(period as u32)]);
            let folded = |period, turn: i64| {
                let along = wrapped(period);
                call("minimum", [along.clone(), call("subtract", [scalar(turn as u32), along])])
            };
            let clamped = |along| call("minimum", [along, scalar(size as u32 - 1)]);
            let coordinate = match mode {
                Pad::Constant(_) => {
                    // A coordinate before the start is a huge number.
                    let along = shifted(-before);
                    let is_inside = test("less", [along.clone(), scalar(size as u32)]);
                    inside = Some(inside.into_iter().fold(is_inside, |a, b| call("and", [a, b])));
                    clamped(along)
                }
                Pad::Edge => clamped(call("saturating_sub", [shifted(0), scalar(before as u32)])),
                Pad::Wrap => wrapped(size),
                Pad::Reflect => folded((2 * size - 2).max(1), 2 * size - 2),
                Pad::Symmetric => folded(2 * size, 2 * size - 1),
            };
            computed.push((axis, coordinate));
        }
        let change = |layout: &Layout| {
            let axes = layout
                .axes()
                .zip(&padded)
                .map(|((size, stride), &grown)| (grown, if grown == size { stride } else { 0 }));
            Ok(Layout::of(axes, layout.offset))
        };
        let value = gather("pad", &self.node, &change, &computed)?;
        Ok(Self::new(match (mode, inside) {
            (Pad::Constant(outside), Some(inside)) => node::select(inside, value, scalar(outside)),
            _ => value,
        }))
    }
}
