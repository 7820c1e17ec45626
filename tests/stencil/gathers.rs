//! `take` and `pad` in rules.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::wgpu::Limits;
use lanework::{Edges, Team};

use super::STRIP;
use crate::harness::{builder, effort, open, refused};

/// `stencil` on each kind of kernel.
fn ways<T: lanework::Element>(stencil: &Stencil<T>) -> Vec<Stencil<T>> {
    let tile = Team { tiled: true, lanes: [4, 8], cells: [2, 4], in_flight: 1, ..STRIP };
    let teams = effort(vec![Team { in_flight: 1, ..STRIP }], vec![STRIP, tile]).into_iter();
    let fused = teams.map(|team| stencil.clone().team(team).steps_per_pass(2));
    fused.chain([stencil.clone().unfused()]).chain(effort(None, Some(stencil.clone()))).collect()
}

gpu_tests! {
    async fn a_held_cell_of_one_application_reports_no_index() {
        let gpu = open().await?;
        let (table, state) = (Array::from_slice(&gpu, [1], &[7u32])?, Array::arange(&gpu, 0u32, 4, 1)?);
        let rule = Stencil::new(|u| table.take(u.at([1]) - u.at([0]) - 1, 0).expect("the axis exists"));
        assert_eq!(rule.apply(&state)?.eval()?.read().await?, [7, 7, 7, 3]);
    }

    async fn an_automaton_looks_its_rule_up_by_its_cells() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(1));
        let [height, width] = [11, 53];
        let mut states = |len: usize| (0..len).map(|_| rng.u8(..5)).collect::<Vec<_>>();
        let (rule, mut cells) = (states(5 * 9), states(height * width));
        let (table, state) = (Array::from_slice(&gpu, [9, 5], &rule)?.transpose()?, Array::from_slice(&gpu, [height, width], &cells)?);
        let next = |u: &Field<u8>| table.take(u.at([0, 0]), 0)?.take(u.at([-1, 0]) + u.at([0, 1]), 0);
        let automaton = Stencil::try_new(next)?.boundary(Boundary::Periodic);
        for _ in 0..4 {
            let at = |y: usize, x: usize| usize::from(cells[y % height * width + x % width]);
            let next = |y: usize, x: usize| rule[(at(y + height - 1, x) + at(y, x + 1)) * 5 + at(y, x)];
            cells = (0..height * width).map(|i| next(i / width, i % width)).collect();
        }
        for stencil in ways(&automaton) {
            assert_eq!(stencil.run(&state, 4)?.read().await?, cells);
        }
    }

    // Five bindings make the tables share one.
    async fn stages_read_materials_waveforms_and_padded_arrays() {
        let limits = Limits { max_storage_buffers_per_shader_stage: 5, ..Limits::defaults() };
        let (gpu, mut rng) = (builder().limits(limits).open().await?, Rng::with_seed(2));
        let mut numbers = |shape: &[usize], range: std::ops::Range<i32>| {
            let host: Vec<_> = (0..shape.iter().product()).map(|_| rng.i32(range.clone())).collect();
            Array::from_slice(&gpu, shape, &host).map(|array| (host, array))
        };
        let ((kinds, on_grid), (speeds, speed)) = (numbers(&[6, 30], -3..3)?, numbers(&[3], -9..9)?);
        let ((pulses, pulse), (patches, patch)) = (numbers(&[2], 0..99)?, numbers(&[4, 27], 0..99)?);
        let ((mut host, state), [a, b]) = (numbers(&[2, 6, 30], 0..99)?, ["a", "b"].map(Field::<i32>::new));
        let stencil = Stencil::of([&a, &b])
            .stage([(&a, b.at([0, 1]) * speed.take(&on_grid, 0)? + pulse.take(a.step(), 0)?)])
            .stage([(&b, speed.take((a.at([1, 0]) + &on_grid).rem_euclid(3), 0)? + patch.pad([[2, 0], [1, 2]], Pad::Constant(7))?)])
            .boundary(Boundary::Periodic)
            .probe([1, 3, 29]);
        let (mut samples, speed_of) = (Vec::new(), |kind: i32| speeds[kind.rem_euclid(3) as usize]);
        for pulse in pulses {
            for i in 0..180 {
                host[i] = host[180 + i / 30 * 30 + (i + 1) % 30] * speed_of(kinds[i]) + pulse;
            }
            for (i, y, x) in (0..180).map(|i| (i, i / 30, i % 30)) {
                let padded = if y >= 2 && (1..28).contains(&x) { patches[(y - 2) * 27 + x - 1] } else { 7 };
                host[180 + i] = speed_of(host[(i + 30) % 180] + kinds[i]) + padded;
            }
            samples.push(host[180 + 3 * 30 + 29]);
        }
        for stencil in ways(&stencil) {
            let mut state = state.clone();
            assert_eq!(stencil.record(&mut state, 2)?.read().await?, samples);
            assert_eq!(state.read().await?, host);
            refused(stencil.starting_at(1).record(&mut state, 2)?.read().await, &["take", "out of range", "2 elements"]);
        }
        let once = |state| stencil.state(&stencil.apply_fields(state)?.eval()?);
        assert_eq!(once(&state)?.read().await?, stencil.clone().unfused().run(&state, 1)?.read().await?);
    }

    // Neighbours differ by 1, but not around the ring, nor where a block's rim is stale.
    async fn only_an_index_that_counts_is_reported_as_out_of_range() {
        let gpu = open().await?;
        let (table, [u, v]) = (Array::from_slice(&gpu, [2], &[-500, 1])?, ["u", "v"].map(Field::<i32>::new));
        let rise = table.take((u.at([0, 1]) - u.at([0, 0])).abs(), 0)? * table.take((u.at([0, 0]) - u.at([-1, 0])).abs(), 0)?;
        let stencil = Stencil::of([&u, &v]).stage([(&u, u.at([0, 0]) + (&rise - 1)), (&v, v.at([0, 0]) + rise)]).probe([1, 4, 9]);
        let ramp: Vec<_> = (0..2 * 9 * 70).map(|i| 100 + i / 70 + i % 70).collect();
        let expected: Vec<_> = (0..).zip(&ramp).map(|(i, cell)| cell + 2 * i32::from(i >= 10 * 70 && i % 70 < 69)).collect();
        let start = Array::from_slice(&gpu, [2, 9, 70], &ramp)?;
        for stencil in ways(&stencil) {
            let mut state = start.clone();
            stencil.record(&mut state, 2)?;
            assert_eq!(state.read().await?, expected);
            for [y, x] in [[0, 0], [8, 69], [4, 24]] {
                let mut state = start.clone();
                state.assign(s![0, y, x], 0)?;
                stencil.record(&mut state, 2)?;
                refused(state.read().await, &["take", "out of range"]);
            }
        }
        // At its edges `v` keeps its value, but `u` now needs the index.
        let open_edge = stencil.boundary_at(Edges::all().of(&u), Boundary::Periodic);
        refused(open_edge.unfused().run(&start, 1)?.read().await, &["take", "out of range"]);
    }
}
