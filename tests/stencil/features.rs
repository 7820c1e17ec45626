//! What the random rules leave out.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::wgpu::Limits;
use lanework::{Complex, f16};

use super::model::{Model, Rule, Term, assert_close};
use super::{Call, STRIP, check, square};
use crate::harness::{builder, effort, floats, open};

fn life(alive: &Field<bool>) -> Expr<bool> {
    let around = square(1).into_iter().map(|offset| alive.at(offset).cast::<u32>()).reduce(|a, b| a + b).unwrap();
    around.equal(3) | (around.equal(4) & alive.at([0, 0]))
}

gpu_tests! {
    async fn nineteen_fields_and_ten_coefficients_fit_eight_bindings() {
        let (gpu, mut rng) = (builder().limits(Limits::defaults()).open().await?, Rng::with_seed(1));
        let cube = (0..27).map(|i| vec![i / 9 - 1, i / 3 % 3 - 1, i % 3 - 1]);
        let rule = |(field, offset): (usize, Vec<i32>)| {
            let terms = [Term::Tap(field, offset), Term::Tap((field + 1) % 19, vec![0; 3]), Term::Tap(19 + field % 10, vec![0; 3])];
            Rule { field, terms: terms.map(|term| (term, rng.i32(..) | 1)).into() }
        };
        let stages = vec![cube.filter(|offset| offset.contains(&0)).enumerate().map(rule).collect()];
        let boundaries = vec![vec![[Boundary::Periodic; 2]; 3]; 29];
        let model = Model { grid: vec![5, 6, 7], fields: 19, boundaries, stages, first_step: 0 };
        check(&gpu, model, 3, Call::Record, |stencil| stencil)?.await?;
    }

    async fn a_glider_crosses_a_grid_of_bools() {
        let gpu = open().await?;
        let glider = |shift: usize| {
            let mut cells = vec![false; 9 * 31];
            [[0, 1], [1, 2], [2, 0], [2, 1], [2, 2]].iter().for_each(|[y, x]| cells[(y + shift) % 9 * 31 + (x + shift) % 31] = true);
            cells
        };
        let life = Stencil::new(life).boundary(Boundary::Periodic).team(STRIP).steps_per_pass(2);
        let mut state = Array::from_slice(&gpu, [9, 31], &glider(0))?;
        life.run_in_place(&mut state, 4 * 30)?;
        assert_eq!(state.read().await?, glider(30));
        let mut after = gpu.empty(9 * 31)?;
        life.build(&gpu, [9, 31], 4)?.run(state.buffer()?, &mut after)?;
        assert_eq!(after.read().await?, glider(31).into_iter().map(u8::from).collect::<Vec<_>>());
    }

    async fn halves_and_complex_numbers_step() {
        let gpu = open().await?;
        let halves: Vec<_> = (0..44u8).map(f16::from).collect();
        let drift = Stencil::<f16>::new(|u| u.at([1]) + 0.5).boundary(Boundary::Constant(-8.0)).team(STRIP).probe([43]);
        let mut state = Array::from_slice(&gpu, [44], &halves)?;
        assert_eq!(drift.record(&mut state, 2)?.read().await?, [f16::from_f32(-7.5); 2]);
        let exact = (3..45u8).map(f32::from).chain([-7.0, -7.5]).map(f16::from_f32);
        assert_eq!(state.read().await?, exact.collect::<Vec<_>>());

        let turn = Stencil::<Complex<f32>>::new(|u| u.at([-1]) * Complex::I).boundary(Boundary::Constant(2.0)).team(STRIP);
        let state = Array::from_slice(&gpu, [3], &[Complex::new(1.0, 5.0); 3])?;
        assert_eq!(turn.run(&state, 2)?.read().await?, [Complex::new(0.0, 2.0), Complex::new(-2.0, 0.0), Complex::new(-1.0, -5.0)]);
    }

    async fn a_rule_reads_masks_rows_and_single_numbers() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(2));
        let (start, row, is_wall) = (floats(&mut rng, 7 * 36), floats(&mut rng, 36), (0..7 * 36).map(|_| rng.bool()).collect::<Vec<_>>());
        let (gain, walls) = (Array::from_slice(&gpu, [], &[0.5f32])?, Array::from_slice(&gpu, [7, 36], &is_wall)?);
        let (added, [y, _]) = (Array::from_slice(&gpu, [36], &row)?, Expr::coordinates(&gpu, [7, 36])?);
        let stencil = Stencil::new(|u| walls.select(y.cast::<f32>(), u.at([0, 1]) * &gain + &added)).boundary(Boundary::Periodic);
        let step = |old: Vec<f32>| -> Vec<f32> {
            let cell = |i: usize| if is_wall[i] { (i / 36) as f32 } else { old[i / 36 * 36 + (i + 1) % 36] * 0.5 + row[i % 36] };
            (0..old.len()).map(cell).collect()
        };
        let (state, exact) = (Array::from_slice(&gpu, [7, 36], &start)?, step(step(start)));
        for stencil in [stencil.clone().team(STRIP), stencil.clone().unfused()] {
            assert_close(&stencil.run(&state, 2)?.read().await?, &exact, &stencil);
        }
        assert_close(&stencil.apply(stencil.apply(&state)?)?.eval()?.read().await?, &exact, &"two applications");
    }

    async fn a_rule_calls_a_users_function() {
        let gpu = open().await?;
        let gap = lanework::Function::<fn(i32, i32) -> i32>::new("gap", "fn gap(a: i32, b: i32) -> i32 { return abs(a - b); }")?;
        let (a, b) = (Field::<i32>::new("a"), Field::new("b"));
        let stencil = Stencil::of([&a, &b]).stage([(&a, gap.call(a.at([0]), a.at([1])))]).stage([(&b, gap.call(a.at([0]), b.at([0])))]);
        let state = Array::from_slice(&gpu, [2, 3], &[1, 5, 2, 9, 0, 0])?;
        for stencil in [stencil.clone().team(STRIP), stencil.unfused()] {
            assert_eq!(stencil.run(&state, 1)?.read().await?, [4, 3, 2, 5, 3, 2]);
        }
    }

    async fn scalars_arrays_sizes_and_steps_change_with_no_compile() {
        let gpu = open().await?;
        let mut compiled = None;
        for n in 2..effort(8, 40) {
            let ones = Array::from_slice(&gpu, [n, 4], &vec![1; n * 4])?;
            let stencil = Stencil::new(|u| u.at([0, 1]) * n as u32 + &ones + u.step()).boundary(Boundary::Constant(n as f64));
            let n = n as u32;
            let after = stencil.starting_at(n).run(&ones, 1)?.read().await?;
            assert_eq!(after[..4], [2 * n + 1, 2 * n + 1, 2 * n + 1, n * n + 1 + n]);
            assert_eq!(gpu.stats().compiled_pipelines, *compiled.get_or_insert(gpu.stats().compiled_pipelines));
        }
    }

    async fn a_kernel_goes_on_from_any_step() {
        let gpu = open().await?;
        let mut kernel = Stencil::<u32>::new(|u| u.step()).probe([1]).unfused().build(&gpu, [2], 3)?;
        kernel.start_at(u32::MAX);
        assert_eq!(kernel.record(&gpu.zeros(2)?, &mut gpu.empty(2)?)?.read().await?, [u32::MAX, 0, 1]);
    }

    async fn a_run_takes_one_scratch_copy_and_short_submissions() {
        const BYTES: u64 = 2 * 256 * 256 * 4;
        let gpu = builder().max_cost(20_000_000).open().await?;
        let (a, b) = (Field::new("a"), Field::new("b"));
        let stencil = Stencil::of([&a, &b]).stage([(&a, b.at([0, 1]) + 1)]).stage([(&b, a.at([0, -1]))]).boundary(Boundary::Periodic);
        let mut state = Array::<i32>::zeros(&gpu, [2, 256, 256])?;
        gpu.finish().await?;
        let before = gpu.stats();
        stencil.clone().unfused().run_in_place(&mut state, 50)?;
        stencil.clone().team(STRIP).steps_per_pass(2).run_in_place(&mut state, 50)?;
        gpu.finish().await?;
        let after = gpu.stats();
        assert!(after.allocated_bytes < before.allocated_bytes + 2 * BYTES, "{before:?} {after:?}");
        assert!(after.submissions - before.submissions >= 40, "{before:?} {after:?}");
        assert_eq!(stencil.field(&state, &b)?.read().await?, [100; 256 * 256]);
    }

    async fn small_cells_on_an_odd_width_take_one_scratch_copy_too() {
        const SHAPE: [usize; 3] = [2, 1638, 5];
        const LEN: usize = SHAPE[0] * SHAPE[1] * SHAPE[2];
        async fn check<T: lanework::Element<Stored = T> + lanework::Pod + PartialEq + std::fmt::Debug>(cell: fn(u8) -> T) -> crate::harness::Outcome {
            let (gpu, [a, b]) = (open().await?, ["a", "b"].map(Field::<T>::new));
            let drift = Stencil::of([&a, &b]).stage([(&a, b.at([0, 1])), (&b, a.at([1, 0]))]).boundary(Boundary::Periodic);
            let after = |pairs: usize| (0..LEN).map(move |i| (i / 8190, (i % 8190 / 5 + pairs) % 1638, (i + pairs) % 5));
            let after = |pairs| after(pairs).map(|(f, y, x)| cell((f * 101 + y * 7 + x) as u8)).collect::<Vec<_>>();
            let within = |copies: usize| gpu.stats().allocated_bytes as usize <= copies * (LEN + 4) * size_of::<T>();

            let mut state = Array::from_slice(&gpu, SHAPE, &after(0))?;
            drift.clone().unfused().run_in_place(&mut state, 4)?;
            assert!(within(2), "{:?}", gpu.stats());
            let mut result = gpu.empty(LEN)?;
            drift.team(STRIP).steps_per_pass(2).build(&gpu, SHAPE, 6)?.run(state.buffer()?, &mut result)?;
            assert!(within(3), "{:?}", gpu.stats());
            assert_eq!(result.read().await?, after(5));
            Ok(())
        }
        check(|byte| byte).await?;
        check(f16::from).await?;
    }

    async fn a_state_that_is_shared_keeps_its_value_for_the_others() {
        let gpu = open().await?;
        let mut state = Array::from_slice(&gpu, [4], &[1, 2, 3, 4])?;
        let old = state.clone();
        Stencil::new(|u| u.at([0]) + &old).unfused().run_in_place(&mut state, 2)?;
        assert_eq!((state.read().await?, old.read().await?), (vec![3, 6, 9, 12], vec![1, 2, 3, 4]));
    }

    async fn degenerate_rules_and_grids_work() {
        let gpu = open().await?;
        let constant = Stencil::<f32>::new(|_| 3.0.into());
        let (zeros, empty) = (Array::zeros(&gpu, [2, 3])?, Array::zeros(&gpu, [0, 3])?);
        assert_eq!(constant.run(&zeros, 1)?.read().await?, [3.0; 6]);
        assert_eq!(constant.apply(&zeros)?.eval()?.read().await?, [3.0; 6]);
        assert_eq!(constant.run(&empty, 5)?.shape(), [0, 3]);
        assert_eq!(constant.apply(&empty)?.shape()?, [0, 3]);
        assert_eq!(constant.record(&mut zeros.clone(), 1)?.shape(), [1, 0]);
        constant.unfused().build(&gpu, [2, 3], u64::MAX)?;
    }
}
