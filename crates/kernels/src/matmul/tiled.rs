//! The kernel that multiplies tile by tile, `shaders/matmul/tiled.wgsl`.

use compute_core::plan::Source;
use compute_core::{Capabilities, MatrixUnits, Result};

use super::Tile;
use super::job::Job;
use super::loader::{Loader, Reader};
use super::variant::Variant;
use crate::dispatch::{Unrolling, check_workgroup};
use crate::template::{context, render};

/// Enough for a bias, a residual and an activation.
const MAX_UNROLLED_COST: u32 = 64;

/// A tile as it is laid out for a job on a device.
#[derive(Clone, Copy, Debug, Hash)]
pub(super) struct Tiling {
    pub tile: Tile,
    pub units: Option<MatrixUnits>,
    pub loaders: [Loader; 2],
    planes: u32,
    /// The elements of the result in one store.
    pub store_width: u32,
    /// How far apart the four sums are that an invocation stores together.
    gap: u32,
    /// Whether each store has its own copy of the epilogue, which keeps the sums in registers.
    unrolls_stores: bool,
}

impl Tiling {
    /// An error if the device cannot run it.
    pub fn new(job: &Job, tile: Tile, capabilities: &Capabilities) -> Result<Self> {
        let invocations = tile.blocks() * job.units.map_or(1, |units| units.lanes[1]);
        let ([mut a, mut b], store_width) = (Reader::of_tiles(job), if job.n.is_multiple_of(4) { 4 } else { 1 });
        if job.units.is_none() {
            // A quad of lines goes to one invocation. That takes a block of four rows, and columns that adjoin.
            a.width = if a.along_k || tile.block_rows >= 4 { a.width } else { 1 };
            b.width = if b.along_k || store_width == 4 { b.width } else { 1 };
        }
        let gap = match job.units {
            _ if store_width == 4 => 1,
            Some(units) => units.size / 4,
            None => (tile.columns / tile.block_columns).min(8),
        };
        let loader = |reader: Reader, lines, gap| {
            let (padding, gap) = if job.units.is_some() { (8, 1) } else { (4 * u32::from(reader.along_k), gap) };
            Loader { reader, lines, depth: tile.depth, invocations, padding, gap }
        };
        let loaders = [loader(a, tile.rows, 1), loader(b, tile.columns, gap)];
        let is_patient = Unrolling::of(capabilities) == Unrolling::Full;
        let unrolls_stores =
            job.epilogue.as_ref().is_none_or(|fused| is_patient && fused.code.cost() <= MAX_UNROLLED_COST);
        let mut tiling =
            Self { tile, units: job.units, loaders, planes: job.planes(), store_width, gap, unrolls_stores };
        if job.units.is_none() && tiling.workgroup_bytes(job) > capabilities.limits.max_compute_workgroup_storage_size {
            tiling.loaders = loaders.map(|loader| Loader { padding: 0, ..loader });
        }
        check_workgroup(capabilities, job.operation, invocations, tiling.workgroup_bytes(job)).map(|()| tiling)
    }

    fn workgroup_bytes(&self, job: &Job) -> u32 {
        let slabs = self.loaders.into_iter();
        match self.units {
            Some(MatrixUnits { size, lanes, .. }) => {
                let (exits, scales) = (
                    self.loaders[0].invocations / lanes[0] * size * size,
                    (self.planes - 1) * (self.tile.rows + self.tile.columns),
                );
                slabs.map(|loader| loader.unit_slab(self.planes)[1] * 2).sum::<u32>() + 4 * (exits + scales)
            }
            None => slabs.map(|loader| loader.register_slab() * job.sum().size()).sum(),
        }
    }

    /// How many operands are loaded element by element, which takes more registers and more time.
    pub fn ragged_operands(&self) -> usize {
        self.loaders.iter().filter(|loader| loader.reader.width == 1).count()
    }
}

#[derive(Hash)]
pub(super) struct Tiled {
    pub tiling: Tiling,
    pub variant: Variant,
}

impl Source for Tiled {
    const LABEL: &str = "matmul";

    fn wgsl(&self) -> Result<String> {
        let Tiling { tile, units, loaders, planes, gap, unrolls_stores, .. } = self.tiling;
        let Tile { rows, columns, depth, block_rows, block_columns } = tile;
        let tile = context! { rows, columns, depth, block_rows, block_columns, invocations => loaders[0].invocations };
        let [a, b] = [("a", loaders[0]), ("b", loaders[1])].map(|(name, loader)| match units {
            Some(units) => loader.for_units(name, planes, units.size),
            None => loader.for_registers(name),
        });
        // The units go through their operands faster, and gain more from finding them in the cache.
        let band = if units.is_some() { 16 } else { 8 };
        let units = units.map(|units| context! { size => units.size, lanes => units.lanes[0] });
        let variant = self.variant.context(2)?;
        render("matmul/tiled.wgsl", context! { tile, a, b, planes, gap, band, unrolls_stores, units, ..variant })
    }

    fn speed_up(&self) -> u64 {
        self.tiling.units.map_or(1, |_| super::plan::UNITS_SPEED_UP)
    }
}
