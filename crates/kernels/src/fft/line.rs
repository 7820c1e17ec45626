//! Complex transforms along one axis, from as many passes as their length needs.

use std::sync::Arc;

use compute_core::{Gpu, Result, Storage};
use num_complex::Complex;
use smallvec::SmallVec;

use super::ahead::{Ahead, compile_together};
use super::axes::{cut, pad};
use super::plan::{Form, Method, Output, Pass};
use super::tables::{TwoLevel, upload};
use super::tuning::{self, Lengths};
use crate::element::Type;
use crate::expr::node::{self, Input, Operator, scalar};
use crate::map::evaluate_one;
use crate::view::{Layout, Shape, View, len};
use crate::{Array, Expr, Inexact, Pad, Part, Select};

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
    /// Whether its values are the bins of a real signal, and so one more than its length. Only one pass can take those.
    tangles: bool,
}

impl<T: Part> Line<T>
where
    Complex<T>: Inexact,
{
    pub const TYPE: Type = Type::of::<Complex<T>>();

    pub fn new(operation: &'static str, values: Expr<Complex<T>>, axis: usize) -> Result<Self> {
        let (gpu, shape) = values.place(operation)?;
        Ok(Self { operation, gpu: gpu.clone(), shape, values, axis, done: 1, tangles: false })
    }

    /// The same axis of other `values`.
    pub fn with(&self, values: impl Into<Expr<Complex<T>>>) -> Result<Self> {
        Self::new(self.operation, values.into(), self.axis)
    }

    pub fn len(&self) -> usize {
        self.shape[self.axis]
    }

    /// The lengths of the passes for transforms of `size` along this axis, if that is smooth.
    pub fn passes(&self, size: usize) -> Option<Lengths> {
        tuning::passes(self.gpu.capabilities(), Self::TYPE, size, len(&self.shape[self.axis + 1..]) as usize)
    }

    /// These bins of a real signal of even length as those of its samples in pairs, if one pass can transform them.
    pub fn tangled(&self) -> Option<Self> {
        let (mut shape, half) = (self.shape.clone(), self.len() - 1);
        shape[self.axis] = half;
        let is_one_pass = match self.passes(half) {
            Some(lengths) => lengths.len() == 1,
            None => tuning::filters_in_one_pass(self.gpu.capabilities(), Self::TYPE, tuning::padded(2 * half - 1)),
        };
        is_one_pass.then(|| Self { shape, tangles: true, ..self.clone() })
    }

    /// Followed by zeros, up to a length of `len`.
    pub fn extended(&self, len: usize) -> Result<Self> {
        let zero = Pad::Constant(Complex::default());
        self.with(pad(&self.values, self.shape.len(), self.axis, [0, len - self.len()], zero)?)
    }

    /// A layout of `len` elements from `offset` on, which broadcasts along this axis.
    fn layout(&self, offset: usize, len: usize) -> Layout {
        let after = std::iter::repeat_n((1, 0), self.shape.len() - self.axis - 1);
        Layout::of([(len, 1)].into_iter().chain(after), offset as i64)
    }

    /// The numbers below `len` along this axis.
    pub fn counter(&self, len: usize) -> Expr<u32> {
        Expr::new(node::index(&self.gpu, self.layout(0, len)))
    }

    /// exp(-2πi `exponent` / `n`), for exponents below `count`.
    pub fn roots(&self, n: usize, count: usize, exponent: Expr<u32>) -> Result<Expr<Complex<T>>> {
        let roots = TwoLevel { n: n as u64, count: count as u64 };
        let table = self.gpu.constant(&(Self::TYPE, roots), || upload(&self.gpu, Self::TYPE, &roots.values(1)))?;
        let (table, last) = (node::input(Input::Table(table, Self::TYPE)), scalar(roots.len() as u32 - 1));
        let entry = |i: Expr<u32>| {
            Expr::<Complex<T>>::new(node::apply(Operator::Load, Self::TYPE, [table.clone(), i.node, last.clone()]))
        };
        let low = 1u32 << roots.low_bits();
        Ok(entry(&exponent & (low - 1)) * entry((exponent >> roots.low_bits()) + low))
    }

    /// A part of `table` along this axis.
    pub fn factors(&self, table: &Arc<Storage>, offset: usize, len: usize) -> Expr<Complex<T>> {
        Array::new(View { storage: table.clone(), ty: Self::TYPE, layout: self.layout(offset, len) }).into()
    }

    pub fn pass(&self, len: usize, method: Method, direction: Direction, divisor: u64, output: Output) -> Pass {
        let (Self { operation, axis, tangles, .. }, is_inverse) = (self, direction == Direction::Inverse);
        Pass { operation, axis: *axis, len, method, is_inverse, tangles: *tangles, divisor, output }
    }

    /// The whole transform, as a complex array.
    pub fn spectrum(self, direction: Direction) -> Result<Array<Complex<T>>> {
        let output = Output::all(self.len(), Form::Complex);
        self.transform(direction, output).map(Array::new)
    }

    /// The whole transform along this axis, and then along each of the `others` from the last to the first.
    pub fn spectrum_with(self, others: &[usize], direction: Direction) -> Result<Array<Complex<T>>> {
        let Some((&axis, others)) = others.split_last() else { return self.spectrum(direction) };
        let (operation, shape) = (self.operation, self.shape.clone());
        let (values, done) = match self.with_first_butterflies_of(axis)? {
            Some(line) => {
                drop(self);
                (line.spectrum(direction)?.reshape(shape)?, 2)
            }
            None => (self.spectrum(direction)?, 1),
        };
        Self { done, ..Self::new(operation, values.into(), axis)? }.spectrum_with(others, direction)
    }

    /// With the sum and the difference of the two halves of another `axis`, along a new axis after that one, if that
    /// saves it a pass. This line's pass then reads each value twice, but once from the cache.
    fn with_first_butterflies_of(&self, axis: usize) -> Result<Option<Self>> {
        let (other, middle) = (Self { axis, ..self.clone() }, self.shape[axis] / 2);
        let count = |size| other.passes(size).map_or(usize::MAX, |lengths| lengths.len());
        if other.len() % 2 == 1 || count(middle) >= count(other.len()) {
            return Ok(None);
        }
        let half = |range: Select| cut(&self.values, axis, range)?.expand_dims(axis + 1);
        let (low, high) = (half((..middle).into())?, half((middle..).into())?);
        let values = other.counter(2).equal(0).select(&low + &high, &low - &high);
        let line = Self::new(self.operation, values, self.axis + usize::from(self.axis > axis))?;
        Ok(Some(Self { done: self.done, ..line }))
    }

    pub fn transform(self, direction: Direction, output: Output) -> Result<View> {
        let (size, passes) = (self.len(), self.passes(self.len() / self.done));
        let is_one_pass = passes.as_ref().is_some_and(|lengths| lengths.len() == 1);
        // Only a workgroup that holds a whole row can reach its mirrored bins, or tell which bins are wanted.
        let needs_row = output.form == Form::Untangled
            || (passes.is_some() && (output.kept.len() < size || output.form == Form::Halves));
        if needs_row && !is_one_pass {
            let (operation, axis, spectrum) = (self.operation, self.axis, self.spectrum(direction)?);
            let line = Self::new(operation, (&spectrum).into(), axis)?;
            return if output.form == Form::Untangled { line.untangled(spectrum.view()) } else { line.finish(output) };
        }
        let Some(lengths) = passes else { return self.bluestein(direction, output) };

        let passes = self.chain(&lengths, direction, output);
        if passes.len() > 1 {
            let key = (Self::TYPE, lengths, self.done, self.shape.len() - self.axis);
            compile_together(&self.gpu, &key, || Ok(self.ahead(&passes, &self.blank(&self.shape)?)))?;
        }
        // Each pass frees its input for the next one's output.
        let first = passes[0].run(self.values.node, None)?;
        passes[1..].iter().try_fold(first, |input, pass| pass.run(node::input(Input::View(input)), None))
    }

    /// The passes of these `lengths`.
    pub fn chain(&self, lengths: &[usize], direction: Direction, output: Output) -> SmallVec<[Pass; 4]> {
        let (size, mut done) = (self.len(), self.done);
        let divisor = if direction == Direction::Inverse { size as u64 } else { 1 };
        let pass = |&len: &usize| {
            let method = Method::Join { done };
            done *= len;
            let (divisor, output) =
                if done == size { (divisor, output.clone()) } else { (1, Output::all(size, Form::Complex)) };
            self.pass(len, method, direction, divisor, output)
        };
        lengths.iter().map(pass).collect()
    }

    /// An array of `shape` that holds anything, to compile for. The pool hands its memory on to the passes.
    pub fn blank(&self, shape: &[usize]) -> Result<Array<Complex<T>>> {
        Ok(Array::new(View::dense(Self::TYPE.allocate(&self.gpu, self.operation, shape)?, Self::TYPE, shape)))
    }

    /// The first of `passes` with these values, and the others with a `blank` in place of an output.
    pub fn ahead(&self, passes: &[Pass], blank: &Array<Complex<T>>) -> Vec<Ahead> {
        let inputs = [&self.values.node].into_iter().chain(std::iter::repeat(&blank.node));
        passes.iter().zip(inputs).map(|(pass, input)| (pass.clone(), input.clone(), None)).collect()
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
        let z = if kept.len() == self.len() { self.values.clone() } else { cut(&self.values, self.axis, kept)? };
        let stacked = |axis| Ok(Array::stack([z.re(), z.im()], axis)?.reshape(&shape)?.view().clone());
        match form {
            Form::Complex => evaluate_one(self.operation, &z.node),
            Form::Real => evaluate_one(self.operation, &z.re().node),
            // Along the last axis, complex numbers lie in memory as their parts should.
            Form::Interleaved if len(&shape[self.axis + 1..]) == 1 => {
                let storage = evaluate_one(self.operation, &z.node)?.storage;
                Ok(View { storage, ty: Self::TYPE.real(), layout: Layout::dense(&shape) })
            }
            Form::Interleaved => stacked(self.axis + 1),
            Form::Halves => stacked(self.axis),
            Form::Untangled => unreachable!("a transform that cannot untangle is asked for its spectrum"),
        }
    }
}
