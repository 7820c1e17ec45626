//! The positions that a kernel visits, on as few axes as its views allow.

use super::Leaf;
use crate::view::{Layout, len};

/// How a run of neighbouring positions gets at a view's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Reach {
    /// They are side by side and aligned: one wide access.
    Run,
    /// They are side by side and smaller than a word, but start anywhere: one load for each word that they touch.
    Shifted,
    /// They are all one element.
    Same,
    /// One access each.
    Each,
}

/// Some outer axes, and then at least one inner one. Runs lie along the inner axes, in row-major order.
pub(crate) struct Space {
    pub sizes: Vec<usize>,
    /// How many axes are outer ones.
    pub outer: usize,
    /// The inputs and the outputs, with layouts over `sizes`.
    pub leaves: Vec<Leaf>,
    pub targets: Vec<Leaf>,
    /// Whether each row along the last axis is cut into runs where the only output's words are, and not from its start.
    pub is_staggered: bool,
    /// If `sizes` [cover](Self::covering) more than the views have, the positions that they do have.
    pub covered: Option<Covered>,
}

/// A box of positions.
pub(crate) struct Covered {
    pub corner: Vec<usize>,
    pub sizes: Vec<usize>,
}

impl Space {
    /// Over the `outer` and the `inner` axes of `shape`, in the order given. It must not be empty.
    pub fn new(shape: &[usize], outer: &[usize], inner: &[usize], leaves: &[Leaf], targets: &[Leaf]) -> Self {
        let all = || leaves.iter().chain(targets);
        let layouts: Vec<_> = all().map(|leaf| leaf.layout.stretched(shape)).collect();
        // Each axis as its size, and its stride in each layout.
        let merge = |axes: &[usize]| {
            let mut merged: Vec<(usize, Vec<i64>)> = Vec::new();
            for &axis in axes.iter().filter(|&&axis| shape[axis] != 1) {
                let (mut size, strides): (_, Vec<_>) =
                    (shape[axis], layouts.iter().map(|layout| layout.strides[axis]).collect());
                let continues =
                    |(_, before): &mut (_, Vec<i64>)| before.iter().zip(&strides).all(|(&a, b)| a == b * size as i64);
                size *= merged.pop_if(continues).map_or(1, |(before, _)| before);
                merged.push((size, strides));
            }
            merged
        };
        let (outer, mut inner) = (merge(outer), merge(inner));
        if inner.is_empty() {
            inner.push((1, vec![1; layouts.len()]));
        }
        let axes = || outer.iter().chain(&inner);
        let mut merged = all().zip(&layouts).enumerate().map(|(i, (leaf, layout))| Leaf {
            layout: Layout::of(axes().map(|(size, strides)| (*size, strides[i])), layout.offset),
            ..*leaf
        });
        Self {
            sizes: axes().map(|(size, _)| *size).collect(),
            outer: outer.len(),
            leaves: merged.by_ref().take(leaves.len()).collect(),
            targets: merged.collect(),
            is_staggered: false,
            covered: None,
        }
    }

    /// The same job with a position for each element of the only output's buffer, if the output is a box in that. Each
    /// run then has one owner, who stores it whole and keeps what lies outside the box. There may be no outer axes.
    pub fn covering(&self) -> Option<Self> {
        let [target] = &self.targets[..] else { return None };
        // The elements between those of the last axis get an axis of their own.
        let rank = self.sizes.len();
        let extended = |leaf: &Leaf, stride| {
            let more = (target.layout.strides[rank - 1] != 1).then_some((1, stride));
            Leaf { layout: leaf.layout.splice(rank..rank, more), ..*leaf }
        };
        let Layout { shape, strides, mut offset } = extended(target, 1).layout;
        let (mut sizes, mut corner) = (Vec::new(), Vec::new());
        for (axis, &stride) in strides.iter().enumerate() {
            let start = offset.checked_div(stride)?;
            let end = start + shape[axis] as i64;
            let pitch = if axis == 0 { end * stride } else { strides[axis - 1] };
            if stride < 0 || pitch % stride != 0 || end * stride > pitch {
                return None;
            }
            offset %= stride;
            corner.push(start as usize);
            sizes.push((pitch / stride) as usize);
        }
        Some(Self {
            leaves: self.leaves.iter().map(|leaf| extended(leaf, 0)).collect(),
            targets: vec![Leaf { layout: Layout::dense(&sizes), ..*target }],
            covered: Some(Covered { corner, sizes: shape.to_vec() }),
            sizes,
            ..*self
        })
    }

    /// The positions along the inner axes.
    pub fn inner_len(&self) -> u64 {
        len(&self.sizes[self.outer..])
    }

    /// The positions in a run, for code of `cost`: 16 bytes of the widest type, and whole words of every output.
    pub fn width(&self, cost: u32, most: u32) -> u32 {
        let arrays = || self.leaves.iter().chain(&self.targets).filter(|leaf| leaf.is_elements());
        let mut width = (16 / arrays().map(|leaf| leaf.ty.size()).fold(1, u32::max)).min(most);
        if arrays().any(|leaf| self.reach(leaf, width) == Reach::Each) {
            width = width.min(4);
        }
        while width > 1 && width.saturating_mul(cost) > super::RUN_COST {
            width /= 2;
        }
        // Lanes that store single elements fill whole sectors of memory only if each takes the one after its neighbour's.
        let is_scattered = |leaf| self.reach(leaf, width) != Reach::Run;
        let least = self.targets.iter().map(|leaf| 4 / leaf.ty.size()).fold(1, u32::max);
        if self.targets.iter().filter(|leaf| leaf.is_elements()).any(is_scattered) { least } else { width.max(least) }
    }

    pub(super) fn reach(&self, leaf: &Leaf, width: u32) -> Reach {
        let (Layout { strides, offset, .. }, last) = (&leaf.layout, self.sizes.len() - 1);
        if width == 1 || !leaf.is_elements() || (self.covered.is_some() && leaf.layout.shape[..] != self.sizes) {
            return Reach::Each;
        }
        if self.is_staggered {
            return match (strides[last], leaf.ty.size()) {
                (0, _) => Reach::Same,
                (1, size @ ..4) if width * size >= 4 => Reach::Shifted,
                _ => Reach::Each,
            };
        }
        let is_aligned = |strides: &[i64]| strides.iter().chain([offset]).all(|step| step % i64::from(width) == 0);
        let stays_in_row = self.sizes[last].is_multiple_of(width as usize);
        if strides[last] == 0 && (stays_in_row || strides[self.outer..].iter().all(|&stride| stride == 0)) {
            return Reach::Same;
        }
        let is_flat = Layout::of(leaf.layout.axes().skip(self.outer), 0).is_contiguous();
        let is_in_row = stays_in_row && strides[last] == 1;
        let is_run = (is_flat && is_aligned(&strides[..self.outer])) || (is_in_row && is_aligned(&strides[..last]));
        match (width * leaf.ty.size(), leaf.ty.size()) {
            (4..=16, _) if is_run => Reach::Run,
            (4..=16, ..4) if is_flat || is_in_row => Reach::Shifted,
            _ => Reach::Each,
        }
    }

    /// As [`reach`](Self::reach), for an output in a buffer of `bytes`. A wide store may overshoot only into padding,
    /// or into what it keeps.
    pub(super) fn reach_to_write(&self, target: &Leaf, width: u32, bytes: u64) -> Reach {
        let ends_buffer = (target.layout.offset as u64 + self.inner_len()) * u64::from(target.ty.size()) == bytes
            && target.layout.strides[..self.outer].iter().all(|&stride| stride == 0);
        match self.reach(target, width) {
            Reach::Run if ends_buffer || self.covered.is_some() || self.inner_len().is_multiple_of(width.into()) => {
                Reach::Run
            }
            _ => Reach::Each,
        }
    }
}
