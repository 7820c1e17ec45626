//! Bad input.

use lanework::Error;
use lanework::prelude::*;
use lanework::wgpu::DeviceType;

use super::network::on_ranks;
use super::{open, open_with};
use crate::harness::refused;

fn smooth() -> Stencil<u32> {
    Stencil::new(|u| u.at([-1, 0]) + u.at([1, 0])).unfused()
}

gpu_tests! {
    async fn an_array_that_is_too_large_points_to_sharding() {
        refused(Array::<f32>::zeros(&open(1).await?[0], [1024, 1024]), &["zeros", "limit of 1048576", "`Sharded`"]);
    }

    async fn slabs_that_cannot_be_cut() {
        let devices = Devices::new(&open(2).await?)?;
        refused(devices.slabs(5, 3), &["more slabs than rows", "3 on each of 2 devices", "5 rows"]);
        refused(devices.slabs_for::<f32>([1, 100]), &["more slabs than rows"]);
        refused(devices.slabs(5, 0), &["at least 1"]);
        refused(devices.slabs_for::<f32>([]), &["rank 0"]);
        refused(devices.slabs_for::<f32>([4, 1 << 20]), &["one row", "4194304 bytes", "1048576"]);
        refused(devices.slabs_for::<f32>([usize::MAX, 1 << 10]), &["limit of 8192 slabs"]);
        refused(devices.slabs_of([(0, 3), (2, 3)]), &["device 2", "2 devices"]);
        refused(devices.slabs_of([(0, 3), (1, 0)]), &["0 rows"]);
        refused(devices.slabs_of([(0, 3)]), &["device 1 has no slab"]);
        refused(Devices::new([]), &["no `Gpu`"]);
        refused(devices.weighted([1.0]), &["1 weights for 2 devices"]);
        for bad in [0.0, -1.0, f64::NAN, f64::INFINITY] {
            refused(devices.weighted([1.0, bad]), &["finite and above 0"]);
        }

        let slabs = devices.slabs(6, 1)?;
        refused(Sharded::<f32>::zeros(&slabs, [7, 2]), &["6 rows", "[7, 2]"]);
        refused(Sharded::<f32>::zeros(&slabs, [6, 1 << 17]), &["a slab of [3, 131072]", "`slabs_for`"]);
        refused(Sharded::from_slice(&slabs, [6, 2], &[1; 11]), &["11 elements", "needs 12"]);
        refused(Sharded::from_fn(&slabs, [6], |gpu, _| Array::<u32>::zeros(gpu, [2])), &["rows 0..3", "[2]", "[3]"]);
        refused(Sharded::from_fn(&slabs, [6], |_, _| Array::<u32>::zeros(devices.gpu(), [3])), &["another device"]);
    }

    async fn operands_that_do_not_line_up() {
        let gpus = open(2).await?;
        let devices = Devices::new(&gpus)?;
        let (slabs, others) = (devices.slabs(6, 1)?, devices.weighted([1.0, 2.0])?.slabs(6, 1)?);
        let (mut a, b) = (Sharded::from_slice(&slabs, [6, 6], &[5u32; 36])?, Sharded::<u32>::zeros(&others, [6, 6])?);
        let words = ["do not line up", "rows 0..3 on device 0", "rows 0..2 on device 0"];
        refused((&a + &b).sharded().eval(), &words);
        refused(a.dot(&b).await, &words);
        refused(a.update(|a| a + &b), &words);
        refused(Stencil::new(|u| u.at([1, 0]) + &b).run_sharded_in_place(&mut a, 1).await, &words);
        refused(Stencil::of(&["a", "b"].map(Field::new)).state_sharded([&a, &b]), &words);
        refused((&a + Sharded::<u32>::zeros(&slabs, [6])?).sharded().eval(), &["do not line up", "[6] along its axis 0"]);
        refused((&a + Sharded::<u32>::zeros(&slabs, [6, 5])?).sharded().eval(), &["cannot broadcast"]);
        let elsewhere = Sharded::<u32>::zeros(&Devices::new(&gpus[..1])?.slabs(6, 2)?, [6, 6])?;
        refused((&a + elsewhere).sharded().eval(), &["different devices"]);

        let plain = Array::<u32>::zeros(&gpus[0], [6, 6])?;
        refused((&a + &plain).sharded().eval(), &["`Sharded::replicate`"]);
        refused(a.matmul(&plain), &["`Sharded::replicate`"]);
        refused(a.matmul(&a), &["matmul", "a replicated one is needed"]);
        let short = Sharded::replicate(&devices, &Array::<u32>::zeros(&gpus[0], [5])?).await?;
        refused(a.matmul(&short), &["[6, 6] by [5]", "6 and 5 differ"]);
        refused(plain.sharded().eval(), &["no sharded array"]);
        refused((&a + 1).eval(), &["`sharded()`"]);
        refused(a.transpose(), &["`map_slabs`"]);
        refused(plain.take(&a, 0), &["take", "`map_slabs`"]);
        refused(plain.matmul_with(&plain).eval_with(|sums| sums + &a), &["matmul", "a sharded array"]);
        refused(a.map_slabs(|slab, _| slab.transpose()), &["map_slabs", "[6, 3]", "needs [3, 3]"]);
        refused(a.along([2]).sum().await, &["axis 2"]);
        refused(a.read_rows(4..7).await, &["4..7", "6 rows"]);
        refused(a.item().await, &["[6, 6]"]);
        assert_eq!(a.read().await?, [5; 36]);
    }

    async fn stencils_that_do_not_suit_the_state() {
        let gpu = &open(1).await?[0];
        let slabs = Devices::new([gpu])?.slabs(4, 2)?;
        let mut state = Sharded::from_slice(&slabs, [4, 2], &[1u32; 8])?;
        refused(smooth().steps_per_exchange(0).run_sharded_in_place(&mut state, 2).await, &["0 steps between"]);
        refused(smooth().probe([4, 0]).record_sharded(&mut state, 2).await, &["probe [4, 0]"]);
        refused(Stencil::new(|u| u.at([i32::MIN, 0])).run_sharded_in_place(&mut state, 2).await, &["limit of 32"]);
        let wrong = Array::<u32>::zeros(gpu, [2, 2])?;
        refused(Stencil::new(|u| u.at([1, 0]) + &wrong).run_sharded(&state, 2).await, &["[2, 2]", "[4, 2]"]);
        let fields = ["a", "b", "c", "d"].map(Field::new);
        refused(Stencil::of(&fields).run_sharded(&state, 2).await, &["axis 1", "`state_sharded`"]);
        let plain = Array::zeros(gpu, [4, 2])?;
        refused(Stencil::new(|u| u.at([1, 0]) + &state).run(&plain, 1), &["`run_sharded`"]);
        let coefficient = Field::sharded_coefficient("k", &state);
        refused(Stencil::new(|_| coefficient.at([1, 0])).run(&plain, 1), &["`run_sharded`"]);
        let wide = Sharded::zeros(&slabs, [4, 1 << 17])?;
        refused(smooth().run_sharded(&wide, 1).await, &["halos of 1 rows", "more than a buffer"]);
        assert_eq!(state.read().await?, [1; 8]);
    }

    async fn a_total_that_is_more_than_the_devices_hold() {
        let gpu = open_with(3 << 20).await?;
        let (devices, shape) = (Devices::new([&gpu])?, [1024, 1024]);
        let words = ["more than the devices hold", "4194304 bytes", "device 0", "budget"];
        assert!(matches!(refused(Sharded::<f32>::zeros(&devices.slabs_for::<f32>(shape)?, shape), &words), Error::OutOfMemory(_)));
        assert_eq!(gpu.stats().used_bytes, 0);
        gpu.finish().await?;

        // A run that has no room for its first slab loses nothing.
        let mut full = Sharded::<u32>::zeros(&devices.slabs(704, 3)?, [704, 1024])?;
        refused(smooth().run_sharded_in_place(&mut full, 1).await, &["budget"]);
        assert_eq!(full.read_rows(703..704).await?, [0; 1024]);

        let gpu = crate::harness::open().await?;
        if cfg!(target_os = "linux") && gpu.info().device_type == DeviceType::Cpu {
            let shape = [1 << 22, 1 << 16];
            refused(Sharded::<f32>::zeros(&Devices::new([&gpu])?.slabs_for::<f32>(shape)?, shape), &words[..1]);
        }
    }

    async fn a_run_that_is_dropped_leaves_no_wrong_cells() {
        let mut state = Sharded::<u32>::zeros(&Devices::new(&open(2).await?)?.slabs(8, 1)?, [8, 4])?;
        // It has to wait for some halo.
        assert!(!smooth().run_sharded_in_place(&mut state, 100_000).is_done());
        refused(state.read().await, &["dropped part of the way"]);
        refused((&state + 1).sharded().eval(), &["dropped part of the way"]);
    }

    async fn ranks_that_disagree_all_get_an_error() {
        let gpus = open(1).await?;
        on_ranks(&[&gpus, &gpus], async |devices| {
            let rows = 8 + devices.rank();
            let a = Sharded::<u32>::zeros(&devices.slabs(rows, 1)?, [rows, 4])?;
            refused(smooth().run_sharded(&a, 3).await, &["stencil: the ranks disagree"]);
            refused(a.read().await, &["read: the ranks disagree"]);
            Ok(())
        })
        .await?;
    }
}
