//! Bad input.

use lanework::prelude::*;
use lanework::{Edges, Error, Team};

use super::STRIP;
use crate::harness::{builder, open, open_small, refused};

gpu_tests! {
    async fn a_rule_that_does_not_suit_its_grid_is_refused() {
        let gpu = open().await?;
        let grid = Array::<f32>::zeros(&gpu, [4, 4])?;
        let run = |rule: &dyn Fn(&Field<f32>) -> Expr<f32>| Stencil::new(rule).run(&grid, 1);
        refused(run(&|u| u.at([1])), &["offset [1]", "rank 1", "[4, 4]"]);
        refused(Stencil::new(|u| u.at([0; 3])).apply(&grid), &["offset [0, 0, 0]", "rank 3"]);
        refused(run(&|u| u.coordinate(2).cast()), &["axis 2", "[4, 4]"]);
        assert!(matches!(refused(run(&|u| u.at([0, 33])), &["[0, 33]", "32"]), Error::Limit(_)));
        refused(run(&|u| u.at([i32::MIN, 0])), &["limit"]);
        refused(run(&|u| (0..20_000).fold(u.at([0, 0]), |x, _| x + 1.0)), &["10000 operations"]);
        refused(run(&|u| (0..33 * 33).fold(0.0.into(), |sum, i| sum + u.at([i / 33, i % 33]))), &["1024 cells"]);

        let (wide, padded) = (Array::<f32>::zeros(&gpu, [4, 5])?, grid.pad([[0, 0], [0, 1]], Pad::Edge)?);
        refused(run(&|u| u.at([0, 0]) * &wide), &["an array in a rule", "[4, 5]", "[4, 4]"]);
        refused(run(&|_| Field::coefficient("speed", &wide).at([0, 0])), &["`speed`", "[4, 5]", "[4, 4]"]);
        refused(run(&|_| padded.clone()), &["an array in a rule", "[4, 5]", "[4, 4]"]);
        let [cell, index] = ["cell", "index"].map(|name| Field::<f32>::new(name).at([0, 0]));
        refused((cell + wide.take(index.cast::<u32>(), 0)?).take(1, 0), &["take", "only inside its stencil"]);
        let foreign = Array::<f32>::zeros(&open().await?, [4, 4])?;
        refused(run(&|u| u.at([0, 0]) + &foreign), &["another device"]);

        let shift = Stencil::new(|u| u.at([0, 1]));
        for shape in [&[][..], &[1, 1, 4, 4]] {
            refused(shift.run(&Array::<f32>::zeros(&gpu, shape)?, 1), &["1, 2 or 3 axes"]);
        }
        refused(shift.clone().boundary_at(Edges::low(2), Boundary::Mirror).run(&grid, 1), &["boundary", "axis 2"]);
        refused(shift.build(&gpu, [1 << 20; 2], 1), &["limit"]);
        refused(shift.build(&gpu, [4, 4], 1)?.run(grid.buffer()?, &mut gpu.zeros(15)?), &["`after` has 15", "[4, 4]"]);
    }

    async fn fields_that_do_not_belong_together_are_refused() {
        let gpu = open().await?;
        let (state, small, large) = (Array::<i32>::zeros(&gpu, [2, 3])?, Array::zeros(&gpu, [3])?, Array::zeros(&gpu, [4])?);
        let ([u, v, w], k) = (["u", "v", "w"].map(Field::<i32>::new), Field::coefficient("k", &small));
        let pair = Stencil::of([&u, &v]);
        let swap = pair.clone().stage([(&u, v.at([0])), (&v, u.at([0]))]);
        refused(swap.state([&small, &large]), &["different shapes", "`u` has [3]", "`v` [4]"]);
        refused(swap.state([&small]), &["1 arrays", "2 fields"]);
        refused(swap.run(&large, 1), &["2 fields", "[4]"]);
        refused(swap.field(&state, &w), &["`w`", "not one of its fields"]);
        refused(swap.apply(&state), &["apply_fields"]);
        refused(swap.clone().boundary_at(Edges::all().of(&w), Boundary::Mirror).run(&state, 1), &["`w`"]);
        refused(pair.run(&state, 1), &["needs a stage"]);
        refused(pair.clone().stage([(&u, w.at([0]))]).run(&state, 1), &["reads `w`"]);
        refused(pair.clone().stage([(&k, k.at([0]))]).run(&state, 1), &["writes `k`"]);
        refused(pair.stage([(&u, 1.into()), (&u, 2.into())]).run(&state, 1), &["`u` twice"]);
        refused(Stencil::of([&u, &u]).stage([(&u, 1.into())]).run(&state, 1), &["`u`", "twice"]);
        refused(Stencil::of([&u, &k]).stage([(&u, 1.into())]).run(&state, 1), &["`k`", "coefficient"]);
        refused((0..65).fold(swap, |stencil, _| stencil.stage([(&u, 1.into())])).run(&state, 1), &["66 stages", "64"]);
        refused((u.at([0]) + &small).eval(), &["only inside its stencil"]);
    }

    async fn bad_probes_and_options_are_refused_and_leave_the_state() {
        let gpu = open().await?;
        let (mut state, shift) = (Array::from_slice(&gpu, [2, 2], &[1, 2, 3, 4])?, Stencil::new(|u| u.at([0, 1])));
        let mut record = |stencil: Stencil<i32>, steps| stencil.record(&mut state, steps);
        refused(record(shift.clone().probe([0, 2]), 1), &["probe [0, 2]", "[2, 2]"]);
        refused(record(shift.clone().probe([0]), 1), &["probe [0]"]);
        refused(record((0..1025).fold(shift.clone(), |stencil, _| stencil.probe([0, 0])), 1), &["1025 probes", "1024"]);
        refused(record(shift.clone().probe([0, 0]), u64::MAX), &["record", "limit"]);
        refused(record(shift.clone().steps_per_pass(0), 1), &["0 steps"]);
        refused(record(shift.clone().steps_per_pass(u32::MAX), 100), &["at most"]);
        refused(record(shift.clone().team(Team { lanes: [1, 0], ..STRIP }), 1), &["0 invocations"]);
        refused(record(shift.clone().team(Team { lanes: [u32::MAX; 2], ..STRIP }), 1), &["invocations"]);
        refused(record(shift.clone().team(Team { cells: [1, 3], ..STRIP }), 1), &["1, 2 or 4"]);
        refused(record(shift.clone().team(Team { in_flight: 0, ..STRIP }), 1), &["in flight"]);
        refused(record(shift.clone().team(Team { lanes: [1, 7], shuffles: true, ..STRIP }), 1), &["subgroups"]);
        refused(record(shift.clone().team(Team { lanes: [1, 1], ..STRIP }), 1), &["does not fit"]);
        assert_eq!(state.read().await?, [1, 2, 3, 4]);
    }

    async fn what_a_device_lacks_is_named() {
        let plain = builder().webgpu_defaults().open().await?;
        refused(Stencil::<f64>::new(|u| u.at([1])).build(&plain, [4], 1), &["f64", "SHADER_"]);
        refused(Stencil::<f32>::new(|u| u.at([1]).cast::<i64>().cast()).build(&plain, [4], 1), &["SHADER_INT64"]);
        let small = open_small().await?;
        let (mask, level) = (Array::<bool>::zeros(&small, [4])?, Array::<f32>::zeros(&small, [4])?);
        refused(Stencil::<f32>::new(|u| mask.select(u.at([0]), &level)).probe([0]).build(&small, [4], 1), &["2 types", "limit of 4"]);
    }
}
