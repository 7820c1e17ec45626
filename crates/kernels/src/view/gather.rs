//! Views that strides cannot say: `take` and `pad`. Each array of the expression is read at a computed address.

use compute_core::{Error, Gpu, Result};
use smallvec::SmallVec;

use super::{Layout, Rearrange, Shape, axis_size, broadcast, checked_len};
use crate::element::Type;
use crate::expr::code::Value;
use crate::expr::node::{self, Checked, Input, Operator, Term, call, cast, index, scalar, test};
use crate::expr::{Flat, MAX_OPERATIONS};
use crate::{Array, Element, Expr, Integer};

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

/// The device and the shape of `flat`. A stencil's cells may have picked its elements, but may be no part of their values.
fn place<'a>(operation: &str, flat: &Flat<'a>) -> Result<(&'a Gpu, Shape)> {
    if flat.code.reports() {
        let holds_cell = |results: &[bool], value| match value {
            Value::Input(i) => matches!(flat.inputs[i as usize], Input::Stencil(_)),
            Value::Scalar(_) => false,
            Value::Result(i) => results[i as usize],
        };
        let mut results = Vec::new();
        for instruction in &flat.code.instructions {
            let picks = matches!(instruction.operator, Operator::Check(_));
            results.push(!picks && instruction.operands.iter().any(|&operand| holds_cell(&results, operand)));
        }
        if !holds_cell(&results, flat.code.outputs[0])
            && let Some(gpu) = flat.inputs.iter().find_map(|input| input.gpu())
        {
            return Ok((gpu, flat.shape(operation)?));
        }
    }
    flat.place(operation)
}

/// `root` with each array's layout changed. The coordinates along some of the old axes are `computed`: those are `u32`
/// terms that stay in range, and `change` leaves their strides out.
pub(super) fn gather(operation: &str, root: &Term, change: Rearrange, computed: &[(usize, Term)]) -> Result<Term> {
    let flat = Flat::new(operation, [root], MAX_OPERATIONS)?;
    let (gpu, shape) = place(operation, &flat)?;
    flat.rebuild(|input| {
        let Some(layout) = input.layout().map(|layout| layout.stretched(&shape)) else {
            return Ok(node::input(input.clone()));
        };
        let changed = change(&layout)?;
        checked_len(operation, &changed.shape)?;
        if computed.is_empty() {
            return Ok(node::input(input.with_layout(changed)));
        }
        let address = computed.iter().fold(index(gpu, changed), |address, (axis, coordinate)| {
            call("add", [address, call("multiply", [coordinate.clone(), scalar(layout.strides[*axis] as u32)])])
        });
        let Input::View(view) = input else { return Ok(address) };
        let last = (view.storage.bytes() / u64::from(view.ty.size())).saturating_sub(1) as u32;
        let table = node::input(Input::Table(view.storage.clone(), view.ty));
        Ok(node::apply(Operator::Load, view.ty, [table, address, scalar(last)]))
    })
}

/// `indices` as coordinates along an axis of `size`. Those out of range are reported, and clamped.
/// Only an index counts from the end if it is negative.
pub(crate) fn checked_coordinate(checked: Checked, indices: Term, size: usize) -> Term {
    let (ty, size) = (indices.ty(), scalar(size as u32));
    let mut coordinate = indices;
    if matches!(ty, Type::I32 | Type::I64) && matches!(checked, Checked::Take | Checked::Scatter) {
        let is_negative = test("less", [coordinate.clone(), cast(scalar(0), ty)]);
        coordinate = node::select(is_negative, call("add", [coordinate.clone(), cast(size.clone(), ty)]), coordinate);
    }
    if ty.size() == 8 {
        coordinate = call("minimum", [cast(coordinate, Type::U64), scalar(u64::from(u32::MAX))]);
    }
    node::apply(Operator::Check(checked), Type::U32, [cast(coordinate, Type::U32), size])
}

/// As [`node::apply`], but where `is_unwanted` an index that is out of range is only clamped, and not reported.
pub(crate) fn forgiving(is_unwanted: Term) -> impl Fn(Operator, Type, SmallVec<[Term; 3]>) -> Term {
    move |operator, ty, mut operands| {
        if let (Operator::Check(_), [index, size]) = (&operator, &mut operands[..]) {
            let clamped = call("minimum", [index.clone(), call("subtract", [size.clone(), scalar(1u32)])]);
            *index = node::select(is_unwanted.clone(), clamped, index.clone());
        }
        node::apply(operator, ty, operands)
    }
}

/// The shape of `indices`, which is that of a single element if they are a scalar.
fn shape_of<I: Integer>(operation: &str, indices: &Expr<I>) -> Result<Shape> {
    Flat::new(operation, [&indices.node], MAX_OPERATIONS)?.shape(operation)
}

fn refuse_empty(operation: &str, shape: &[usize], axis: usize, result: &[usize]) -> Result<()> {
    if shape[axis] == 0 && !result.contains(&0) {
        return Err(Error::Invalid(format!(
            "{operation}: axis {axis} of the shape {shape:?} has no element to repeat or take"
        )));
    }
    Ok(())
}

impl<T: Element> Expr<T> {
    /// The elements at `indices` along `axis`, whose place in the shape is taken by that of `indices`.
    ///
    /// Negative indices count from the end. One that is out of range reads nothing outside the array, and is an error
    /// when the result, or anything computed from it, is read. In a [`Stencil`](crate::Stencil)'s rule, a cell may be the
    /// index.
    ///
    /// ```
    /// # use kernels::Array;
    /// # let gpu = compute_core::Gpu::open().wait()?;
    /// let palette = Array::from_slice(&gpu, [2, 3], &[0u8, 0, 0, 255, 128, 0])?;
    /// let pixels = Array::from_slice(&gpu, [2], &[1, 0])?;
    /// assert_eq!(palette.take(&pixels, 0)?.eval()?.read().wait()?, [255, 128, 0, 0, 0, 0]);
    /// # Ok::<(), compute_core::Error>(())
    /// ```
    pub fn take<I: Integer>(&self, indices: impl Into<Expr<I>>, axis: usize) -> Result<Self> {
        let (shape, mut indices) =
            (place("take", &Flat::new("take", [&self.node], MAX_OPERATIONS)?)?.1, indices.into());
        let (size, picks) = (axis_size("take", &shape, axis)?, shape_of("take", &indices)?);
        let change = |layout: &Layout| Ok(layout.splice(axis..axis + 1, picks.iter().map(|&size| (size, 0))));
        refuse_empty("take", &shape, axis, &change(&Layout::dense(&shape))?.shape)?;
        if !picks.is_empty() && axis + 1 < shape.len() {
            let after = std::iter::repeat_n((1, 0), shape.len() - axis - 1);
            indices =
                indices.rearrange("take", &|layout| Ok(layout.splice(picks.len()..picks.len(), after.clone())))?;
        }
        gather("take", &self.node, &change, &[(axis, checked_coordinate(Checked::Take, indices.node, size))])
            .map(Self::new)
    }

    /// At each position, the element whose coordinate along `axis` is the index at that position, as in
    /// [`take`](Self::take). `indices` has as many axes, and the others broadcast.
    pub fn take_along_axis<I: Integer>(&self, indices: impl Into<Expr<I>>, axis: usize) -> Result<Self> {
        self.gather_along(indices.into(), axis, |indices, size| checked_coordinate(Checked::Take, indices, size))
    }

    /// As [`take_along_axis`](Self::take_along_axis), for `positions` that are known to be in range.
    pub(crate) fn pick(&self, positions: impl Into<Expr<u32>>, axis: usize) -> Result<Self> {
        self.gather_along(positions.into(), axis, |positions, _| positions)
    }

    fn gather_along<I: Integer>(
        &self,
        indices: Expr<I>,
        axis: usize,
        coordinate: fn(Term, usize) -> Term,
    ) -> Result<Self> {
        const OPERATION: &str = "take_along_axis";
        let shape = self.place(OPERATION)?.1;
        let (size, picks) = (axis_size(OPERATION, &shape, axis)?, shape_of(OPERATION, &indices)?);
        if picks.len() != shape.len() {
            return Err(Error::Invalid(format!("{OPERATION}: indices of {picks:?} need as many axes as {shape:?}")));
        }
        let change = |layout: &Layout| Ok(layout.splice(axis..axis + 1, [(picks[axis], 0)]));
        let mut result = change(&Layout::dense(&shape))?.shape;
        broadcast(OPERATION, &mut result, &picks)?;
        refuse_empty(OPERATION, &shape, axis, &result)?;
        gather(OPERATION, &self.node, &change, &[(axis, coordinate(indices.node, size))]).map(Self::new)
    }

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
