//! Lanework's WGSL, as minijinja templates. It is a crate so that packages and git dependencies carry the files.
//!
//! They may call only the filters in `crates/kernels/src/template/filters.rs`.

macro_rules! templates {
    ($($path:literal),* $(,)?) => {
        /// Each template's path under `shaders/`, and its text.
        pub const TEMPLATES: &[(&str, &str)] = &[$(($path, include_str!($path))),*];
    };
}

templates![
    "access.wgsl",
    "bins/count.wgsl",
    "bins/fixed.wgsl",
    "bins/place.wgsl",
    "bins/search.wgsl",
    "bins/sum.wgsl",
    "bins/total.wgsl",
    "expression.wgsl",
    "fft/butterflies.wgsl",
    "fft/main.wgsl",
    "fft/stages.wgsl",
    "filter/window.wgsl",
    "library/arithmetic.wgsl",
    "library/bits.wgsl",
    "library/bool.wgsl",
    "library/casts.wgsl",
    "library/complex.wgsl",
    "library/exponential.wgsl",
    "library/integer.wgsl",
    "library/main.wgsl",
    "library/series.wgsl",
    "library/special.wgsl",
    "library/trial.wgsl",
    "library/trigonometric.wgsl",
    "map.wgsl",
    "matmul/direct.wgsl",
    "matmul/epilogue.wgsl",
    "matmul/job.wgsl",
    "matmul/loader.wgsl",
    "matmul/operand.wgsl",
    "matmul/patches.wgsl",
    "matmul/registers.wgsl",
    "matmul/scales.wgsl",
    "matmul/split.wgsl",
    "matmul/tiled.wgsl",
    "matmul/units.wgsl",
    "random.wgsl",
    "reduce/main.wgsl",
    "reduce/normalize.wgsl",
    "reduce/state.wgsl",
    "reduce/team.wgsl",
    "scan/finish.wgsl",
    "scan/keep.wgsl",
    "scan/relay.wgsl",
    "scan/segments.wgsl",
    "scan/tile.wgsl",
    "scan/walk.wgsl",
    "scan/workgroup.wgsl",
    "slide.wgsl",
    "sort/count.wgsl",
    "sort/keys.wgsl",
    "sort/lines.wgsl",
    "sort/merge.wgsl",
    "sort/move.wgsl",
    "sort/rank.wgsl",
    "sort/short.wgsl",
    "span.wgsl",
    "stencil/cell.wgsl",
    "stencil/direct.wgsl",
    "stencil/fold.wgsl",
    "stencil/fused.wgsl",
    "stencil/grid.wgsl",
    "stencil/lane.wgsl",
    "stencil/stage.wgsl",
    "stencil/walk.wgsl",
];

/// The runtime's own kernels. They are plain WGSL but for a few `$NAME`s, so that it needs no template engine.
pub mod runtime {
    /// Measures the rate of arithmetic.
    pub const ARITHMETIC: &str = include_str!("runtime/arithmetic.wgsl");
    /// `subgroupElect`.
    pub const ELECT: &str = include_str!("runtime/elect.wgsl");
    /// Copies across the link beside other work.
    pub const FERRY: &str = include_str!("runtime/ferry.wgsl");
    /// Prepares an indirect launch.
    pub const INDIRECT: &str = include_str!("runtime/indirect.wgsl");
    /// Wraps a user's entry point.
    pub const LAUNCH: &str = include_str!("runtime/launch.wgsl");
    /// Copies bytes at any offset.
    pub const SPLICE: &str = include_str!("runtime/splice.wgsl");
    /// Zeroes a buffer.
    pub const ZERO: &str = include_str!("runtime/zero.wgsl");
}
