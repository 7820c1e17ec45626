//! Binding a kernel's arguments.

use fastrand::Rng;
use lanework::include_kernel;
use lanework::prelude::*;

use super::single;
use crate::harness::{SAXPY, builder, open, refused};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Particle {
    mass: f32,
    padding: [u32; 3],
    position: [f32; 3],
    id: u32,
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Unpadded(f32, [f32; 3], u32);

gpu_tests! {
    async fn ranges_at_any_offset_are_arguments() {
        let gpu = open().await?;
        let saxpy = Kernel::new(&gpu, SAXPY)?;
        let x = gpu.upload(&(0..1000).map(|i| i as f32).collect::<Vec<_>>())?;
        for (from, to, len) in [(0, 0, 1000), (1, 3, 500), (64, 128, 70), (999, 0, 1), (0, 997, 3)] {
            let mut y = gpu.upload(&[0.5f32; 1000])?;
            let args = saxpy.args().input("x", x.slice(from..from + len)?).output("y", y.slice_mut(to..to + len)?);
            args.value("alpha", 2.0f32).launch(1000)?;
            let exact = (0..1000).map(|i| if (to..to + len).contains(&i) { 2.0 * (i - to + from) as f32 + 0.5 } else { 0.5 });
            assert!(exact.eq(y.read().await?), "{len} elements from {from} to {to}");
        }
    }

    async fn bytes_are_packed_in_words_that_end_in_zeros() {
        let gpu = open().await?;
        let kernel = single(&gpu, "@group(0) @binding(0) var<storage> bytes: array<u32>;", "
            var sum = 0u;
            for (var i = 0u; i < 4u * arrayLength(&bytes); i++) { sum += (bytes[i / 4u] >> (i % 4u * 8u)) & 255u; }
            out[0] = sum * 0x01010101u;")?;
        drop(gpu.upload(&[255u8; 256])?);
        let mut ones = gpu.empty::<u8>(11)?;
        ones.fill(1)?;
        for range in [0..11, 0..5, 3..10, 9..11] {
            let mut out = gpu.zeros::<u8>(6)?;
            kernel.args().input("bytes", ones.slice(range.clone())?).output("out", out.slice_mut(1..4)?).launch(1)?;
            let sum = range.len() as u8;
            assert_eq!(out.read().await?, [0, sum, sum, sum, 0, 0]);
        }
    }

    async fn arrays_are_arguments_and_stay_values() {
        let gpu = open().await?;
        let x = Array::from_slice(&gpu, [2], &[1.0f32, 2.0])?;
        let (mut y, later) = (x.clone(), &x + 100.0);
        Kernel::new(&gpu, SAXPY)?.args().input("x", &x).output("y", &mut y).value("alpha", 2.0f32).launch(2)?;
        assert_eq!([y.read().await?, x.read().await?, later.eval()?.read().await?], [[3.0, 6.0], [1.0, 2.0], [101.0, 102.0]]);
        assert_eq!(x.clone().into_buffer()?.read().await?, [1.0, 2.0]);
    }

    async fn array_length_is_the_arguments_own() {
        let gpu = open().await?;
        let kernel = single(&gpu, "@group(0) @binding(0) var<storage> x: array<vec2f>;", "out[0] = arrayLength(&x);")?;
        let mut out = gpu.zeros::<u32>(1)?;
        for len in [1, 3, 1001] {
            kernel.args().input("x", &gpu.zeros::<[f32; 2]>(len)?).output("out", &mut out).launch(1)?;
            assert_eq!(out.read().await?, [len as u32]);
            kernel.args().input("x", &gpu.zeros::<f32>(2 * len)?).output("out", &mut out).launch(1)?;
            assert_eq!(out.read().await?, [len as u32]);
        }
        refused(kernel.args().input("x", &gpu.zeros::<f32>(3)?).output("out", &mut out).launch(1), &["`x`", "12 bytes", "8-byte"]);
    }

    async fn struct_layouts_are_checked() {
        let gpu = open().await?;
        let kernel = single(&gpu, "
            struct Particle { mass: f32, position: vec3f, id: u32 }
            struct List { count: atomic<u32>, items: array<f32> }
            @group(0) @binding(0) var<uniform> one: Particle;
            @group(0) @binding(1) var<storage> many: array<Particle>;
            @group(0) @binding(2) var<storage> points: array<vec3f>;
            @group(0) @binding(3) var<storage, read_write> list: List;
            @group(0) @binding(4) var<uniform> shift: vec3i;",
            "out[0] = one.id + u32(many[1].position.z + points[1].x) + u32(shift.z) + arrayLength(&list.items) + atomicLoad(&list.count);")?;
        let particle = Particle { mass: 1.0, padding: [0; 3], position: [0.0, 0.0, 20.0], id: 1 };
        let (many, points) = (gpu.upload(&[particle; 2])?, gpu.upload(&[[300.0f32; 4]; 2])?);
        let (mut list, mut out) = (gpu.upload(&[50_000u32, 0, 0])?, gpu.zeros::<u32>(1)?);
        let args = kernel.args().value("one", particle).input("many", &many).input("points", &points).output("list", &mut list);
        args.value("shift", [0, 0, 4000]).output("out", &mut out).launch(1)?;
        assert_eq!(out.read().await?, [54_323]);

        let unpadded = Unpadded(0.0, [0.0; 3], 0);
        refused(kernel.args().value("one", unpadded).launch(1), &["`one`", "32 bytes", "20 bytes"]);
        refused(kernel.args().input("many", &gpu.upload(&[unpadded; 8])?).launch(1), &["`many`", "32 bytes", "20 bytes"]);
        refused(kernel.args().input("points", &gpu.zeros::<[f32; 3]>(4)?).launch(1), &["`points`", "16 bytes", "12 bytes"]);
        refused(kernel.args().input("points", &gpu.zeros::<f32>(12)?).launch(1), &["`points`", "16 bytes", "4 bytes"]);
        refused(kernel.args().output("list", &mut gpu.zeros::<u32>(1)?).launch(1), &["`list`", "8 bytes"]);
    }

    async fn a_wrong_argument_is_named_and_nothing_runs() {
        let gpu = open().await?;
        let saxpy = include_kernel!("../../benches/src/wgsl/saxpy.wgsl").build(&gpu)?;
        let (x, mut y) = (gpu.upload(&[1.0f32])?, gpu.upload(&[5.0f32])?);
        let launch = |y: &mut Buffer<f32>, name| saxpy.args().input("x", &x).output("y", y).value(name, 2.0f32).launch(1);
        refused(launch(&mut y, "alhpa"), &["kernel `saxpy`: no argument `alhpa`; it takes `x`, `y`, `alpha`"]);
        refused(launch(&mut y, "x"), &["`x` is given twice"]);
        refused(saxpy.args().output("y", &mut y).launch(0), &["no value given for `x`, `alpha`"]);
        refused(saxpy.args().input("x", &gpu.zeros::<i32>(1)?).launch(1), &["`x`", "array<f32>", "i32"]);
        refused(saxpy.args().value("alpha", 2.0f64).launch(1), &["`alpha`", "f32", "f64"]);
        refused(saxpy.args().input("y", &x).launch(1), &["`y`", "`output`"]);
        refused(saxpy.args().output("x", &mut y).launch(1), &["`x`", "`input`"]);
        refused(saxpy.args().input("alpha", &x).launch(1), &["`alpha`", "`value`"]);
        refused(launch(&mut open().await?.zeros(1)?, "alpha"), &["`y`", "another device"]);
        refused(launch(&mut gpu.zeros(0)?, "alpha"), &["`y` is empty"]);
        assert_eq!(y.read().await?, [5.0]);
    }

    async fn an_unused_binding_may_be_given_or_left_out() {
        let gpu = open().await?;
        let kernel = single(&gpu, "
            @group(0) @binding(0) var<storage> spare: array<f32>;
            @group(1) @binding(0) var<uniform> idle: u32;
            @group(0) @binding(1) var picture: texture_2d<f32>;", "out[0] += 1u;")?;
        let mut out = gpu.zeros::<u32>(1)?;
        kernel.args().output("out", &mut out).launch(1)?;
        kernel.args().output("out", &mut out).input("spare", &gpu.zeros::<f32>(1)?).value("idle", 1u32).launch(1)?;
        assert_eq!(out.read().await?, [2]);
    }

    async fn a_kernel_may_take_all_the_bindings_of_a_default_device() {
        let gpu = builder().webgpu_defaults().open().await?;
        let declare = |buffers: u32| {
            let buffers = (0..buffers).map(|i| format!("@group(0) @binding({i}) var<storage> b{i}: u32;"));
            buffers.chain((0..11).map(|i| format!("@group(1) @binding({i}) var<uniform> u{i}: u32;"))).collect::<String>()
        };
        let sum = |buffers: u32| (0..buffers).map(|i| format!("b{i} + ")).chain((0..11).map(|i| format!("u{i} + "))).collect::<String>();
        let kernel = single(&gpu, &declare(7), &format!("out[0] += {} 0u;", sum(7)))?;
        let (one, mut out) = (gpu.upload(&[1u32])?, gpu.zeros::<u32>(1)?);
        for scale in [10, 100_000] {
            let args = (0..7).fold(kernel.args(), |args, i| args.input(&format!("b{i}"), &one));
            (0..11u32).fold(args, |args, i| args.value(&format!("u{i}"), i * scale)).output("out", &mut out).launch_indirect(&one)?;
        }
        assert_eq!(out.read().await?, [5_500_564]);
        refused(single(&gpu, &declare(8), &format!("out[0] = {} 0u;", sum(8))), &["9 storage buffers", "limit of 8"]);
    }

    async fn a_wild_index_touches_no_other_buffer() {
        let (gpu, mut rng) = (open().await?, Rng::with_seed(1));
        let kernel = single(&gpu, "@group(0) @binding(0) var<uniform> at: u32;", "out[at] = 7u / (at - at);")?;
        let mut buffers: Vec<_> = (0..3).map(|_| gpu.zeros::<u32>(128)).collect::<Result<_, _>>()?;
        for at in [64, 65, 128, 1 << 20, u32::MAX, rng.u32(..)] {
            kernel.args().output("out", buffers[1].slice_mut(..64)?).value("at", at).launch(1)?;
        }
        for untouched in [buffers[0].slice(64..)?, buffers[1].slice(64..)?, buffers[2].slice(..64)?] {
            assert_eq!(untouched.read().await?, [0; 64]);
        }
    }

    async fn an_array_inside_a_struct_is_checked_too() {
        let gpu = open().await?;
        let kernel = single(&gpu, "
            struct Points { all: array<vec3f> }
            struct Counted { count: u32, all: array<vec4f> }
            @group(0) @binding(0) var<storage> points: Points;
            @group(0) @binding(1) var<storage> counted: Counted;", "out[0] = u32(points.all[1].x) + arrayLength(&counted.all);")?;
        refused(kernel.args().input("points", &gpu.zeros::<[f32; 3]>(4)?).launch(1), &["16 bytes", "12 bytes"]);
        refused(kernel.args().input("counted", &gpu.zeros::<f64>(8)?).launch(1), &["`counted`", "f64"]);
        refused(kernel.args().input("counted", &gpu.zeros::<u32>(9)?).launch(1), &["20 bytes", "16-byte"]);
        let (points, counted, mut out) = (gpu.upload(&[[10.0f32; 4]; 2])?, gpu.zeros::<u32>(12)?, gpu.zeros::<u32>(1)?);
        kernel.args().input("points", &points).input("counted", &counted).output("out", &mut out).launch(1)?;
        assert_eq!(out.read().await?, [12]);
    }
}
