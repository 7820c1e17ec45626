//! Compiling a kernel's WGSL.

use lanework::prelude::*;
use lanework::wgpu::{Backend, Features};
use lanework::{Error, f16};

use super::single;
use crate::harness::{SAXPY, open, refused};

gpu_tests! {
    async fn the_builder_sets_the_entry_point_constants_and_label() {
        let gpu = open().await?;
        let source = "
            override WIDTH: u32;
            @id(7) override STEP: i32 = 1;
            override FLIP = false;
            var<workgroup> tile: array<i32, WIDTH>;
            @group(0) @binding(0) var<storage, read_write> out: array<i32>;
            @compute @workgroup_size(1) fn first() { out[0] = 9; }
            @compute @workgroup_size(WIDTH) fn second(@builtin(local_invocation_index) i: u32) {
                tile[i] += i32(i) * STEP;
                workgroupBarrier();
                out[i] = tile[select(i, WIDTH - 1u - i, FLIP)];
            }";
        let second = || Kernel::builder(source).entry_point("second").label("mine");
        for (options, exact) in [
            (second().constant("WIDTH", 3), [0, 1, 2, 0]),
            (second().constant("WIDTH", 4).constant("STEP", -2).constant("FLIP", true), [-6, -4, -2, 0]),
            (Kernel::builder(source).entry_point("first"), [9, 0, 0, 0]),
        ] {
            let mut out = gpu.zeros::<i32>(4)?;
            gpu.compile(|gpu| options.build(gpu)).await?.args().output("out", &mut out).launch_workgroups(1)?;
            assert_eq!(out.read().await?, exact);
        }
        refused(Kernel::new(&gpu, source), &["`first`, `second`", "entry_point"]);
        refused(second().entry_point("third").build(&gpu), &["kernel `mine`", "`third`"]);
        refused(second().build(&gpu), &["WIDTH"]);
        refused(second().constant("WIDHT", 1).build(&gpu), &["`WIDHT`", "`WIDTH`"]);
        refused(second().constant("WIDTH", 2.5).build(&gpu), &["`WIDTH`", "2.5"]);
        refused(second().constant("WIDTH", -1).build(&gpu), &["`WIDTH`", "0 to 4294967295", "not -1"]);
        refused(second().constant("WIDTH", 0).build(&gpu), &["`WIDTH` = 0", "workgroup"]);
        refused(second().constant("WIDTH", 100_000).build(&gpu), &["`WIDTH` = 100000", "size"]);
        assert_eq!(second().constant_names().unwrap(), ["WIDTH", "STEP", "FLIP"]);
        refused(second().constant("WIDTH", 5000).build(&gpu), &["5000 invocations"]);
        let narrow = Kernel::builder("enable wgpu_int16; override N: i16;").constant("N", 2.5).inspect().unwrap_err();
        assert_eq!(narrow.message, "the constant `N` takes a whole number from -32768 to 32767, not 2.5");
    }

    async fn a_mistake_shows_its_file_line_and_a_caret() {
        let gpu = open().await?;
        for ending in ["\n", "\r\n"] {
            let source = format!("\u{feff}{}", SAXPY.replace("alpha * x", "alhpa * x").replace('\n', ending));
            let build = Kernel::builder(&source).file("my shaders/saxpy.wgsl");
            let error = refused(gpu.compile(|gpu| build.build(gpu)).await, &["my shaders/saxpy.wgsl:8:19", "y[id.x] = alhpa", "^^^^^"]);
            assert!(matches!(error, Error::Shader(_)));
        }
        refused(Kernel::new(&gpu, &SAXPY.replace("y[id.x] =", "x[id.x] =")), &["tests", "sources.rs", ":8:", "^"]);
        refused(Kernel::new(&gpu, ""), &["no `@compute` entry point"]);
        refused(single(&gpu, "@group(0) @binding(0) var t: texture_2d<u32>;", "out[0] = textureLoad(t, vec2u(), 0).x;"), &["`t`"]);
        refused(single(&gpu, "fn lanework_body() {}", ""), &["`lanework_`"]);
        refused(Kernel::new(&gpu, &" ".repeat(5 << 20)), &["limit"]);
        let deep = 50_000;
        refused(single(&gpu, "", &format!("out[0] = {}1u{};", "(".repeat(deep), ")".repeat(deep))), &[]);
    }

    async fn long_and_deep_source_is_right_or_refused() {
        let gpu = open().await?;
        let calls = |count: usize| (0..count).map(|i| format!("fn f{}() -> u32 {{ return f{i}() + 1u; }}\n", i + 1)).collect::<String>();
        // Chrome's and FXC's own limits on nesting leave room for no more arms than this.
        let promised = match gpu.info().backend {
            Backend::BrowserWebGpu => 59,
            Backend::Dx12 => 58,
            _ => 70,
        };
        for count in [promised, 76, 100, 250, 990, 20_000] {
            for (declarations, body) in [
                (String::new(), format!("let x = out[0] + 1u; out[0] = 0u{};", " + x".repeat(count))),
                (String::new(), format!("let x = out[0] + {count}u; {} {{ }}", (0..=count).map(|i| format!("if x == {i}u {{ out[0] = x; }} else ")).collect::<String>())),
                (format!("fn f0() -> u32 {{ return out[0]; }} {}", calls(count)), format!("out[0] = f{count}();")),
            ] {
                let mut out = gpu.zeros::<u32>(1)?;
                match single(&gpu, &declarations, &body) {
                    Ok(kernel) => {
                        kernel.args().output("out", &mut out).launch(1)?;
                        assert_eq!(out.read().await?, [count as u32]);
                    }
                    Err(error) => assert!(count > promised && matches!(error, Error::Limit(_)), "{error}"),
                }
            }
        }
    }

    async fn calls_inside_calls_are_right_or_refused() {
        let gpu = open().await?;
        for depth in [50, 78, 95, 190] {
            let mut out = gpu.upload(&[7u32])?;
            match single(&gpu, "", &format!("out[0] = {}out[0] + 1u{};", "abs(".repeat(depth), ")".repeat(depth))) {
                Ok(kernel) => {
                    kernel.args().output("out", &mut out).launch(1)?;
                    assert_eq!(out.read().await?, [8]);
                }
                Err(error) => assert!(depth > 50 && matches!(error, Error::Limit(_) | Error::Shader(_)), "{error}"),
            }
        }
    }

    async fn source_saved_on_windows_and_names_of_built_ins_work() {
        let gpu = open().await?;
        let source = format!("\u{feff}fn dot() {{}} fn all() {{}} const vec3u = 1;\n{}// the end", SAXPY.replace("vec3u", "vec3<u32>"));
        let mut y = gpu.upload(&[1.0f32])?;
        let kernel = Kernel::builder(&source.replace('\n', "\r\n")).label("a \"b\"\0\n*/").build(&gpu)?;
        kernel.args().input("x", &gpu.upload(&[2.0f32])?).output("y", &mut y).value("alpha", 3.0f32).launch(1)?;
        assert_eq!(y.read().await?, [7.0]);
    }

    async fn subgroups_work_with_or_without_their_directive_or_name_the_feature() {
        let gpu = open().await?;
        for directive in ["", "enable subgroups;", "enable /* both */ subgroups, subgroups;"] {
            let kernel = Kernel::new(&gpu, &format!("{directive}
                @group(0) @binding(0) var<storage, read_write> total: atomic<u32>;
                @compute @workgroup_size(128)
                fn main(@builtin(global_invocation_id) id: vec3u, @builtin(subgroup_invocation_id) lane: u32) {{
                    let sum = subgroupAdd(id.x);
                    if lane == 0u {{ atomicAdd(&total, sum); }}
                }}"));
            if gpu.capabilities().subgroups.is_none() {
                refused(kernel, &["needs subgroups"]);
                continue;
            }
            let mut total = gpu.zeros::<u32>(1)?;
            kernel?.args().output("total", &mut total).launch(1024)?;
            assert_eq!(total.read().await?, [1023 * 512]);
        }
    }

    async fn subgroup_elect_picks_one_invocation() {
        let gpu = open().await?;
        let kernel = single(&gpu, "", "if subgroupElect() { out[0] += 1u; }");
        if gpu.capabilities().subgroups.is_some() {
            let mut out = gpu.zeros::<u32>(1)?;
            kernel?.args().output("out", &mut out).launch(1)?;
            assert_eq!(out.read().await?, [1]);
        } else {
            refused(kernel, &["needs subgroups"]);
        }
    }

    async fn f16_works_or_names_the_feature() {
        let gpu = open().await?;
        let kernel = Kernel::new(&gpu, &format!("enable f16;\n{}", SAXPY.replace("f32", "f16")));
        if gpu.capabilities().features.contains(Features::SHADER_F16) {
            let [x, mut y] = [[1.0, 2.0, 3.0], [0.5; 3]].map(|host| gpu.upload(&host.map(f16::from_f32)).unwrap());
            kernel?.args().input("x", &x).output("y", &mut y).value("alpha", f16::from_f32(2.0)).launch(3)?;
            assert_eq!(y.read().await?, [2.5, 4.5, 6.5].map(f16::from_f32));
        } else {
            refused(kernel, &["needs f16"]);
        }
    }

    async fn common_wgsl_survives_translation() {
        let gpu = open().await?;
        let kernel = Kernel::new(&gpu, "
            struct Pair { @align(16) low: i32, @size(16) high: u32 }
            alias Table = array<u32, 3>;
            const TABLE = Table(5, 6, 7);
            const LEAST = -2147483648;
            override ROWS = 2u;
            @group(0) @binding(0) var<storage, read_write> out: array<u32>;
            var<private> calls = 10u;
            var<workgroup> total: atomic<u32>;
            var<workgroup> chosen: u32;
            var<workgroup> pairs: array<Pair, ROWS * 2>;
            fn bump(value: ptr<function, u32>) -> bool { *value += 1u; calls++; return *value > 2u; }
            @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) {
                atomicAdd(&total, i);
                pairs[i] = Pair(LEAST, i);
                if i == 0u { chosen = 3u; }
                let rounds = workgroupUniformLoad(&chosen);
                for (var round = 0u; round < rounds && rounds < 9u; round++) { workgroupBarrier(); }
                if i != 0u { return; }
                var n = 0u;
                loop { continuing { break if bump(&n) || n > 9u; } }
                switch n { case 1u, 3u: { out[0] = calls; } default: { out[0] = 0u; } }
                out[1] = TABLE[n - 1u] + pairs[3].high + atomicCompareExchangeWeak(&total, 0u, 1u).old_value;
                out[2] = bitcast<u32>(pairs[n].low);
                out[3] = u32(modf(f32(n) + 0.5).whole) + u32(frexp(f32(n + 5u)).exp);
                out[4] = u32((mat2x2f(1, 2, 3, 4) * vec2f(f32(n))).yx.x) + ((n << 2u) | (n & 1u)) % 7u;
                out[5] = pack4x8unorm(vec4f(1, 0, 0, f32(n))) ^ countOneBits(n) ^ extractBits(n, 1u, 1u);
            }")?;
        let mut out = gpu.zeros::<u32>(6)?;
        kernel.args().output("out", &mut out).launch_workgroups(1)?;
        assert_eq!(out.read().await?, [13, 16, 1 << 31, 7, 24, 0xff00_00fc]);
    }
}
