//! How an operand is read, and how a workgroup shares the loads of a slab. The shaders' side is `operand.wgsl` and
//! `loader.wgsl`.

use super::job::{Job, Operand};
use crate::element::Type;
use crate::template::{Value, context};

/// How an operand is read.
#[derive(Clone, Copy, Debug, Hash)]
pub(super) struct Reader {
    /// The elements in one load.
    pub width: u32,
    /// Whether neighbouring loads are of one line.
    pub along_k: bool,
    pub patches: bool,
    /// See [`Operand::is_by_taps`].
    pub by_taps: bool,
}

impl Reader {
    /// In runs of `width` if the layout has them, and else by single elements.
    pub fn new(operand: &Operand, width: u32, along_k: bool) -> Self {
        let width = if operand.has_runs(width, along_k) { width } else { 1 };
        Self { width, along_k, patches: operand.image.is_some(), by_taps: operand.is_by_taps() }
    }

    /// The readers of a tiled product's A and B.
    pub fn of_tiles(job: &Job) -> [Self; 2] {
        let width = if job.units.is_some() { 8 } else { quad_width(job.ty) };
        [&job.a, &job.b].map(|operand| Self::new(operand, width, operand.lies_along_k()))
    }

    pub fn context(self, name: &str) -> Value {
        context! { name, width => self.width, along_k => self.along_k, patches => self.patches, by_taps => self.by_taps }
    }
}

/// Four, unless a quad of `ty` could reach past the 16 bytes to which buffers are padded.
pub(super) fn quad_width(ty: Type) -> u32 {
    if ty.size() <= 4 { 4 } else { 1 }
}

/// The largest power of two of invocations that share so many `loads` evenly.
fn whole_shares(loads: u32) -> u32 {
    1 << loads.trailing_zeros()
}

/// One operand's slab, and the loads that fill it.
#[derive(Clone, Copy, Debug, Hash)]
pub(super) struct Loader {
    pub reader: Reader,
    pub lines: u32,
    pub depth: u32,
    pub invocations: u32,
    /// The spare elements after each row of the slab, which keep invocations out of each other's memory banks.
    pub padding: u32,
    /// How far apart the lines are that lie side by side in the slab.
    pub gap: u32,
}

impl Loader {
    /// The slab's size along its operand's minor and major axis.
    fn extents(self) -> [u32; 2] {
        if self.reader.along_k { [self.depth, self.lines] } else { [self.lines, self.depth] }
    }

    /// The invocations that load side by side along the minor axis.
    fn across(self) -> u32 {
        let most = match self.reader {
            // Finding a tap costs more than finding a pixel, so each invocation takes many pixels at one tap.
            Reader { by_taps: true, .. } => (self.invocations / self.depth).max(16),
            // More steps at once would be transposed into the same banks.
            Reader { width: 1, along_k: true, .. } if self.padding == 4 => 8,
            _ => u32::MAX,
        };
        whole_shares(self.extents()[0] / self.reader.width).min(self.invocations).min(most)
    }

    fn context(self, name: &str, hands: u32, slab: Value) -> Value {
        let (Reader { width, along_k, .. }, [minor, major]) = (self.reader, self.extents());
        let across = self.across();
        let down = (self.invocations / across).min(whole_shares(major));
        let offsets = |end: u32, step: u32| (0..end).step_by(step as usize).collect::<Vec<_>>();
        let (minor, major) = (offsets(minor, across * width), offsets(major, down));
        let (lines, steps) = if along_k { (major, minor) } else { (minor, major) };
        let hands = if down >= 8 { hands } else { 1 };
        context! { across, down, lines, steps, hands, gap => self.gap, ..slab, ..self.reader.context(name) }
    }

    /// The elements of the slab for `registers.wgsl`: two stages, each by step and then by line.
    pub fn register_slab(self) -> u32 {
        2 * self.depth * (self.lines + self.padding)
    }

    pub fn for_registers(self, name: &str) -> Value {
        self.context(name, 1, context! { pitch => self.lines + self.padding })
    }

    /// The halves from one row of the slab for `units.wgsl` to the next, and in all of it.
    pub fn unit_slab(self, planes: u32) -> [u32; 2] {
        let [minor, major] = Self { depth: self.depth * planes, ..self }.extents();
        [minor + self.padding, (minor + self.padding) * major]
    }

    /// Fragments of 16 can be loaded from vectors. Those of 8 are Metal's too, which takes only scalars.
    pub fn for_units(self, name: &str, planes: u32, size: u32) -> Value {
        let [pitch, slab] = self.unit_slab(planes);
        let grain = if self.reader.width == 8 && size == 16 { 4 } else { 1 };
        // Eight invocations store at once. Where that is several lines, adjacent ones would share banks.
        let hands = if grain == 4 && self.reader.along_k { (8 / self.across()).max(1) } else { 1 };
        self.context(name, hands, context! { pitch, slab, grain })
    }
}
