//! Every algorithm against the host, at awkward sizes that end in moments. `lanework selftest` runs these.

mod others;

use std::pin::Pin;

use anyhow::Result;
use lanework::Gpu;
use lanework::wgpu::{DeviceType, Features};

use crate::{Case, timing};

type Other = for<'a> fn(&'a Gpu) -> Pin<Box<dyn Future<Output = Result<()>> + 'a>>;

#[derive(Clone, Copy, Debug)]
enum How {
    /// A benchmark case's own check, with its sizes for a software adapter and for a card, where races need room to show.
    Case(&'static str, [&'static str; 2]),
    Other(Other, Features),
}

/// One algorithm's test.
#[derive(Clone, Copy, Debug)]
pub struct Test {
    /// Its area and its name, such as `matmul/split`.
    pub name: &'static str,
    how: How,
}

const fn case(name: &'static str, case: &'static str, small: &'static str, large: &'static str) -> Test {
    Test { name, how: How::Case(case, [small, large]) }
}

const fn other(name: &'static str, run: Other) -> Test {
    Test { name, how: How::Other(run, Features::empty()) }
}

/// All of them, the most basic first.
pub const TESTS: &[Test] = &[
    case("transfer/small", "upload", "1003", "1003"),
    case("transfer/large", "download", "17000003", "100000003"),
    other("transfer/ranges", |gpu| Box::pin(others::ranges(gpu))),
    case("transfer/stream", "brighten", "13000003", "100000003"),
    other("kernel/direct_and_indirect", |gpu| Box::pin(others::own_kernel(gpu))),
    case("map/add", "add", "100003", "4000003"),
    case("map/fused", "fused", "100003", "4000003"),
    case("map/broadcast", "broadcast", "131x257", "2047x2049"),
    case("map/u8", "add_u8", "100003", "4000003"),
    case("map/transpose", "transpose", "131x257", "2047x2049"),
    other("map/functions", |gpu| Box::pin(others::functions(gpu))),
    other("map/take", |gpu| Box::pin(others::take(gpu))),
    case("reduce/sum", "sum", "100003", "4000003"),
    case("reduce/columns", "sum_columns", "1031x257", "2047x2049"),
    other("reduce/argmax_and_variance", |gpu| Box::pin(others::statistics(gpu))),
    case("reduce/softmax", "softmax", "131x257", "2047x2049"),
    other("random/philox", |gpu| Box::pin(others::philox(gpu))),
    case("random/normal", "normal", "100003", "4000003"),
    case("matmul/f32", "matmul", "131x257x67", "1031x1027x1029"),
    case("matmul/f16", "matmul_f16", "131x257x67", "1031x1027x1029"),
    case("matmul/split", "matmul_split", "131x1027x67", "1031x2051x1029"),
    case("matmul/batched", "matmul_batched", "7x33x17x35", "301x65x33x67"),
    case("matmul/vector", "matmul", "257x1031x1", "2047x2049x1"),
    other("matmul/i32", |gpu| Box::pin(others::integer_product(gpu))),
    Test {
        name: "matmul/f64",
        how: How::Other(|gpu| Box::pin(others::wide_product(gpu)), Features::SHADER_F64.union(Features::SHADER_INT64)),
    },
    case("convolution/conv2d", "conv2d", "2x5x19x7x3", "8x32x57x48x3"),
    other("pooling/max", |gpu| Box::pin(others::pooling(gpu))),
    case("stencil/periodic", "heat", "131x257x25", "2047x2049x50"),
    case("stencil/fixed", "heat_edges", "131x257x25", "1031x1027x50"),
    case("stencil/3d", "heat_3d", "19x33x35x5", "67x131x129x9"),
    case("stencil/fields", "fdtd", "131x257x9", "1031x1027x25"),
    case("filter/gaussian", "blur", "67x131", "1081x1921"),
    case("filter/dense", "filter_5x5", "131x257", "2047x2049"),
    other("filter/median", |gpu| Box::pin(others::median(gpu))),
    case("fft/power_of_two", "fft", "7x1024", "1001x1024"),
    case("fft/mixed_radix", "fft", "7x360", "1001x1000"),
    case("fft/prime", "fft", "7x101", "1001x1009"),
    case("fft/real", "rfft", "7x256", "1001x1024"),
    case("fft/2d", "fft2", "64x96", "1024x768"),
    case("fft/long", "fft", "1x65536", "1x2097152"),
    case("fft/convolve", "fft_convolve", "5003x129", "1000003x1025"),
    case("scan/u32", "cumsum_u32", "100003", "4000003"),
    case("scan/f32", "cumsum_f32", "100003", "4000003"),
    case("sort/keys", "sort", "30011", "4000003"),
    case("sort/pairs", "sort_pairs", "30011", "1000003"),
    case("sort/rows", "sort_rows", "31x257", "1001x1021"),
    case("compact/mask", "compact", "100003", "4000003"),
    case("histogram/bincount", "histogram", "100003", "16000003"),
    other("scatter/set_and_add", |gpu| Box::pin(others::scatter(gpu))),
];

impl Test {
    /// The features that it needs and `gpu` lacks.
    pub fn lacks(&self, gpu: &Gpu) -> Features {
        match self.how {
            How::Other(_, needed) => needed - gpu.capabilities().features,
            How::Case(..) => Features::empty(),
        }
    }

    /// The benchmark case that it checks on `gpu`, if it is one.
    pub fn case(&self, gpu: &Gpu) -> Option<String> {
        let How::Case(case, sizes) = self.how else { return None };
        Some(format!("{case}:{}", sizes[usize::from(gpu.capabilities().device_type != DeviceType::Cpu)]))
    }

    /// An error unless the result on `gpu` is right.
    pub async fn run(&self, gpu: &Gpu) -> Result<()> {
        if let How::Other(run, _) = self.how {
            return run(gpu).await;
        }
        timing::untimed(self.case(gpu).unwrap_or_default().parse::<Case>()?.run(gpu)).await.map(drop)
    }
}
