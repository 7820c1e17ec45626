//! Users' WGSL functions in expressions.

use lanework::prelude::*;
use lanework::{Complex, Error, Function, f16};

use crate::harness::{open, refused};

type Unary = Function<fn(f32) -> f32>;

gpu_tests! {
    async fn functions_fuse_whatever_names_they_use() {
        let gpu = open().await?;
        let first = Unary::new(
            "main",
            "\u{feff}struct Params { x0: f32 }\r\nconst params = 3.0;\r\n// {{ 1 / 0 }} {% endraw %} /*\r\n\
             fn evaluate(p: Params) -> f32 { return p.x0 * params; }\r\nfn main(v0: f32) -> f32 { return evaluate(Params(v0)); }",
        )?;
        let second = Unary::new("main", "fn exp_f32(x: f32) -> f32 { return modf(x).whole; } fn main(x: f32) -> f32 { return exp_f32(x); }")?;
        let x = Array::from_slice(&gpu, [3], &[0.5f32, 1.5, -2.5])?;
        let mixed = second.call(first.call(&x)) + first.call(2.0) * (&x * 0.0).exp();
        assert_eq!(mixed.eval()?.read().await?, [7.0, 10.0, -1.0]);
        assert_eq!(gpu.stats().compiled_pipelines, 1);
        assert_eq!((first.call(&x).sum()?.item().await?, second.call(&x).sum()?.item().await?), (-1.5, -1.0));
    }

    async fn functions_take_every_kind_of_element() {
        let gpu = open().await?;
        let mix = Function::<fn(u8, f16, bool, Complex<f32>) -> u8>::new(
            "mix",
            "fn mix(byte: u32, half: f32, flag: bool, z: vec2f) -> u32 { return byte + u32(half + z.y) + select(0u, 256u, flag); }",
        )?;
        let bytes = Array::from_slice(&gpu, [2], &[1u8, 250])?;
        assert_eq!(mix.call(&bytes, 2.0, true, Complex::new(0.0, 10.0)).eval()?.read().await?, [13, 6]);
    }

    async fn a_function_that_loops_is_not_cut_short_in_a_reduction() {
        let count = Function::<fn(u32) -> u32>::new("count", "fn count(n: u32) -> u32 { var x = 0u; for (var i = 0u; i < n; i++) { x += i & 1u; } return x; }")?;
        assert_eq!(count.call(Array::full(&open().await?, [20_000], 9000)?).sum()?.item().await?, 20_000 * 4500);
    }

    async fn a_functions_indices_and_divisions_stay_checked() {
        let wild = Function::<fn(u32) -> u32>::new("wild", "fn wild(i: u32) -> u32 { var few = array(7u, 7u); return few[i] + 0u / i; }")?;
        let gpu = open().await?;
        // naga's GLSL checks no divisor.
        let least = u32::from(gpu.info().backend == lanework::wgpu::Backend::Gl);
        let found = wild.call(Array::from_slice(&gpu, [3], &[least, 1, 1 << 28])?).eval()?.read().await?;
        assert!(found[..2] == [7, 7] && [0, 7].contains(&found[2]), "{found:?}");
    }

    async fn bad_functions_are_refused_with_the_cause() {
        let error = refused(Unary::new("f", "fn f(x: f32) -> f32 {\n  return y;\n}"), &["function `f`", "`y`", "hooks.rs", ":2:10"]);
        assert!(matches!(error, Error::Shader(_)));
        refused(Unary::new("g", "fn f(x: f32) -> f32 { return x; }"), &["function `g`", "it has `f`"]);
        refused(Unary::new("f", "fn f(x: u32) -> f32 { return 1.0; }"), &["fn(u32) -> f32", "should be fn(f32) -> f32"]);
        refused(Unary::new("f", "var<private> n: f32; fn f(x: f32) -> f32 { return n; }"), &["global `var`"]);
        refused(Unary::new("f", "fn f(x: f32) -> f32 { workgroupBarrier(); return x; }"), &["barrier"]);
        refused(Unary::new("f", "fn f(x: f32) -> f32 { return dpdx(x); }"), &["function `f`", "fragment shader"]);
        refused(Unary::new("f", &format!("fn f(x: f32) -> f32 {{ return x{}; }}", " + x".repeat(100_000))), &["a chain of more than"]);

        let wide = Unary::new("f", "enable f16; fn f(x: f32) -> f32 { return f32(f16(x)); }")?;
        let plain = Gpu::builder().webgpu_defaults().open().await?;
        refused(wide.call(Array::<f32>::zeros(&plain, [1])?).eval(), &["function `f`", "needs f16"]);
    }
}
