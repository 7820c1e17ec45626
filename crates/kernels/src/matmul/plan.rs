//! A product's sizes and a device, to steps.

use compute_core::plan::{Plan, Shader, Source, Step, Word, Work};
use compute_core::{Capabilities, Result};
use minijinja::context;

use super::{MatmulBuilder, Tile};
use crate::dispatch::spread;
use crate::template::render;

/// The most of the inner dimension that one dispatch adds up. Some software drivers end a loop after 65,535 turns
/// without a word, and adding up in parts keeps a long sum from stalling.
const MAX_DEPTH: u32 = 1 << 14;

/// The inner dimension is cut no finer than this to fit a submission, as each cut reads and writes the result again.
const MIN_DEPTH: u32 = 1 << 10;

#[derive(Hash)]
struct MatmulShader {
    tile: Tile,
    a_pitch: u32,
    /// Elements in one load from A, and from B and C.
    widths: [u32; 2],
}

impl Source for MatmulShader {
    const LABEL: &str = "matmul";

    fn wgsl(&self) -> Result<String> {
        let Tile { rows, columns, depth, block_rows, block_columns } = self.tile;
        let tile = context! { rows, columns, depth, block_rows, block_columns, invocations => self.tile.invocations() };
        render(
            "matmul/main.wgsl",
            context! { tile, a_pitch => self.a_pitch, a_width => self.widths[0], b_width => self.widths[1] },
        )
    }
}

impl MatmulBuilder {
    /// Each of the three matrices must fit one buffer.
    pub(super) fn plan(&self, capabilities: &Capabilities) -> Result<Plan> {
        let mut plan = Plan::builder("matmul");
        let [a, b, c] = self.shapes().map(|[rows, columns]| (rows * columns) as u64 * 4);
        let (reads, writes) = (vec![plan.input(a), plan.input(b)], vec![plan.output(c)]);
        let chosen = self.tile.map(|tile| tile.check(capabilities)).transpose()?;
        if c == 0 {
            return Ok(plan.build());
        }

        let [m, k, n] = [self.m, self.k, self.n].map(|size| size as u32);
        let tile = chosen.map_or_else(|| Tile::for_shape(capabilities, m, n), Ok)?;
        let shader = Shader::new(MatmulShader {
            tile,
            a_pitch: tile.a_pitch(capabilities),
            widths: [k, n].map(|size| if size % 4 == 0 { 4 } else { 1 }),
        });
        let (tiles, area) = (tile.count(m, n), u64::from(tile.rows * tile.columns));

        // Cutting the inner dimension first leaves every dispatch with enough tiles to fill the card.
        let affordable =
            (capabilities.max_cost / (2 * area * u64::from(tiles))).clamp(MIN_DEPTH.into(), MAX_DEPTH.into());
        let depth = affordable as u32 / MIN_DEPTH * MIN_DEPTH;
        for k_start in (0..k.max(1)).step_by(depth as usize) {
            let k_end = k.min(k_start + depth);
            let part = u64::from(k_end - k_start);
            let bytes = (u64::from(m + n) * part * 4 + c).div_ceil(tiles.into());
            let one = Step {
                shader: shader.clone(),
                params: [m, k, n, k_start, k_end].map(Word::Fixed).into(),
                reads: reads.clone(),
                writes: writes.clone(),
                grid: [1; 3],
                work: Work { bytes, operations: 2 * area * part },
            };
            plan.repeat(1, spread(capabilities, &one, tiles));
        }
        // SAFETY: the loader clamps rows to `m` and columns to `n`, and checks the one slab that can pass `k_end`; the
        // epilogue checks both edges. The tile was checked, and each stage is written whole before it is read.
        Ok(unsafe { plan.build_unchecked() })
    }
}
