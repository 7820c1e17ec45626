//! Views that strides cannot say, such as `take`. Each array of the expression is read at a computed address.

use compute_core::{Error, Gpu, Result};
use smallvec::SmallVec;

use super::{Layout, Rearrange, Shape, View, axis_size, broadcast, checked_len, len};
use crate::element::Type;
use crate::expr::code::Value;
use crate::expr::node::{self, Checked, Input, Node, Operator, Term, call, cast, index, scalar};
use crate::expr::{Flat, MAX_OPERATIONS};
use crate::{Array, Element, Expr, Integer};

/// Elements up to so far apart count as neighbours in memory.
pub(crate) const NEAR: i64 = 2;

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
pub(crate) fn gather(operation: &str, root: &Term, change: Rearrange, computed: &[(usize, Term)]) -> Result<Term> {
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
        Ok(load(view, address))
    })
}

/// The element of the buffer of `view` that has this `number`, or else its last.
pub(crate) fn load(view: &View, number: Term) -> Term {
    let last = (view.storage.bytes() / u64::from(view.ty.size())).saturating_sub(1) as u32;
    let table = node::input(Input::Table(view.storage.clone(), view.ty));
    node::apply(Operator::Load, view.ty, [table, number, scalar(last)])
}

impl<T: Element> Array<T> {
    /// For each element of a line, the one that is `step` further on, or any if there is none.
    pub(crate) fn neighbours(&self, step: i64) -> Expr<T> {
        let layout = &self.view().layout;
        let shifted = Layout { offset: layout.offset + step * layout.strides[0], ..layout.clone() };
        Expr::new(load(self.view(), index(self.gpu(), shifted)))
    }
}

/// `indices` as coordinates along an axis of `size`. Those out of range are reported, and clamped.
/// Only an index counts from the end if it is negative.
pub(crate) fn checked_coordinate(checked: Checked, indices: Term, size: usize) -> Term {
    let (ty, size) = (indices.ty(), scalar(size as u32));
    let mut coordinate = indices;
    if matches!(ty, Type::I32 | Type::I64) && matches!(checked, Checked::Take | Checked::Scatter) {
        coordinate = call("from_start", [coordinate, size.clone()]);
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

pub(super) fn refuse_empty(operation: &str, shape: &[usize], axis: usize, result: &[usize]) -> Result<()> {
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
    ///
    /// An array whose neighbours in memory lie neither along `axis` nor along its rows, such as a transposed one, is copied
    /// first if there are as many indices as it has elements.
    pub fn take_along_axis<I: Integer>(&self, indices: impl Into<Expr<I>>, axis: usize) -> Result<Self> {
        let indices = indices.into();
        let source = self.lined_up(axis, len(&shape_of("take_along_axis", &indices)?))?;
        source.gather_along(indices, axis, |indices, size| checked_coordinate(Checked::Take, indices, size))
    }

    /// Itself, or a copy that runs along `axis` in memory if each of so many `picks` would load a sector of its own.
    fn lined_up(&self, axis: usize, picks: u64) -> Result<Self> {
        let Node::Input(Input::View(View { layout, .. })) = &*self.node else { return Ok(self.clone()) };
        let is_far = |axis: usize| layout.shape.get(axis) > Some(&1) && layout.strides[axis].abs() > NEAR;
        let is_spread = is_far(axis) && layout.shape.iter().rposition(|&size| size > 1).is_some_and(is_far);
        if !is_spread || picks < layout.len() || layout.may_overlap() {
            return Ok(self.clone());
        }
        let mut swapped = Vec::from_iter(0..layout.shape.len());
        swapped.swap(axis, layout.shape.len() - 1);
        Ok(self.permute(&swapped)?.eval()?.permute(&swapped)?.into())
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
}
