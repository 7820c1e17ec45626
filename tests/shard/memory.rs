//! Calls whose memory must not grow with the number of slabs.

use fastrand::Rng;
use lanework::prelude::*;

use super::network::on_ranks;
use super::{open, open_with};
use crate::harness::{effort, floats, words};
use crate::stencil::model::assert_close;

gpu_tests! {
    async fn a_table_is_copied_once_to_a_device() {
        let (other, gpu, mut rng) = (&open(1).await?[0], open_with(3 << 20).await?, Rng::with_seed(8));
        let (values, start) = (words(&mut rng, 1 << 18), (0..64).map(|_| rng.u32(..1 << 18)).collect::<Vec<_>>());
        let table = Array::from_slice(other, [1 << 18], &values)?;
        let state = Sharded::from_slice(&Devices::new([&gpu])?.slabs(64, 8)?, [64], &start)?;
        let stencil = Stencil::<u32>::try_new(|u| table.take(u.at([-1]), 0))?.boundary(Boundary::Periodic).unfused();
        let exact: Vec<_> = (0..64).map(|i| values[start[(i + 63) % 64] as usize]).collect();
        assert_eq!(stencil.run_sharded(&state, 1).await?.read().await?, exact);
    }

    async fn past_the_bindings_a_patch_copies_only_its_own_rows() {
        let (gpu, mut rng, shape @ [height, width]) = (open_with(4 << 20).await?, Rng::with_seed(9), [256, 128]);
        let values: Vec<_> = (0..8).map(|_| words(&mut rng, height * width)).collect();
        let mut arrays = values.iter().map(|values| Array::from_slice(&gpu, shape, values)).collect::<Result<Vec<_>, _>>()?;
        arrays[0] = Array::from_slice(&gpu, [width, height], &values[0])?.transpose()?;
        let stencil = Stencil::<u32>::new(|u| arrays.iter().fold(u.at([-1, 0]), |sum, array| sum * 3 + array));
        let stencil = stencil.boundary(Boundary::Periodic).unfused().steps_per_exchange(2);
        let mut exact = vec![0u32; height * width];
        for _ in 0..3 {
            let cell = |i: usize| {
                let own = values.iter().enumerate().map(|(n, values)| values[if n == 0 { i % width * height + i / width } else { i }]);
                own.fold(exact[(i + exact.len() - width) % exact.len()], |sum, value| sum.wrapping_mul(3).wrapping_add(value))
            };
            exact = (0..exact.len()).map(cell).collect();
        }
        let state = Sharded::zeros(&Devices::new([&gpu])?.slabs(height, 8)?, shape)?;
        assert_eq!(stencil.run_sharded(&state, 3).await?.read().await?, exact);
    }

    async fn large_results_of_many_slabs_are_combined_a_few_at_a_time() {
        let (first, other, mut rng) = ([open_with(8 << 20).await?], open(1).await?, Rng::with_seed(10));
        let shape @ [height, width] = [40, 1 << 16];
        let host: Vec<_> = floats(&mut rng, height * width).iter().map(|x| (x * 8.0).round()).collect();
        let column = |x: usize| host[x..].iter().step_by(width).copied();
        let sums: Vec<f32> = (0..width).map(|x| column(x).sum()).collect();
        let spread = |x| column(x).map(|value| (value - sums[x] / 40.0).powi(2)).sum::<f32>() / 39.0;
        let highest = |x| column(x).position(|value| value == column(x).fold(f32::MIN, f32::max)).unwrap() as u32;
        let job = async |devices: &Devices| {
            let slabs = devices.slabs_of([(0, 2), (1, 3)].into_iter().chain([(1, 1); 35]))?;
            let columns = Sharded::from_slice(&slabs, shape, &host)?.along([0]);
            assert_eq!(columns.sum().await?.read().await?, sums);
            let found = columns.argmax().await?.read().await?;
            assert_eq!(found[..500], (0..500).map(highest).collect::<Vec<_>>());
            let found = columns.ddof(1).variance().await?.read().await?;
            assert_close(&found[..500], &(0..500).map(spread).collect::<Vec<_>>(), &"variance");
            Ok(())
        };
        on_ranks(&[&first, &other], job).await?;
        if effort(false, true) {
            job(&Devices::new([&first[0], &other[0]])?).await?;
        }
    }
}
