//! Real signals. One of even length goes through a complex transform of half the length, with its samples as pairs.

use compute_core::Result;
use num_complex::Complex;

use super::axes::cut;
use super::line::{Direction, Line};
use super::plan::{Form, Output};
use crate::expr::node::{self, Input, Node, Term, call};
use crate::map::evaluate_one;
use crate::view::{Layout, View, load};
use crate::{Array, Expr, Inexact, Part, Select};

/// `view` as complex numbers, if each pair of its elements along `axis` lies in memory as one does.
fn as_pairs<T: Part>(view: &View, axis: usize) -> Option<Array<Complex<T>>>
where
    Complex<T>: Inexact,
{
    let halved = |(other, (size, stride)): (usize, (usize, i64))| match other == axis {
        true => (stride == 1).then_some((size / 2, 1)),
        false => (stride % 2 == 0 || size == 1).then_some((size, stride / 2)),
    };
    let axes: Vec<_> = view.layout.axes().enumerate().map(halved).collect::<Option<_>>()?;
    let layout = Layout::of(axes, view.layout.offset / 2);
    (view.layout.offset % 2 == 0)
        .then(|| Array::new(View { storage: view.storage.clone(), ty: Line::<T>::TYPE, layout }))
}

/// Each even element of `x` along `axis` as a real part, and the next as its imaginary part.
pub(super) fn pairs<T: Part>(x: &Expr<T>, axis: usize) -> Result<Expr<Complex<T>>>
where
    Complex<T>: Inexact,
{
    if let Node::Input(Input::View(view)) = &*x.node
        && let Some(pairs) = as_pairs(view, axis)
    {
        return Ok(pairs.into());
    }
    let from = |start: usize| cut(x, axis, Select::from(start..).step(2));
    Ok(Expr::complex(from(0)?, from(1)?))
}

/// The bins up to half the sampling rate of `x`, which has `len` samples along `axis`.
pub(super) fn forward<T: Part>(
    operation: &'static str,
    x: &Expr<T>,
    axis: usize,
    len: usize,
) -> Result<Array<Complex<T>>>
where
    Complex<T>: Inexact,
{
    if len.is_multiple_of(2) {
        let line = Line::new(operation, pairs(x, axis)?, axis)?;
        return line.transform(Direction::Forward, Output::all(len / 2, Form::Untangled)).map(Array::new);
    }
    let line = Line::new(operation, x.cast(), axis)?;
    match line.short_factor(len) {
        Some(short) => line.odd_bins(short),
        None => line.transform(Direction::Forward, Output::all(len / 2 + 1, Form::Complex)).map(Array::new),
    }
}

impl<T: Part> Line<T>
where
    Complex<T>: Inexact,
{
    /// The `len` samples that have these bins up to half the sampling rate.
    pub(super) fn samples(self, len: usize) -> Result<Array<T>> {
        if let Some(short) = self.short_factor(len) {
            return self.odd_samples(len, short);
        }
        // The first bin, and the last one of an even length, are their own mirrors, and so can only be real.
        let real_at_first = |count: usize, z: &Expr<Complex<T>>, others: Expr<Complex<T>>| {
            self.counter(count).equal(0).select(z.re().cast::<Complex<T>>(), others)
        };
        let (line, output) = if len.is_multiple_of(2) {
            // The bins are cut before they are mixed, as a view of a long expression takes long to make.
            let half =
                |z: &Expr<Complex<T>>| cut(z, self.axis, ..len / 2).map(|z| real_at_first(len / 2, &z, z.clone()));
            let mixed = || {
                let pairs = [half(&self.values)?.node, half(&self.values.flip(self.axis)?)?.node];
                self.with(Expr::new(self.mixed(pairs, len / 2, Direction::Inverse)?))
            };
            (self.tangled().map_or_else(mixed, Ok)?, Output::all(len / 2, Form::Interleaved))
        } else {
            // A bin and its mirror add up to twice the real part of one.
            let z = &self.values;
            (self.with(real_at_first(self.len(), z, z + z))?.extended(len)?, Output::all(len, Form::Real))
        };
        drop(self);
        line.transform(Direction::Inverse, output).map(Array::new)
    }

    /// The length of the first pass, if `len` is odd and takes several.
    fn short_factor(&self, len: usize) -> Option<usize> {
        self.passes(len).filter(|lengths| len % 2 == 1 && lengths.len() > 1).map(|lengths| lengths[0])
    }

    /// Mixes the bins `z` with those that `mirror` them, for a real signal of twice `half` samples. Forward, that makes its
    /// bins from those of its pairs, whose first one is repeated at the end.
    fn mixed(&self, [z, mirror]: [Term; 2], half: usize, direction: Direction) -> Result<Term> {
        let (name, count) = if direction == Direction::Forward { ("untangle", half + 1) } else { ("tangle", half) };
        Ok(call(name, [z, mirror, self.roots(2 * half, half + 1, self.counter(count))?.node]))
    }

    /// A real signal's bins, from those of its `pairs`. The expression is kept short, as a small transform takes the host
    /// longer than the device.
    pub(super) fn untangled(&self, pairs: &View) -> Result<View> {
        let (&Self { axis, ref gpu, .. }, half, stride) = (self, self.len(), pairs.layout.strides[self.axis]);
        let numbers = |first: i64, step: i64| {
            let layout = pairs.layout.splice(axis..axis + 1, [(half + 1, step)]);
            node::index(gpu, Layout { offset: layout.offset + first, ..layout })
        };
        let (up, down, bin) = (numbers(0, stride), numbers(half as i64 * stride, -stride), self.counter(half + 1));
        // Where one of them is past the end, the other is at the first bin.
        let at = |end: usize, usual: &Term, other: &Term| {
            load(pairs, node::select(bin.equal(end as u32).node, other.clone(), usual.clone()))
        };
        evaluate_one(self.operation, &self.mixed([at(half, &up, &down), at(0, &down, &up)], half, Direction::Forward)?)
    }
}
