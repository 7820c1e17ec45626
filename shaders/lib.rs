//! Lanework's WGSL, as minijinja templates. It is a crate so that packages and git dependencies carry the files.

macro_rules! templates {
    ($($path:literal),* $(,)?) => {
        /// Each template's path under `shaders/`, and its text.
        pub const TEMPLATES: &[(&str, &str)] = &[$(($path, include_str!($path))),*];
    };
}

templates![
    "expression.wgsl",
    "map.wgsl",
    "matmul/epilogue.wgsl",
    "matmul/loader.wgsl",
    "matmul/main.wgsl",
    "matmul/multiplier.wgsl",
    "span.wgsl",
    "stencil/cells.wgsl",
    "stencil/grid.wgsl",
    "stencil/strips.wgsl",
];
