//! Complex transforms along one axis, from as many passes as their length needs.

use std::sync::Arc;

use compute_core::{Gpu, Result, Storage};
use num_complex::Complex;

use super::plan::{Form, Method, Output, Pass};
use super::tuning::{self, Lengths};
use crate::element::Type;
use crate::expr::node::{self, Input};
use crate::map::evaluate_one;
use crate::view::{Layout, Shape, View, len};
use crate::{Array, Element, Expr, Inexact, Pad, Part, Select};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Forward,
    /// With the division by the length.
    Inverse,
}

/// An axis of complex values that are not empty, and the call that works on it.
#[derive(Clone)]
pub(super) struct Line<T> {
    pub operation: &'static str,
    pub gpu: Gpu,
    pub values: Expr<Complex<T>>,
    pub shape: Shape,
    pub axis: usize,
    /// The length of the transforms that its values are already.
    done: usize,
}

/// The part of `x` that `range` picks along `axis`.
pub(super) fn cut<T: Element>(x: &Expr<T>, axis: usize, range: impl Into<Select>) -> Result<Expr<T>> {
    x.slice((0..axis).map(|_| (..).into()).chain([range.into()]).collect::<Vec<_>>())
}

/// `x`, which has `rank` axes, padded along `axis` alone.
pub(super) fn pad<T: Element>(
    x: &Expr<T>,
    rank: usize,
    axis: usize,
    widths: [usize; 2],
    mode: Pad<T>,
) -> Result<Expr<T>> {
    x.pad((0..rank).map(|other| if other == axis { widths } else { [0; 2] }).collect::<Vec<_>>(), mode)
}

impl<T: Part> Line<T>
where
    Complex<T>: Inexact,
{
    pub const TYPE: Type = Type::of::<Complex<T>>();

    pub fn new(operation: &'static str, values: Expr<Complex<T>>, axis: usize) -> Result<Self> {
        let (gpu, shape) = values.place(operation)?;
        Ok(Self { operation, gpu: gpu.clone(), shape, values, axis, done: 1 })
    }

    /// The same axis of other `values`.
    pub fn with(&self, values: impl Into<Expr<Complex<T>>>) -> Result<Self> {
        Self::new(self.operation, values.into(), self.axis)
    }

    pub fn len(&self) -> usize {
        self.shape[self.axis]
    }

    /// The lengths of the passes that transform it, if its length is smooth.
    fn passes(&self) -> Option<Lengths> {
        tuning::passes(
            self.gpu.capabilities(),
            Self::TYPE,
            self.len() / self.done,
            len(&self.shape[self.axis + 1..]) as usize,
        )
    }

    /// Followed by zeros, up to a length of `len`.
    pub fn extended(&self, len: usize) -> Result<Self> {
        let zero = Pad::Constant(Complex::default());
        self.with(pad(&self.values, self.shape.len(), self.axis, [0, len - self.len()], zero)?)
    }

    /// A layout of `len` elements from `offset` on, which broadcasts along this axis.
    pub fn layout(&self, offset: usize, len: usize) -> Layout {
        let after = std::iter::repeat_n((1, 0), self.shape.len() - self.axis - 1);
        Layout::of([(len, 1)].into_iter().chain(after), offset as i64)
    }

    /// A part of `table` along this axis.
    pub fn factors(&self, table: &Arc<Storage>, offset: usize, len: usize) -> Expr<Complex<T>> {
        Array::new(View { storage: table.clone(), ty: Self::TYPE, layout: self.layout(offset, len) }).into()
    }

    pub fn pass(&self, len: usize, method: Method, direction: Direction, divisor: u64, output: Output) -> Pass {
        let is_inverse = direction == Direction::Inverse;
        Pass { operation: self.operation, axis: self.axis, len, method, is_inverse, divisor, output }
    }

    /// The whole transform, as a complex array.
    pub fn spectrum(self, direction: Direction) -> Result<Array<Complex<T>>> {
        let output = Output::all(self.len(), Form::Complex);
        self.transform(direction, output).map(Array::new)
    }

    /// The whole transform along this axis, and then along each of the `others` from the last to the first.
    pub fn spectrum_with(self, others: &[usize], direction: Direction) -> Result<Array<Complex<T>>> {
        let Some((&axis, others)) = others.split_last() else { return self.spectrum(direction) };
        let mut next = Self { axis, done: 1, ..self.clone() };
        next.values = if tuning::knob("FOLD", 1) == 1 && next.is_shorter_by_halves() {
            next.done = 2;
            let shifted = self.axis + usize::from(self.axis > axis);
            let line = Self { done: self.done, ..Self::new(self.operation, next.first_butterflies()?, shifted)? };
            drop(self);
            line.spectrum(direction)?.reshape(&next.shape)?.into()
        } else {
            self.spectrum(direction)?.into()
        };
        next.spectrum_with(others, direction)
    }

    /// Whether it would take a pass less if its first butterflies were done.
    fn is_shorter_by_halves(&self) -> bool {
        let count = |line: &Self| line.passes().map(|lengths| lengths.len());
        self.len().is_multiple_of(2) && count(&Self { done: 2, ..self.clone() }) < count(self)
    }

    /// The sum and the difference of its two halves, along a new axis after this one. Another axis's pass can compute
    /// them as it loads. It then reads each value twice, but once from the cache.
    fn first_butterflies(&self) -> Result<Expr<Complex<T>>> {
        let (axis, middle) = (self.axis, self.len() / 2);
        let half = |range: Select| cut(&self.values, axis, range)?.expand_dims(axis + 1);
        let (low, high) = (half((..middle).into())?, half((middle..).into())?);
        let is_sum = Expr::<u32>::new(node::index(&self.gpu, self.layout(0, 2))).equal(0);
        Ok(is_sum.select(&low + &high, &low - &high))
    }

    pub fn transform(self, direction: Direction, output: Output) -> Result<View> {
        let (size, passes) = (self.len(), self.passes());
        let is_one_pass = passes.as_ref().is_some_and(|lengths| lengths.len() == 1);
        // Only a workgroup that holds a whole row can reach its mirrored bins, or tell which bins are wanted.
        let needs_row = output.form == Form::Untangled
            || (passes.is_some() && (output.kept.len() < size || output.form == Form::Halves));
        if needs_row && !is_one_pass {
            let (operation, axis) = (self.operation, self.axis);
            return Self::new(operation, self.spectrum(direction)?.into(), axis)?.finish(output);
        }
        let Some(lengths) = passes else { return self.bluestein(direction, output) };

        // Each pass frees its input for the next one's output.
        let (mut done, mut line) = (self.done, self);
        for &len in &lengths[..lengths.len() - 1] {
            let pass = line.pass(len, Method::Join { done }, direction, 1, Output::all(size, Form::Complex));
            line.values = Expr::new(node::input(Input::View(pass.run(line.values.node, None)?)));
            done *= len;
        }
        let divisor = if direction == Direction::Inverse { size as u64 } else { 1 };
        line.pass(size / done, Method::Join { done }, direction, divisor, output).run(line.values.node, None)
    }

    /// The circular convolution with the signal whose spectrum starts `factors`.
    pub fn filter(self, factors: &Arc<Storage>, output: Output) -> Result<View> {
        let size = self.len();
        if tuning::filters_in_one_pass(self.gpu.capabilities(), Self::TYPE, size) {
            return self
                .pass(size, Method::Filter, Direction::Forward, size as u64, output)
                .run(self.values.node, Some(factors));
        }
        let (operation, axis, factors) = (self.operation, self.axis, self.factors(factors, 0, size));
        Self::new(operation, self.spectrum(Direction::Forward)? * factors, axis)?.transform(Direction::Inverse, output)
    }

    /// Makes the `output` of these values, for a transform whose last pass could not.
    pub fn finish(&self, Output { kept, form }: Output) -> Result<View> {
        let (_, shape) = Output { kept: kept.clone(), form }.array(Self::TYPE, &self.shape, self.axis);
        let z = cut(&self.values, self.axis, kept)?;
        let stacked = |axis| Ok(Array::stack([z.re(), z.im()], axis)?.reshape(&shape)?.view().clone());
        match form {
            Form::Complex => evaluate_one(self.operation, &z.node),
            Form::Real => evaluate_one(self.operation, &z.re().node),
            Form::Interleaved => stacked(self.axis + 1),
            Form::Halves => stacked(self.axis),
            Form::Untangled => {
                let wrapped = self.with(pad(&z, self.shape.len(), self.axis, [0, 1], Pad::Wrap)?)?;
                evaluate_one(self.operation, &wrapped.mirrored(Direction::Forward)?.node)
            }
        }
    }
}
