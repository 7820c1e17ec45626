//! Failures that arise in one slab, or on one rank.

use lanework::Error;
use lanework::prelude::*;

use super::network::on_ranks;
use super::{compare, open, open_with};
use crate::harness::{builder, refused};

fn drift() -> Stencil<u32> {
    Stencil::new(|u| u.at([-1, 0])).unfused()
}

/// Moves each cell on by `offset` rows through a table of `[0, 1]`.
fn look_up(gpu: &Gpu, offset: i32, boundary: Boundary) -> Result<Stencil<u32>, Error> {
    let table = Array::from_slice(gpu, [2], &[0u32, 1])?;
    Ok(Stencil::<u32>::try_new(|u| table.take(u.at([-offset]), 0))?.boundary(boundary).unfused())
}

gpu_tests! {
    async fn an_index_out_of_range_spoils_the_rows_that_it_feeds_past_a_cut() {
        let gpus = open(2).await?;
        let slabs = Devices::new(&gpus)?.slabs(16, 1)?;
        let cases = [(6, 1, Boundary::Nearest, 8), (9, -1, Boundary::Nearest, 7), (14, 1, Boundary::Periodic, 0), (1, -1, Boundary::Periodic, 15)];
        for (bad, offset, boundary, row) in cases {
            let start: Vec<_> = (0..16).map(|row| if row == bad { 9 } else { 0 }).collect();
            let mut state = Sharded::from_slice(&slabs, [16], &start)?;
            let stencil = look_up(&gpus[0], offset, boundary)?.starting_at(u32::MAX).steps_per_exchange(2).probe([row]);
            let record = stencil.record_sharded(&mut state, 2).await;
            refused(state.read_rows(row..row + 1).await, &["take", "out of range"]);
            refused(async { record?.read().await }.await, &["take", "out of range"]);
        }
    }

    async fn rows_that_a_cut_has_spoiled_report_no_index() {
        let gpus = open(2).await?;
        let slabs = Devices::new(&gpus)?.slabs_of([(0, 25), (1, 2), (0, 3), (1, 34)])?;
        let (table, u) = (Array::from_slice(&gpus[0], [1], &[1u32])?, Field::<u32>::new("u"));
        // The ring rises by 1 in each row, so the index is 0 wherever both neighbours are right.
        let risen = u.at([0]) + table.take((u.at([1]) - u.at([-1]) - 2) % 64, 0)?;
        let stencil = Stencil::of([&u]).stage([(&u, risen.clone())]).stage([(&u, risen)]).boundary(Boundary::Periodic);
        let stencil = stencil.starting_at(u32::MAX - 3).steps_per_exchange(4);
        let state = stencil.state_sharded([&Sharded::from_slice(&slabs, [64], &(0..64).collect::<Vec<_>>())?])?;
        for stencil in [stencil.clone().unfused(), stencil.steps_per_pass(2)] {
            assert_eq!(stencil.run_sharded(&state, 10).await?.read().await?, (20..84).collect::<Vec<_>>());
        }
    }

    async fn a_record_that_is_too_large_is_refused_before_any_step() {
        let gpu = open_with(2 << 20).await?;
        let start: Vec<_> = (0..1024).collect();
        let mut state = Sharded::from_slice(&Devices::new([&gpu])?.slabs(1024, 4)?, [1024, 1], &start)?;
        let stencil = (0..1024).fold(drift(), |stencil, row| stencil.probe([row, 0]));
        refused(stencil.record_sharded(&mut state, 512).await, &["1024 probes over 512 steps", "1048576", "fewer steps"]);
        refused(stencil.record_sharded(&mut state, 256).await, &["budget"]);
        assert_eq!(state.read().await?, start);
    }

    async fn a_refusal_on_one_rank_is_one_on_all_and_the_job_goes_on() {
        let limits = lanework::wgpu::Limits { max_storage_buffer_binding_size: 1 << 18, ..compare::limits() };
        let (large, small) = (open(1).await?, [builder().limits(limits).memory_budget(1 << 20).open().await?]);
        on_ranks(&[&large, &small], async |devices| {
            let mut state = Sharded::full(&devices.slabs(64, 1)?, [64, 2048], 3u32)?;
            let deep = drift().steps_per_exchange(16).run_sharded_in_place(&mut state, 16).await;
            assert!(matches!(refused(deep, &["a seam", "device 1"]), Error::Limit(_)));

            // Only the small device has no room for a copy of the table.
            let table = Array::<u32>::zeros(&large[0], [1 << 17])?;
            let stencil = Stencil::<u32>::try_new(|u| table.take(u.at([-1, 0]), 0))?.unfused();
            assert!(matches!(refused(stencil.run_sharded_in_place(&mut state, 1).await, &["262144"]), Error::Limit(_)));
            let fails = devices.rank() == 1;
            let work = move |_: &Gpu| if fails { Err(Error::other("no input")) } else { Ok(()) };
            refused(devices.measured_by(work).await, &["no input"]);

            let rod = Sharded::from_slice(&devices.slabs(4, 1)?, [4], &[0, 0, 9, 0])?;
            let spoiled = look_up(devices.gpu(), 0, Boundary::Nearest)?.run_sharded(&rod, 1).await?;
            refused(spoiled.read().await, &["take", "out of range"]);

            drift().steps_per_exchange(1).run_sharded_in_place(&mut state, 2).await?;
            assert_eq!(state.read_rows(32..33).await?, [3; 2048]);
            Ok(())
        })
        .await?;
    }

    async fn a_rank_that_fails_between_exchanges_ends_the_job() {
        let gpus = open(1).await?;
        on_ranks(&[&gpus, &gpus], async |devices| {
            let rod = Sharded::from_slice(&devices.slabs(8, 1)?, [8], &[0, 0, 0, 0, 0, 9, 0, 0])?;
            let stencil = look_up(devices.gpu(), 1, Boundary::Nearest)?.steps_per_exchange(1);
            refused(stencil.run_sharded(&rod, 4).await, &["take", "out of range"]);
            refused(rod.read().await, &["rank 1 failed"]);
            Ok(())
        })
        .await?;
    }
}
