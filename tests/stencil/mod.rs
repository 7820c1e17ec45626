//! Stencils, against a plain loop.

mod features;
mod gathers;
pub mod model;
mod refusals;

use fastrand::Rng;
use lanework::prelude::*;
use lanework::wgpu::DeviceType;
use lanework::{Error, Team};

use self::model::{BOUNDARIES, Cell, Model, assert_close};
use crate::arrays::host::has_64_bits;
use crate::harness::tunings::{open_tunable, tuned};
use crate::harness::{Check, Outcome, all, builder, coordinates, effort, open, open_small};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Call {
    Run,
    /// From a view whose rows are not contiguous.
    RunOnView,
    InPlace,
    Record,
    Expression,
}

/// Compares `steps` steps of `model`, with the options that `tune` sets, with the host's.
fn check<T: Cell>(
    gpu: &Gpu,
    model: Model<T>,
    steps: u32,
    call: Call,
    tune: impl FnOnce(Stencil<T>) -> Stencil<T>,
) -> Result<impl Check, Error> {
    let mut rng = Rng::with_seed(model.cells() as u64);
    let (mut values, shape, len) = (model.values(&mut rng), model.shape(), model.fields * model.cells());
    let probes: Vec<_> = [0, len - 1].into_iter().chain((0..3).map(|_| rng.usize(..len))).collect();
    let stencil = tune(model.stencil(gpu, &values)?);
    let stencil = probes.iter().fold(stencil, |stencil, &probe| stencil.probe(coordinates(&shape, probe)));
    let (mut state, mut record) = (Array::from_slice(gpu, &shape, &values[..len])?, None);
    match call {
        Call::Run => state = stencil.run(&state, steps.into())?,
        Call::RunOnView => {
            let turned = state.transpose()?.flip(0)?.contiguous()?;
            state = stencil.run(&turned.flip(0)?.transpose()?, steps.into())?;
        }
        Call::InPlace => stencil.run_in_place(&mut state, steps.into())?,
        Call::Record => record = Some(stencil.record(&mut state, steps.into())?.read()),
        Call::Expression => {
            assert_eq!(steps, 1);
            let fields = stencil.apply_fields(&state)?.iter().map(Expr::eval).collect::<Result<Vec<_>, _>>()?;
            state = stencil.state(&fields)?;
        }
    }
    assert_eq!(state.shape(), shape);

    let (read, mut samples) = (state.read(), Vec::new());
    for step in 0..steps {
        model.step(&mut values, step);
        samples.extend(probes.iter().map(|&probe| values[probe]));
    }
    Ok(async move {
        assert_close(&read.await?, &values[..len], &(steps, call, &model));
        if let Some(record) = record {
            assert_close(&record.await?, &samples, &(steps, probes, &model));
        }
        Ok(())
    })
}

fn random_grid(rng: &mut Rng, rank: usize) -> Vec<usize> {
    let most = [900, 110, 28][rank - 1];
    let mut grid: Vec<_> = (0..rank).map(|_| rng.usize(1..=most).max(rng.usize(1..most / 2))).collect();
    if rng.bool() {
        grid[rank - 1] = grid[rank - 1].next_multiple_of(4);
    }
    grid
}

const CALLS: [Call; 4] = [Call::Record, Call::Run, Call::InPlace, Call::RunOnView];

/// Tries random stencils on random teams, until `cases` have fitted.
async fn on_random_teams<T: Cell>(gpu: &Gpu, seed: u64, cases: usize, tiled: bool, shuffles: bool) -> Outcome {
    let narrowest = gpu.capabilities().subgroups.as_ref().map(|widths| *widths.start());
    let (mut rng, mut checks) = (Rng::with_seed(seed), Vec::new());
    for _ in 0..100 * cases {
        let rank = if tiled { 2 + checks.len() % 2 } else { 1 + usize::from(checks.len() % 4 < 3) };
        let (grid, reach) = (random_grid(&mut rng, rank), [1, 1, 2, 5][rng.usize(..4)]);
        let row = narrowest.filter(|_| shuffles).map_or(rng.u32(5..14), |width| width.min(16));
        let columns = if size_of::<T>() == 1 { 4 } else { [1, 2, 4, 4][rng.usize(..4)] };
        let (lanes, cells) = if tiled { ([8, row], [rng.u32(1..3), columns]) } else { ([1, row], [1, columns]) };
        let team = Team { tiled, lanes, cells, shuffles: shuffles && narrowest.is_some(), in_flight: rng.u32(1..4) };
        let (model, per_pass) = (Model::<T>::random(&mut rng, &grid, reach), rng.u32(1..4));
        let steps = per_pass * rng.u32(1..6) + u32::from(rng.u8(..4) == 0);
        let call = CALLS[(checks.len() + seed as usize) % 4];
        match check(gpu, model, steps, call, move |stencil| stencil.team(team).steps_per_pass(per_pass)) {
            Err(Error::Limit(_)) => {}
            check => checks.push(check?),
        }
        if checks.len() == cases {
            return all(checks).await;
        }
    }
    panic!("only {} of {cases} stencils fitted their teams", checks.len());
}

/// Tries random stencils with the options that `tune` sets.
async fn on_random_grids<T: Cell>(gpu: &Gpu, seed: u64, cases: usize, tune: fn(Stencil<T>) -> Stencil<T>) -> Outcome {
    let mut rng = Rng::with_seed(seed);
    let case = |case: usize| {
        let grid = random_grid(&mut rng, 1 + case % 3);
        let model = Model::<T>::random(&mut rng, &grid, [1, 2, 1, 32, 4][case % 5]);
        check(gpu, model, rng.u32(1..12), CALLS[case % 4], tune)
    };
    all((0..cases).map(case).collect::<Result<_, _>>()?).await
}

fn cross(rank: usize) -> Vec<Vec<i32>> {
    let along = |axis: usize, cells: i32| (0..rank).map(|i| if i == axis { cells } else { 0 }).collect();
    (0..rank).flat_map(|axis| [along(axis, -1), along(axis, 1)]).chain([along(0, 0)]).collect()
}

fn square(reach: i32) -> Vec<Vec<i32>> {
    (-reach..=reach).flat_map(|down| (-reach..=reach).map(move |right| vec![down, right])).collect()
}

/// Blocks of 24 columns after two steps of a reach of 1.
const STRIP: Team = Team { tiled: false, lanes: [1, 8], cells: [1, 4], shuffles: false, in_flight: 2 };

gpu_tests! {
    async fn random_rules_in_strips() {
        let gpu = open().await?;
        on_random_teams::<i32>(&gpu, 1, effort(3, 60), false, false).await?;
        on_random_teams::<i32>(&gpu, 2, effort(3, 60), false, true).await?;
    }

    async fn random_rules_in_tiles() {
        let gpu = open().await?;
        on_random_teams::<i32>(&gpu, 3, effort(2, 40), true, false).await?;
        on_random_teams::<i32>(&gpu, 4, effort(2, 40), true, true).await?;
    }

    async fn random_rules_unfused() {
        on_random_grids::<i32>(&open().await?, 5, effort(6, 60), Stencil::unfused).await?;
    }

    async fn random_rules_as_the_plan_chooses() {
        on_random_grids::<f32>(&open().await?, 6, effort(4, 40), |stencil| stencil).await?;
    }

    async fn random_rules_on_a_small_device() {
        let (gpu, mut rng) = (open_small().await?, Rng::with_seed(7));
        for case in 0..effort(2, 30) {
            let grid = random_grid(&mut rng, 1 + (case + 1) % 3);
            let model = Model::<u32>::random(&mut rng, &grid, 1);
            check(&gpu, model, 8, CALLS[case % 4], |stencil| stencil)?.await?;
        }
    }

    async fn random_rules_as_expressions() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(8));
        for case in 0..effort(3, 30) {
            let grid = random_grid(&mut rng, 1 + case % 3);
            check(&gpu, Model::<i32>::random(&mut rng, &grid, [2, 32][case % 2]), 1, Call::Expression, |stencil| stencil)?.await?;
        }
    }

    async fn random_rules_of_other_types() {
        let gpu = open().await?;
        on_random_teams::<u8>(&gpu, 9, effort(2, 24), false, true).await?;
        on_random_grids::<u8>(&gpu, 10, effort(1, 12), Stencil::unfused).await?;
        if has_64_bits(&gpu) {
            on_random_teams::<f64>(&gpu, 12, effort(2, 16), false, false).await?;
            on_random_grids::<f64>(&gpu, 13, effort(1, 12), |stencil| stencil).await?;
            on_random_grids::<i64>(&gpu, 14, effort(1, 12), |stencil| stencil).await?;
        }
    }

    async fn every_size_up_to_past_two_blocks_is_right_at_every_boundary() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(15));
        for &boundary in &BOUNDARIES[..effort(2, 6)] {
            let grids = (1..=80).map(|width| [2 + width % 7, width + 1]).chain((2..=40).map(|height| [height, 2 + height % 9]));
            let case = |grid: [usize; 2]| {
                let model = Model::<i32>::of_window(&mut rng, &grid, &cross(2), boundary);
                check(&gpu, model, 4, Call::Run, |stencil| stencil.team(STRIP).steps_per_pass(2))
            };
            all(grids.map(case).collect::<Result<_, _>>()?).await?;
        }
    }

    async fn windows_are_right_in_the_corners_and_on_grids_that_they_cover() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(16));
        let corners = effort(vec![vec![-2, -2], vec![-2, 1], vec![2, -1], vec![2, 2]], square(2));
        for boundary in BOUNDARIES {
            for grid in [[1, 1], [2, 3], [13, 31]] {
                let model = Model::<i32>::of_window(&mut rng, &grid, &corners, boundary);
                let team = Team { in_flight: 1, cells: [1, 2], ..STRIP };
                let tune = |stencil: Stencil<i32>| if grid[0] > 2 { stencil.team(team).steps_per_pass(1) } else { stencil.unfused() };
                check(&gpu, model, 2, Call::Run, tune)?.await?;
            }
        }
    }

    async fn every_number_of_passes_ends_in_the_result() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(17));
        let mut checks = Vec::new();
        for (steps, call) in (0..=17).flat_map(|steps| [(steps, Call::Run), (steps, Call::Record)]) {
            let mut model = Model::<i32>::of_window(&mut rng, &[9, 40], &[vec![0, 1], vec![1, 0]], Boundary::Periodic);
            model.stages[0][0].terms.push((model::Term::Step, 1));
            model.stages = vec![model.stages[0].clone(); 2];
            for unfused in [false, true] {
                let tune = move |stencil: Stencil<i32>| if unfused { stencil.unfused() } else { stencil.team(STRIP).steps_per_pass(2) };
                checks.push(check(&gpu, model.clone(), steps, call, tune)?);
            }
        }
        all(checks).await?;
    }

    async fn long_runs_on_odd_grids_pad_their_rows() {
        let (gpu, mut rng) = (builder().device_type(DeviceType::Cpu).open().await?, Rng::with_seed(18));
        for (boundary, call) in [(Boundary::Periodic, Call::Run), (Boundary::Fixed, Call::InPlace)] {
            let model = Model::<i32>::of_window(&mut rng, &[201, 331], &cross(2), boundary);
            check(&gpu, model, 24, call, |stencil| stencil.team(STRIP).steps_per_pass(2))?.await?;
        }
        for call in effort(vec![Call::InPlace], vec![Call::InPlace, Call::Run]) {
            let model = Model::<u8>::of_window(&mut rng, &[201, 331], &cross(2), Boundary::Periodic);
            check(&gpu, model, 24, call, |stencil| stencil.team(Team { in_flight: 1, ..STRIP }).steps_per_pass(1))?.await?;
        }
    }

    async fn the_plans_for_a_large_card_are_right() {
        let (gpu, mut rng) = (builder().device_type(DeviceType::DiscreteGpu).open().await?, Rng::with_seed(19));
        let grids: [&[usize]; _] = [&[90, 132], &[1030, 1027], &[1028, 1028], &[70, 131, 133], &[1 << 21]];
        for (grid, boundary) in grids[..effort(1, 5)].iter().zip(BOUNDARIES) {
            let model = Model::<f32>::of_window(&mut rng, grid, &cross(grid.len()), boundary);
            check(&gpu, model, effort(4, 24), Call::Run, |stencil| stencil)?.await?;
        }
    }

    async fn every_tuned_choice_is_right() {
        let (gpu, mut rng) = (open_tunable().await?, Rng::with_seed(20));
        let jobs: [(_, &[usize]); _] = [("stencil.2d", &[259, 263]), ("stencil.3d", &[37, 41, 47])];
        for &(job, grid) in &jobs[..effort(1, 2)] {
            let quick = [("code", "200"), ("shuffles", "false"), ("lanes", "64"), ("cores", "2")];
            for (gpu, &boundary) in tuned(&gpu, job, &quick).zip(BOUNDARIES.iter().cycle()) {
                check(&gpu, Model::<i32>::of_window(&mut rng, grid, &cross(grid.len()), boundary), 6, Call::Run, |stencil| stencil)?.await?;
            }
        }
    }
}
