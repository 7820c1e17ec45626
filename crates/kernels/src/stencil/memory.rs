//! Where a pass finds its fields, and how wide its loads and stores can be.

use super::system::{System, X};
use crate::element::Type;
use crate::template::{Value, context, list};
use crate::view::Layout;

impl Type {
    /// The cells in one item of a buffer: several of a packed type, and else one.
    pub(super) fn per_word(self) -> u32 {
        (4 / self.size()).max(1)
    }

    pub(super) fn register_bytes(self) -> u32 {
        4 * self.words()
    }

    /// The WGSL type of that item.
    fn item(self) -> &'static str {
        if self.per_word() > 1 { "u32" } else { self.register() }
    }

    pub(super) fn cell_context(self) -> Value {
        context! { per_word => self.per_word(), item => self.item(), ..self.context() }
    }
}

/// Where one or several fields lie in a buffer, in cells. Negative strides wrap around.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Strides {
    /// Its number among those that a pass reads.
    pub buffer: usize,
    pub offset: u32,
    /// That of an axis of size 1 is 0.
    pub strides: [u32; 3],
    pub field_stride: u32,
}

impl Strides {
    /// `layout`, whose last `rank` axes are the grid's, and whose first counts the fields if it has one more.
    pub fn of(buffer: usize, layout: &Layout, rank: usize) -> Self {
        let mut steps = layout.axes().rev().map(|(size, stride)| if size == 1 { 0 } else { stride as u32 });
        let mut strides = [0; 3];
        strides.iter_mut().rev().take(rank).for_each(|slot| *slot = steps.next().unwrap_or(0));
        Self { buffer, offset: layout.offset as u32, strides, field_stride: steps.next().unwrap_or(0) }
    }

    /// `fields` grids of `shape`, one after the other, with `pitch` cells from one row to the next.
    pub fn stacked(fields: usize, shape: [u32; 3], pitch: u32) -> Self {
        let stride = |size: u32, stride: u32| if size == 1 { 0 } else { stride };
        Self {
            buffer: 0,
            offset: 0,
            strides: [stride(shape[0], shape[1] * pitch), stride(shape[1], pitch), 1],
            field_stride: stride(fields as u32, shape[0] * shape[1] * pitch),
        }
    }

    fn is_aligned(&self, cells: u32) -> bool {
        let starts = [self.offset, self.strides[0], self.strides[1], self.field_stride];
        self.strides[X] == 1 && starts.iter().all(|start| start.is_multiple_of(cells))
    }

    /// The shader's `View`.
    pub fn words(&self) -> [u32; 8] {
        [self.strides[0], self.strides[1], self.strides[2], self.field_stride, self.offset, 0, 0, 0]
    }
}

#[derive(Clone, Copy, Debug, Hash)]
struct Binding {
    element: Type,
    /// The words in an item, if one item holds a row of a lane's cells.
    whole: Option<u32>,
}

impl Binding {
    fn new<'a>(element: Type, columns: u32, mut views: impl Iterator<Item = &'a Strides>) -> Self {
        let words = columns / element.per_word();
        // Buffers are padded to 16 bytes, and WGSL has no vectors of vectors.
        let is_item = words == 1 || (words > 1 && words * element.register_bytes() <= 16 && !element.is_complex());
        Self { element, whole: (is_item && views.all(|view| view.is_aligned(columns))).then_some(words) }
    }

    fn context(&self) -> Value {
        let (words, word) = (self.whole.unwrap_or(1), self.element.item());
        let item = if words > 1 { format!("vec{words}<{word}>") } else { word.into() };
        context! { type => self.element.cell_context(), whole => self.whole.is_some(), words, item }
    }
}

/// The part of a pass's memory layout that its kernel is compiled for.
#[derive(Clone, Debug, Hash)]
pub(super) struct Access {
    reads: Vec<Binding>,
    /// The binding of each view.
    views: Vec<usize>,
    write: Binding,
    /// Whether the words that it writes may also hold cells of other lanes.
    splices: bool,
    columns: u32,
    /// The room for probes in the parameters.
    pub probes: u32,
}

impl Access {
    /// For lanes of `columns` cells that read `views` of buffers of the types `buffers`, and write `written`.
    pub fn new(buffers: &[Type], views: &[Strides], written: (Type, Strides), columns: u32, probes: u32) -> Self {
        let read = |(buffer, &element): (usize, &Type)| {
            Binding::new(element, columns, views.iter().filter(|view| view.buffer == buffer))
        };
        Self {
            reads: buffers.iter().enumerate().map(read).collect(),
            views: views.iter().map(|view| view.buffer).collect(),
            write: Binding::new(written.0, columns, [&written.1].into_iter()),
            splices: written.0.per_word() > 1 && !written.1.is_aligned(columns.max(written.0.per_word())),
            columns,
            probes: if probes == 0 { 0 } else { probes.next_power_of_two().max(16) },
        }
    }

    /// Whether a lane stores its cells one by one, so that each store of a team touches every sector of its row.
    pub fn scatters(&self) -> bool {
        self.columns > 1 && self.write.whole.is_none()
    }

    /// Whether some load brings several cells.
    pub fn loads_vectors(&self) -> bool {
        self.columns > 1 && self.reads.iter().any(|binding| binding.whole.is_some())
    }

    /// What `shaders/stencil/grid.wgsl` takes.
    pub fn context(&self, system: &System) -> Value {
        context! {
            reads => list(self.reads.iter().map(Binding::context)),
            views => self.views.clone(),
            write => self.write.context(),
            splices => self.splices,
            probes => self.probes,
            ..system.context()
        }
    }
}
