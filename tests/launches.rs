//! The ids that a user's kernel sees, however its launch is cut.

use fastrand::Rng;
use lanework::Error;
use lanework::prelude::*;

use crate::harness::{SAXPY, builder, floats, open, open_small, refused};

/// Adds its own index plus one, with no guard.
const COUNT: &str = "
    @group(0) @binding(0) var<storage, read_write> out: array<u32>;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u) { out[id.x] += id.x + 1u; }";

/// Stores every id, some of which arrive in a struct.
const IDS: &str = "
    struct Ids { @builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32 }
    @group(0) @binding(0) var<storage, read_write> out: array<array<u32, 7>>;
    fn pack(v: vec3u) -> u32 { return v.x + 1000u * v.y + 1000000u * v.z; }
    @compute @workgroup_size(3, 2, 2)
    fn main(@builtin(global_invocation_id) id: vec3u, ids: Ids, @builtin(num_workgroups) groups: vec3u,
            @builtin(local_invocation_id) local: vec3u) {
        workgroupBarrier();
        let at = id.x + groups.x * 3u * (id.y + groups.y * 2u * id.z);
        out[at] = array(pack(id), pack(ids.group), pack(local), ids.index, pack(groups), out[at][5] + 1u, 0u);
    }";

fn assert_ids(out: &[[u32; 7]], groups: [usize; 3]) {
    let pack = |[x, y, z]: [usize; 3]| (x + 1000 * y + 1_000_000 * z) as u32;
    let (width, height) = (groups[0] * 3, groups[1] * 2);
    for (at, got) in out.iter().enumerate() {
        let id @ [x, y, z] = [at % width, at / width % height, at / width / height];
        let index = (x % 3 + y % 2 * 3 + z % 2 * 6) as u32;
        assert_eq!(
            *got,
            [pack(id), pack([x / 3, y / 2, z / 2]), pack([x % 3, y % 2, z % 2]), index, pack(groups), 1, 0],
            "{id:?}"
        );
    }
}

fn is_counted(out: &[u32], count: usize) -> bool {
    out.iter().enumerate().all(|(i, &got)| got as usize == if i < count { i + 1 } else { 0 })
}

gpu_tests! {
    async fn saxpy_is_right_for_twenty_million_elements() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(1));
        let host_x = floats(&mut rng, 20_000_000);

        let x: Buffer<f32> = gpu.upload(&host_x)?;
        let mut y: Buffer<f32> = gpu.zeros(x.len())?;
        let saxpy = Kernel::new(&gpu, SAXPY)?;
        saxpy.args().input("x", &x).output("y", &mut y).value("alpha", 2.0f32).launch(x.len())?;
        let host_y: Vec<f32> = y.read().await?;

        assert!(host_x.iter().map(|x| 2.0 * x).eq(host_y));
    }

    async fn every_invocation_runs_once_and_no_other() {
        let gpu = open().await?;
        let kernel = Kernel::new(&gpu, COUNT)?;
        for count in [0, 1, 63, 4_194_241, 20_000_000] {
            let (mut direct, mut indirect) = (gpu.zeros::<u32>(count + 100)?, gpu.zeros::<u32>(count + 100)?);
            kernel.args().output("out", &mut direct).launch(count)?;
            kernel.args().output("out", &mut indirect).launch_indirect(gpu.upload(&[0, count as u32, 0])?.slice(1..2)?)?;
            assert!(is_counted(&direct.read().await?, count) && is_counted(&indirect.read().await?, count), "{count}");
        }
    }

    async fn all_ids_are_right_on_three_axes_past_the_limit() {
        for gpu in [open().await?, open_small().await?] {
            let kernel = Kernel::new(&gpu, IDS)?;
            assert_eq!(kernel.workgroup_size(), [3, 2, 2]);
            for groups @ [x, y, z] in [[1, 1, 1], [8, 1, 1], [15, 9, 8], [2, 23, 1], [47, 1, 1]] {
                let fresh = || gpu.zeros::<[u32; 7]>(x * y * z * 12);
                let (mut by_groups, mut by_invocations, mut indirect) = (fresh()?, fresh()?, fresh()?);
                kernel.args().output("out", &mut by_groups).launch_workgroups(groups)?;
                kernel.args().output("out", &mut by_invocations).launch([3 * x - 2, 2 * y, 2 * z - 1])?;
                assert_ids(&by_groups.read().await?, groups);
                assert_ids(&by_invocations.read().await?, groups);
                if y * z == 1 {
                    kernel.args().output("out", &mut indirect).launch_indirect(&gpu.upload(&[3 * x as u32 - 1])?)?;
                    assert_ids(&indirect.read().await?, groups);
                }
            }
        }
    }

    async fn a_count_made_on_the_device_drives_a_launch() {
        let gpu = open().await?;
        let (count, mut out) = ((Array::from_slice(&gpu, [], &[35u32])? * 2).eval()?, gpu.zeros::<u32>(100)?);
        Kernel::new(&gpu, COUNT)?.args().output("out", &mut out).launch_indirect(&count)?;
        assert!(is_counted(&out.read().await?, 70));
    }

    async fn a_count_past_the_limit_is_an_error() {
        let gpu = open().await?;
        let (kernel, mut out) = (Kernel::new(&gpu, COUNT)?, gpu.zeros::<u32>(4)?);
        refused(kernel.args().output("out", &mut out).launch(usize::MAX), &["invocations"]);
        refused(kernel.args().output("out", &mut out).launch_workgroups([1 << 20; 3]), &["2^40"]);
        refused(kernel.args().output("out", &mut out).launch_indirect(&gpu.zeros(3)?), &["one element"]);
        assert_eq!(out.read().await?, [0; 4]);
        kernel.args().output("out", &mut out).launch_indirect(&gpu.upload(&[u32::MAX])?)?;
        assert!(matches!(refused(out.read().await, &["4294967295", "limit"]), Error::Limit(_)));
    }

    async fn a_costly_launch_is_cut_into_submissions() {
        let gpu = builder().max_cost(1 << 30).open().await?;
        let kernel = Kernel::builder(COUNT).operations_per_invocation(1 << 20).build(&gpu)?;
        let mut out = gpu.zeros::<u32>(20_000)?;
        kernel.args().output("out", &mut out).launch(20_000)?;
        assert!(is_counted(&out.read().await?, 20_000));
        assert!(gpu.stats().submissions >= 20);
    }
}
