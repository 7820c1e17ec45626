//! A reduction's result, as an expression of the slabs' results.

use std::ops::Range;

use crate::element::Type;
use crate::expr::node::{self, Term, call, cast, scalar, test};
use crate::reduce::squared;
use crate::view::{Shape, len};

/// The slabs' results, on one device.
pub(super) struct Partials {
    /// Of the reduction itself.
    pub own: Vec<Term>,
    /// Of the one that helps to combine them, if it needs one.
    pub helping: Vec<Term>,
    /// Those of each slab. They follow each other from the first.
    pub rows: Vec<Range<usize>>,
    /// That of all of these rows, with only the reduced axes, and the axis that is cut.
    pub shape: Shape,
    pub axis: usize,
    pub ddof: usize,
}

/// `terms` combined by the function `name`, pairwise.
pub(super) fn tree(name: &'static str, terms: &[Term]) -> Term {
    let (left, right) = terms.split_at(terms.len() / 2);
    if left.is_empty() { right[0].clone() } else { call(name, [tree(name, left), tree(name, right)]) }
}

fn times(term: Term, factor: f64) -> Term {
    let ty = term.ty();
    call("multiply", [term, cast(if ty.real() == Type::F64 { scalar(factor) } else { scalar(factor as f32) }, ty)])
}

impl Partials {
    /// The mean of all rows, from that of each slab.
    pub fn mean(&self, means: &[Term]) -> Term {
        let all = self.shape[self.axis] as f64;
        let share = |(mean, rows): (&Term, &Range<_>)| times(mean.clone(), rows.len() as f64 / all);
        tree("add", &means.iter().zip(&self.rows).map(share).collect::<Vec<_>>())
    }

    /// The means that help, measured from the first, so that the error of a large one is not squared.
    fn shifted_means(&self) -> Vec<Term> {
        self.helping.iter().map(|mean| call("subtract", [mean.clone(), self.helping[0].clone()])).collect()
    }

    /// The mean of all rows, from those that help. It is exact if they are equal.
    pub fn centre(&self) -> Term {
        call("add", [self.helping[0].clone(), self.mean(&self.shifted_means())])
    }

    /// From each slab's `variances`, with its mean to help.
    pub fn variance(&self, variances: impl Iterator<Item = Term>) -> Term {
        let means = self.shifted_means();
        let (mean, count) = (self.mean(&means), len(&self.shape));
        let about_mean = |(variance, own)| call("add", [variance, squared(call("subtract", [own, mean.clone()]))]);
        let variance = self.mean(&variances.zip(means).map(about_mean).collect::<Vec<_>>());
        times(variance, count as f64 / count.saturating_sub(self.ddof as u64) as f64)
    }

    /// The first position of the extreme that the function `name` picks, with each slab's to help.
    pub fn position(&self, name: &'static str) -> Term {
        let (best, all, row) = (tree(name, &self.helping), self.shape[self.axis], len(&self.shape[self.axis + 1..]));
        let elements = |rows: usize| scalar((rows as u64 * row) as u32);
        let candidate = |(slab, (position, value)): (usize, (&Term, &Term))| {
            let rows = &self.rows[slab];
            // The other slabs' rows come between this one's, once for each position along the earlier axes.
            let earlier = call("divide", [position.clone(), elements(rows.len())]);
            let skipped = call("add", [call("multiply", [earlier, elements(all - rows.len())]), elements(rows.start)]);
            let is_nan = test("not_equal", [value.clone(), value.clone()]);
            let is_best = call("or", [test("equal", [value.clone(), best.clone()]), is_nan]);
            node::select(is_best, call("add", [position.clone(), skipped]), scalar(u32::MAX))
        };
        tree("minimum", &self.own.iter().zip(&self.helping).enumerate().map(candidate).collect::<Vec<_>>())
    }
}
