//! Random stencils, as data that makes both a `Stencil` and a plain loop.

use std::fmt::Debug;

use fastrand::Rng;
use lanework::prelude::*;
use lanework::{Edges, Error, Number};

use crate::harness::{coordinates, fold};

pub const BOUNDARIES: [Boundary; 6] = [
    Boundary::Periodic,
    Boundary::Fixed,
    Boundary::Nearest,
    Boundary::Reflect,
    Boundary::Mirror,
    Boundary::Constant(3.0),
];

/// Integers wrap, so a wrong cell never fades, and results are exact.
pub trait Cell: Number {
    fn of(x: f64) -> Self;
    /// A random weight, such that `count` of them keep a float's sum from growing.
    fn weight(rng: &mut Rng, count: usize) -> Self;
    fn times_plus(self, factor: Self, sum: Self) -> Self;
    fn is_close(self, other: Self) -> bool;
}

macro_rules! cells {
    ($($integer:ty),*; $($float:ty: $tolerance:literal),*) => {
        $(impl Cell for $integer {
            fn of(x: f64) -> Self { x as Self }
            fn weight(rng: &mut Rng, _: usize) -> Self { (rng.u64(..) | 1) as Self }
            fn times_plus(self, factor: Self, sum: Self) -> Self { self.wrapping_mul(factor).wrapping_add(sum) }
            fn is_close(self, other: Self) -> bool { self == other }
        })*
        $(impl Cell for $float {
            fn of(x: f64) -> Self { x as Self }
            fn weight(rng: &mut Rng, count: usize) -> Self { ((0.5 + 0.5 * rng.f64()) / count as f64) as Self }
            fn times_plus(self, factor: Self, sum: Self) -> Self { self * factor + sum }
            fn is_close(self, other: Self) -> bool { (self - other).abs() <= $tolerance * other.abs().max(1.0) }
        })*
    };
}

cells!(u8, i32, u32, i64; f32: 2e-5, f64: 1e-13);

#[derive(Clone, Debug)]
pub enum Term {
    /// Fields are numbered before coefficients.
    Tap(usize, Vec<i32>),
    Coordinate(usize),
    Step,
}

/// A field's next value: a weighted sum.
#[derive(Clone, Debug)]
pub struct Rule<T> {
    pub field: usize,
    pub terms: Vec<(Term, T)>,
}

#[derive(Clone, Debug)]
pub struct Model<T> {
    pub grid: Vec<usize>,
    pub fields: usize,
    /// For each field and coefficient, each axis and each side.
    pub boundaries: Vec<Vec<[Boundary; 2]>>,
    pub stages: Vec<Vec<Rule<T>>>,
    pub first_step: u32,
}

impl<T: Cell> Model<T> {
    /// One field that is the weighted sum of its cells at `offsets`.
    pub fn of_window(rng: &mut Rng, grid: &[usize], offsets: &[Vec<i32>], boundary: Boundary) -> Self {
        let terms = offsets.iter().map(|at| (Term::Tap(0, at.clone()), T::weight(rng, offsets.len()))).collect();
        let (boundaries, stages) = (vec![vec![[boundary; 2]; grid.len()]], vec![vec![Rule { field: 0, terms }]]);
        Self { grid: grid.into(), fields: 1, boundaries, stages, first_step: 0 }
    }

    pub fn random(rng: &mut Rng, grid: &[usize], reach: i32) -> Self {
        let (fields, rank) = (rng.usize(1..4), grid.len());
        let all = fields + rng.usize(..3);
        let term = |rng: &mut Rng| match rng.u8(..12) {
            0 => Term::Coordinate(rng.usize(..rank)),
            1 => Term::Step,
            _ => Term::Tap(
                rng.usize(..all),
                (0..rank).map(|_| rng.i32(-reach..=reach) * i32::from(rng.u8(..3) > 0)).collect(),
            ),
        };
        let rule = |rng: &mut Rng, field: usize| {
            let count = rng.usize(1..5);
            Rule { field, terms: (0..count).map(|_| (term(rng), T::weight(rng, count))).collect() }
        };
        let stage = |rng: &mut Rng| {
            let first = rng.usize(..fields);
            (0..rng.usize(1..=fields)).map(|i| rule(rng, (first + i) % fields)).collect()
        };
        let stages = (0..rng.usize(1..3)).map(|_| stage(rng)).collect();
        let boundary = |rng: &mut Rng| match BOUNDARIES[rng.usize(..6)] {
            Boundary::Constant(_) => Boundary::Constant(rng.u8(..100).into()),
            other => other,
        };
        let common = rng.u8(..3).eq(&0).then(|| boundary(rng));
        let mut sides = || [(); 2].map(|()| common.unwrap_or_else(|| boundary(rng)));
        let boundaries = (0..all).map(|_| (0..rank).map(|_| sides()).collect()).collect();
        Self { grid: grid.into(), fields, boundaries, stages, first_step: rng.u32(..50) }
    }

    pub fn cells(&self) -> usize {
        self.grid.iter().product()
    }

    pub fn shape(&self) -> Vec<usize> {
        [&[self.fields], &self.grid[..]].concat()
    }

    /// Random values for the fields, and then the coefficients.
    pub fn values(&self, rng: &mut Rng) -> Vec<T> {
        (0..self.boundaries.len() * self.cells()).map(|_| T::weight(rng, 1)).collect()
    }

    pub fn stencil(&self, gpu: &Gpu, values: &[T]) -> Result<Stencil<T>, Error> {
        let coefficient =
            |values| Ok(Field::coefficient("a coefficient", &Array::from_slice(gpu, &self.grid, values)?));
        Ok(self.stencil_with(
            values.chunks(self.cells()).skip(self.fields).map(coefficient).collect::<Result<_, Error>>()?,
        ))
    }

    pub fn stencil_with(&self, coefficients: Vec<Field<T>>) -> Stencil<T> {
        let fields: Vec<_> = (0..self.fields).map(|i| Field::new(format!("field {i}"))).chain(coefficients).collect();
        let weighted = |(term, weight): &(Term, T)| {
            let value = match term {
                Term::Tap(field, offset) => fields[*field].at(offset),
                Term::Coordinate(axis) => (fields[0].coordinate(*axis) & 127).cast(),
                Term::Step => (fields[0].step() & 127).cast(),
            };
            value * *weight
        };
        let rule =
            |rule: &Rule<T>| (&fields[rule.field], rule.terms.iter().map(weighted).reduce(|a, b| a + b).unwrap());
        let mut stencil = Stencil::of(&fields[..self.fields]).starting_at(self.first_step);
        for stage in &self.stages {
            stencil = stencil.stage(stage.iter().map(rule));
        }
        for (field, axes) in fields.iter().zip(&self.boundaries) {
            for (axis, &[low, high]) in axes.iter().enumerate() {
                stencil = stencil
                    .boundary_at(Edges::axis(axis).of(field), low)
                    .boundary_at(Edges::high(axis).of(field), high);
            }
        }
        stencil
    }

    /// Takes step number `step` of the run on the host.
    pub fn step(&self, values: &mut [T], step: u32) {
        for stage in &self.stages {
            let old = values.to_vec();
            for (rule, cell) in stage.iter().flat_map(|rule| (0..self.cells()).map(move |cell| (rule, cell))) {
                if let Some(new) = self.next(rule, &old, &coordinates(&self.grid, cell), self.first_step + step) {
                    values[rule.field * self.cells() + cell] = new;
                }
            }
        }
    }

    /// The cell's next value, unless it is fixed.
    fn next(&self, rule: &Rule<T>, old: &[T], at: &[usize], step: u32) -> Option<T> {
        let mut sum = T::default();
        for (term, weight) in &rule.terms {
            let value = match term {
                Term::Coordinate(axis) => T::of((at[*axis] & 127) as f64),
                Term::Step => T::of((step & 127).into()),
                Term::Tap(field, offset) => {
                    let (mut index, mut constant) = (*field, None);
                    for (axis, &size) in self.grid.iter().enumerate() {
                        let (to, side) = (at[axis] as i64 + i64::from(offset[axis]), usize::from(offset[axis] > 0));
                        if !(0..size as i64).contains(&to) && self.boundaries[rule.field][axis][side] == Boundary::Fixed
                        {
                            return None;
                        }
                        let folded = fold(to, size, self.boundaries[*field][axis][side]);
                        constant = constant.or(folded.err());
                        index = index * size + folded.unwrap_or(0);
                    }
                    constant.map_or(old[index], T::of)
                }
            };
            sum = value.times_plus(*weight, sum);
        }
        Some(sum)
    }
}

#[track_caller]
pub fn assert_close<T: Cell>(got: &[T], exact: &[T], what: &impl Debug) {
    assert_eq!(got.len(), exact.len(), "{what:?}");
    if let Some(i) = (0..got.len()).find(|&i| !got[i].is_close(exact[i])) {
        panic!("element {i} is {:?}, not {:?}, for {what:?}", got[i], exact[i]);
    }
}
