//! Stencils, against a plain loop in `f64`.

use std::ops::{Add, Div, Mul, Sub};

use fastrand::Rng;
use lanework::prelude::*;
use lanework::{Error, StencilBuilder};

use crate::harness::{Check, all, floats, open, open_small, refused};

const BOUNDARIES: [Boundary; 2] = [Boundary::Periodic, Boundary::Fixed];

/// A weighted mean of some cells, damped by the product of the first and the last.
#[derive(Debug)]
struct Rule {
    taps: Vec<([i32; 2], f32)>,
    damped: bool,
}

impl Rule {
    fn new(rng: &mut Rng, offsets: &[[i32; 2]], damped: bool) -> Self {
        let weights: Vec<_> = offsets.iter().map(|_| 0.2 + rng.f32()).collect();
        let total: f32 = weights.iter().sum();
        Self { taps: offsets.iter().zip(weights).map(|(&at, weight)| (at, weight / total)).collect(), damped }
    }

    fn five_point(rng: &mut Rng) -> Self {
        Self::new(rng, &[[0, 0], [-1, 0], [1, 0], [0, -1], [0, 1]], false)
    }

    fn random(rng: &mut Rng, reach: i32) -> Self {
        let offsets: Vec<_> = (0..rng.usize(1..7)).map(|_| [0; 2].map(|_| rng.i32(-reach..=reach))).collect();
        let damped = rng.bool();
        Self::new(rng, &offsets, damped)
    }

    fn apply<V>(&self, at: impl Fn([i32; 2]) -> V) -> V
    where
        V: From<f32> + Add<V, Output = V> + Sub<V, Output = V> + Mul<V, Output = V> + Div<V, Output = V>,
    {
        let mean = self.taps.iter().map(|&(offset, weight)| at(offset) * V::from(weight)).reduce(V::add).unwrap();
        let (first, last) = (self.taps[0].0, self.taps[self.taps.len() - 1].0);
        if self.damped { mean / (V::from(1.1) - at(first) * at(last) * V::from(0.05)) } else { mean }
    }

    fn stencil(&self, boundary: Boundary) -> Stencil {
        Stencil::new(|u| self.apply(|offset| u.at(offset))).boundary(boundary)
    }

    fn step(&self, grid: &[f64], [height, width]: [usize; 2], boundary: Boundary) -> Vec<f64> {
        let (height, width) = (height as i32, width as i32);
        let cell = |i: i32| {
            let (y, x) = (i / width, i % width);
            let inside =
                |&([dy, dx], _): &([i32; 2], f32)| (0..height).contains(&(y + dy)) && (0..width).contains(&(x + dx));
            if boundary == Boundary::Fixed && !self.taps.iter().all(inside) {
                return grid[i as usize];
            }
            self.apply(|[dy, dx]| grid[((y + dy).rem_euclid(height) * width + (x + dx).rem_euclid(width)) as usize])
        };
        (0..height * width).map(cell).collect()
    }

    fn check(
        &self,
        gpu: &Gpu,
        shape: [usize; 2],
        steps: u64,
        boundary: Boundary,
        options: impl FnOnce(StencilBuilder) -> StencilBuilder,
    ) -> Result<impl Check, Error> {
        let start = floats(&mut Rng::with_seed(shape[0] as u64), shape[0] * shape[1]);
        let mut after = gpu.upload(&vec![f32::NAN; start.len()])?;
        options(self.stencil(boundary).builder(shape, steps)).build(gpu)?.run(&gpu.upload(&start)?, &mut after)?;
        let exact = (0..steps)
            .fold(start.iter().map(|&x| x.into()).collect(), |grid: Vec<_>, _| self.step(&grid, shape, boundary));
        let read = after.read();
        Ok(async move {
            for (i, (got, exact)) in read.await?.into_iter().zip(exact).enumerate() {
                let error = (f64::from(got) - exact).abs();
                assert!(
                    error < 1e-5,
                    "{self:?} on {shape:?}, {steps} steps, {boundary:?}: cell {i} is {got}, not {exact}"
                );
            }
            Ok(())
        })
    }
}

gpu_tests! {
    async fn every_size_up_to_past_two_strips_is_right() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(1));
        let rule = Rule::five_point(&mut rng);
        for boundary in BOUNDARIES {
            let shapes = (1..=520).map(|width| [1 + width % 7, width]).chain((1..=70).map(|height| [height, 1 + height % 9]));
            all(shapes.map(|shape| rule.check(&gpu, shape, 2, boundary, |options| options)).collect::<Result<_, _>>()?).await?;
        }
    }

    async fn long_runs_with_the_default_fusion_are_right() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(2));
        let rule = Rule::five_point(&mut rng);
        rule.check(&gpu, [530, 600], 25, Boundary::Periodic, |options| options)?.await?;
        rule.check(&gpu, [331, 817], 24, Boundary::Fixed, |options| options)?.await?;
        rule.check(&gpu, [3, 4], 24, Boundary::Periodic, |options| options)?.await?;
    }

    async fn every_number_of_passes_ends_in_the_output() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(3));
        let rule = Rule::new(&mut rng, &[[0, 1], [1, 0]], false);
        for steps in 0..=20 {
            rule.check(&gpu, [23, 40], steps, Boundary::Periodic, |options| options.steps_per_pass(3))?.await?;
        }
    }

    async fn random_rules_are_right_on_large_and_small_devices() {
        let mut rng = Rng::with_seed(4);
        for gpu in [open().await?, open_small().await?] {
            for case in 0..16 {
                let rule = Rule::random(&mut rng, [1, 2, 5, 32][case / 4]);
                let shape = [rng.usize(1..150), rng.usize(1..100) * if case % 4 < 2 { 4 } else { 3 }];
                rule.check(&gpu, shape, rng.u64(1..5), BOUNDARIES[case % 2], |options| options)?.await?;
            }
        }
    }

    async fn dense_windows_are_right_at_the_corners() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(5));
        for reach in [1, 2, 6] {
            let offsets: Vec<_> = (-reach..=reach).flat_map(|dy| (-reach..=reach).map(move |dx| [dy, dx])).collect();
            let rule = Rule::new(&mut rng, &offsets, false);
            for boundary in BOUNDARIES {
                rule.check(&gpu, [37, 70], 3, boundary, |options| options)?.await?;
            }
        }
    }

    async fn the_options_pick_the_kernel_and_keep_the_result() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(6));
        let rule = Rule::five_point(&mut rng);
        // A workgroup that is no whole number of subgroups goes through workgroup memory.
        for (steps_per_pass, workgroup_size) in [(1, 128), (2, 256), (5, 13), (13, 33)] {
            let options = |options: StencilBuilder| options.steps_per_pass(steps_per_pass).workgroup_size(workgroup_size);
            let wgsl = options(rule.stencil(Boundary::Fixed).builder([40, 90], 13)).build(&gpu)?.wgsl()?;
            assert!(wgsl.contains(&format!("// {steps_per_pass} steps")) && wgsl.contains(&format!("size({workgroup_size})")));
            assert_eq!(wgsl.contains("subgroupShuffle"), gpu.capabilities().subgroups.is_some() && workgroup_size % 2 == 0);
            rule.check(&gpu, [40, 90], 13, Boundary::Fixed, options)?.await?;
        }
    }

    async fn scalars_and_sizes_change_with_no_compile() {
        let gpu = open().await?;
        for scale in 1..20 {
            let grid = Array::from_slice(&gpu, [scale, 4], &vec![1.0; scale * 4])?;
            let after = Stencil::new(|u| u.at([0, 0]) * scale as f32).run(&grid, 2)?;
            assert_eq!(after.read().await?, vec![(scale * scale) as f32; scale * 4]);
        }
        assert_eq!(gpu.stats().compiled_pipelines, 1);
    }

    async fn degenerate_rules_and_grids_work() {
        let gpu = open().await?;
        let constant = Stencil::new(|_| 3.0.into());
        assert_eq!(constant.run(&Array::zeros(&gpu, [2, 3])?, 1)?.read().await?, [3.0; 6]);
        assert_eq!(constant.run(&Array::zeros(&gpu, [0, 3])?, 5)?.shape(), [0, 3]);
        constant.builder([2, 3], u64::MAX).build(&gpu)?;
    }

    async fn what_cannot_be_run_is_refused() {
        let gpu = open().await?;
        let (grid, shift) = (Array::zeros(&gpu, [4, 4])?, Stencil::new(|u| u.at([0, 1])));
        refused(shift.run(&Array::zeros(&gpu, [4])?, 1), &["two axes", "[4]"]);
        assert!(matches!(refused(Stencil::new(|u| u.at([0, 33])).run(&grid, 1), &["[0, 33]", "32"]), Error::Limit(_)));
        refused(Stencil::new(|u| u.at([i32::MIN, 0])).run(&grid, 1), &["limit"]);
        refused(Stencil::new(|u| u.at([0, 0]) * &grid).run(&grid, 1), &["holds an array"]);
        refused(Stencil::new(|u| (0..20_000).fold(u.at([0, 0]), |x, _| x + 1.0)).run(&grid, 1), &["10000 operations"]);
        let dense = Stencil::new(|u| (0..33 * 33).fold(0.0.into(), |sum, i| sum + u.at([i / 33, i % 33])));
        refused(dense.run(&grid, 1), &["1089 cells", "1024"]);
        refused(shift.builder([4, 4], 1).steps_per_pass(0).build(&gpu), &["0 steps"]);
        refused(shift.builder([4, 4], 1).steps_per_pass(u32::MAX).build(&gpu), &["at most"]);
        refused(shift.builder([4, 4], 1).workgroup_size(0).build(&gpu), &["0 invocations"]);
        refused(shift.builder([1 << 20; 2], 1).build(&gpu), &["limit"]);
        refused(shift.builder([4, 4], 1).build(&gpu)?.run(grid.buffer()?, &mut gpu.zeros(15)?), &["`after` has 15", "[4, 4]"]);
    }
}
