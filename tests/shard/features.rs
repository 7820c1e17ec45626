//! What sharding promises beside equal results.

use fastrand::Rng;
use lanework::prelude::*;
use lanework::{Complex, f16};

use super::network::on_ranks;
use super::open;
use crate::harness::{effort, words};

fn drift() -> Stencil<u32> {
    Stencil::new(|u| u.at([-1, 0])).boundary(Boundary::Periodic).unfused()
}

gpu_tests! {
    async fn a_grid_past_a_buffer_runs_in_little_more_than_twice_its_memory() {
        let (gpu, shape @ [height, width]) = (&open(1).await?[0], [16 * 1024, 256]);
        let slabs = Devices::new([gpu])?.slabs_for::<u32>(shape)?;
        assert_eq!(slabs.iter().len(), 16);
        let grid = Sharded::from_fn(&slabs, shape, |gpu, rows| {
            Array::from_slice(gpu, [rows.len(), width], &rows.flat_map(|row| vec![row as u32; width]).collect::<Vec<_>>())
        })?;
        gpu.finish().await?;
        gpu.trim();
        let after = drift().steps_per_exchange(2).run_sharded(&grid, 5).await?;
        let held = gpu.stats().allocated_bytes as f64 / (4 * height * width) as f64;
        assert!(held <= 2.2, "{held} times the grid's size");
        let moved = (0..height * width).map(|i| ((i / width + height - 5) % height) as u32);
        assert!(after.read().await?.into_iter().eq(moved));
    }

    async fn on_one_gpu_nothing_waits_for_the_device() {
        let gpus = open(1).await?;
        let mut grid = Sharded::full(&Devices::new(&gpus)?.slabs(12, 3)?, [12, 4], 2u32)?;
        // A browser answers no read until this yields, so there a halo that visited the host would be seen.
        let (mut sum, drift) = (grid.sum(), drift());
        let mut run = drift.run_sharded_in_place(&mut grid, 1);
        assert!(sum.is_done() && run.is_done());
        run.await?;
        assert_eq!(sum.await?.item().await?, 96);
    }

    async fn runs_of_no_steps_no_cells_and_no_probes() {
        let slabs = Devices::new(&open(2).await?)?.slabs(4, 1)?;
        let mut grid = Sharded::from_slice(&slabs, [4, 1], &[1, 2, 3, 4])?;
        assert_eq!(drift().probe([3, 0]).record_sharded(&mut grid, 0).await?.shape(), [0, 1]);
        assert_eq!(drift().record_sharded(&mut grid, 1).await?.shape(), [1, 0]);
        assert_eq!(grid.read().await?, [4, 1, 2, 3]);
        assert_eq!(drift().run_sharded(&Sharded::zeros(&slabs, [4, 0])?, 3).await?.shape(), [4, 0]);
    }

    async fn an_update_takes_no_new_memory() {
        let gpus = open(1).await?;
        let mut a = Sharded::<u32>::zeros(&Devices::new(&gpus)?.slabs(1000, 3)?, [1000, 8])?;
        let before = gpus[0].stats().allocated_bytes;
        a.update(|a| a + 7)?;
        assert_eq!((gpus[0].stats().allocated_bytes, a.read().await?), (before, vec![7; 8000]));
    }

    async fn rules_read_masks_tables_and_coordinates_of_the_whole_grid() {
        let (gpus, mut rng, shape) = (open(2).await?, Rng::with_seed(7), [20, 4]);
        let slabs = Devices::new(&gpus)?.slabs_of([(1, 9), (0, 1), (1, 10)])?;
        // Rows rise by 1, so only a row that a cut has spoiled gives an index that is out of range.
        let start: Vec<_> = (0..80).map(|i| i / 4).collect();
        let (solid, offsets) = ((0..80).map(|_| rng.bool()).collect::<Vec<_>>(), words(&mut rng, 20));
        let table = Array::from_slice(&gpus[0], [2], &[0u32, 1000])?;
        let column = Array::from_slice(&gpus[0], [20, 1], &offsets)?.broadcast_to(shape)?;
        let [row, _] = Expr::coordinates(&gpus[1], shape)?;
        let [height, trace] = ["height", "trace"].map(Field::<u32>::new);
        let rise = table.take(height.at([0, 0]) - height.at([-1, 0]), 0)?;
        let stencil = |solid: Expr<bool>, row: Expr<u32>| {
            let new = trace.at([1, 0]) * 3 + &rise + solid.select(&column, row);
            Stencil::of([&height, &trace]).stage([(&height, height.at([0, 0]) + 1), (&trace, new)]).unfused()
                .boundary(Boundary::Periodic).boundary_at(lanework::Edges::axis(0).of(&height), Boundary::Nearest)
        };

        let plain = stencil(Array::from_slice(&gpus[0], shape, &solid)?.into(), column.coordinate(0)?);
        let field = Array::from_slice(&gpus[0], shape, &start)?;
        let exact = plain.field(&plain.run(&plain.state([&field; 2])?, 4)?, &trace)?;
        let sharded = stencil(Sharded::from_slice(&slabs, shape, &solid)?.into(), row).steps_per_exchange(2);
        let field = Sharded::from_slice(&slabs, shape, &start)?;
        let state = sharded.run_sharded(&sharded.state_sharded([&field; 2])?, 4).await?;
        assert_eq!(sharded.field_sharded(&state, &trace)?.read().await?, exact.read().await?);
    }

    async fn a_state_of_several_fields_is_reduced_in_row_major_order() {
        let gpus = open(1).await?;
        let slabs = Devices::new(&gpus)?.slabs(4, 2)?;
        let fields = ["a", "b"].map(Field::<u32>::new);
        let [a, b] = [[0, 1, 2, 9], [9, 3, 4, 5]].map(|cells| Sharded::from_slice(&slabs, [4], &cells));
        let state = Stencil::of(&fields).state_sharded([&a?, &b?])?;
        assert_eq!(state.read_rows(1..3).await?, [1, 2, 3, 4]);
        assert_eq!(state.argmax().await?.item().await?, 3);
        let sums = state.along([0]).sum().await?;
        assert_eq!((sums.axis(), sums.read().await?), (Some(0), vec![9, 4, 6, 14]));
    }

    async fn narrow_complex_and_empty_arrays_are_reduced() {
        let slabs = Devices::new(&open(1).await?)?.slabs(3, 2)?;
        let halves = Sharded::from_slice(&slabs, [3], &[0.5, 2.5, -1.0].map(f16::from_f32))?;
        assert_eq!(halves.max().await?.item().await?, f16::from_f32(2.5));
        let empty = Sharded::<f32>::zeros(&slabs, [3, 0])?;
        assert_eq!((empty.read().await?, empty.sum().await?.item().await?), (vec![], 0.0));
        if effort(false, true) {
            let points = Sharded::from_slice(&slabs, [3], &[(1.0f32, 0.0), (0.0, 3.0), (2.0, 0.0)].map(|(re, im)| Complex::new(re, im)))?;
            assert!((points.variance().await?.item().await? - 8.0 / 3.0).abs() < 1e-5);
            assert!(Sharded::from_slice(&slabs, [3], &[false, false, true])?.max().await?.item().await?);
            assert_eq!(halves.argmin().await?.item().await?, 2);
        }
    }

    async fn the_variance_of_huge_equal_numbers_is_zero() {
        let slabs = Devices::new(&open(1).await?)?.slabs(4, 2)?;
        let huge = Sharded::from_slice(&slabs, [4], &[3e38f32; 4])?;
        assert_eq!(Array::from_slice(&open(1).await?[0], [3], &[3e38f32; 3])?.variance()?.item().await?, 0.0);
        assert_eq!([huge.variance().await?.item().await?, huge.std().await?.item().await?], [0.0; 2]);
    }

    async fn weights_share_the_rows_out() {
        let devices = Devices::new(&open(3).await?)?;
        let rows = |weights: [f64; 3], rows| {
            Ok::<_, lanework::Error>(devices.weighted(weights)?.slabs(rows, 1)?.iter().map(|(_, rows)| rows.len()).collect::<Vec<_>>())
        };
        assert_eq!(rows([1.0, 2.0, 5.0], 800)?, [100, 200, 500]);
        assert_eq!(rows([1e-9, 1.0, 1e-9], 10)?, [1, 8, 1]);
        assert_eq!(rows([1.0; 3], 3)?, [1; 3]);
    }

    async fn measured_weights_are_the_same_on_all_ranks() {
        let (gpus, found) = (open(2).await?, std::sync::Mutex::new(Vec::new()));
        let slow = gpus[0].clone();
        on_ranks(&[&gpus[..1], &gpus[1..]], async |devices| {
            let slow = slow.clone();
            let work = move |gpu: &Gpu| (0..if *gpu == slow { 300 } else { 1 }).try_for_each(|_| gpu.zeros::<u32>(1 << 18).map(drop));
            let weights = devices.measured_by(work).await?.weights().to_vec();
            found.lock().unwrap().push(weights);
            Ok(())
        })
        .await?;
        let found = found.into_inner().unwrap();
        assert!(found[0] == found[1] && found[0][0] < found[0][1], "{found:?}");
        assert_eq!(Devices::new(&gpus[..1])?.measured().await?.weights(), [1.0]);
    }
}
