//! A sharded array whose element type is known only at run time.

use compute_core::wgpu::DeviceType;
use compute_core::{Error, Gpu, Result};

use super::Slabs;
use super::rows::{in_order, with_rows};
use crate::element::Type;
use crate::view::{Shape, View, checked_len, len};

/// Where an array's elements lie.
#[derive(Clone, Hash)]
pub(crate) struct Placement {
    pub shape: Shape,
    /// The axis that is cut. Without one, each device holds the whole array as its slab.
    pub axis: Option<usize>,
    pub slabs: Slabs,
}

#[derive(Clone)]
pub(crate) struct Parts {
    pub ty: Type,
    pub placement: Placement,
    /// For each slab that this rank has, its elements in row-major order. It is empty if they have been lost.
    pub views: Vec<Option<View>>,
}

impl Placement {
    /// Cut along the first axis of `shape`, which must have the slabs' rows.
    pub fn new(operation: &str, slabs: &Slabs, shape: &[usize]) -> Result<Self> {
        if shape.first() != Some(&slabs.rows()) {
            return Err(Error::Invalid(format!(
                "{operation}: the slabs have {} rows, and the shape is {shape:?}",
                slabs.rows()
            )));
        }
        Ok(Self { shape: shape.into(), axis: Some(0), slabs: slabs.clone() })
    }

    pub fn shape_of(&self, slab: usize) -> Shape {
        self.axis
            .map_or_else(|| self.shape.clone(), |axis| with_rows(&self.shape, axis, self.slabs.list[slab].rows.len()))
    }

    /// The slabs of this rank, by their numbers.
    pub fn local(&self) -> impl Iterator<Item = (usize, &Gpu)> {
        (0..self.slabs.list.len()).filter_map(|slab| Some((slab, self.slabs.member(slab).gpu.as_ref()?)))
    }

    /// The bytes of the slabs that are `counted`. Each has been checked to fit.
    fn bytes(&self, ty: Type, counted: impl Fn(usize) -> bool) -> u64 {
        let slabs = (0..self.slabs.list.len()).filter(|&slab| counted(slab));
        slabs.map(|slab| len(&self.shape_of(slab)) * u64::from(ty.size())).sum()
    }

    fn too_large(&self, operation: &str, ty: Type, slab: usize, cause: &str) -> Error {
        let device = self.slabs.list[slab].device;
        Error::OutOfMemory(format!(
            "{operation}: {:?} of {ty} is more than the devices hold: it takes {} bytes, of which device {device} has no \
             room for its {} ({cause}); add devices, or lower that one's weight",
            self.shape,
            self.bytes(ty, |_| true),
            self.bytes(ty, |other| self.slabs.list[other].device == device)
        ))
    }

    fn check(&self, operation: &str, ty: Type) -> Result<()> {
        for slab in 0..self.slabs.list.len() {
            let (shape, room) = (self.shape_of(slab), self.slabs.member(slab).room);
            let bytes = checked_len(operation, &shape)? * u64::from(ty.size());
            if bytes > room {
                return Err(Error::Limit(format!(
                    "{operation}: a slab of {shape:?} of {ty} takes {bytes} bytes, past its device's limit of {room} for \
                     a buffer; cut more slabs, as `slabs_for` does for the largest of the arrays that share them"
                )));
            }
        }
        // The system lends a software device any memory, and ends the process that uses too much. It does refuse to
        // lend that much in one piece.
        let is_software = |gpu: &Gpu| cfg!(not(target_family = "wasm")) && gpu.info().device_type == DeviceType::Cpu;
        let in_host = |slab: usize| self.slabs.member(slab).gpu.as_ref().is_some_and(is_software);
        let Some(slab) = (0..self.slabs.list.len()).find(|&slab| in_host(slab)) else { return Ok(()) };
        let mut trial = Vec::<u8>::new();
        let lent = trial.try_reserve_exact(self.bytes(ty, in_host).try_into().unwrap_or(usize::MAX));
        std::hint::black_box(trial);
        lent.map_err(|_| self.too_large(operation, ty, slab, "it uses the host's memory"))
    }

    /// An array of `ty` here, whose slabs on this rank come from `make`, by their numbers, devices and shapes.
    pub fn fill(
        self,
        operation: &'static str,
        ty: Type,
        mut make: impl FnMut(usize, &Gpu, &[usize]) -> Result<View>,
    ) -> Result<Parts> {
        self.check(operation, ty)?;
        let mut views = vec![None; self.slabs.list.len()];
        for (slab, gpu) in self.local() {
            let shape = self.shape_of(slab);
            let view =
                make(slab, gpu, &shape).and_then(|view| in_order(operation, view)).map_err(|error| match error {
                    Error::OutOfMemory(cause) => self.too_large(operation, ty, slab, &cause),
                    other => other,
                })?;
            gpu.check_same(view.storage.gpu(), operation, "a slab")?;
            if view.layout.shape != shape {
                return Err(Error::Invalid(format!(
                    "{operation}: the slab with the rows {:?} has the shape {:?}, and needs {shape:?}",
                    self.slabs.list[slab].rows, view.layout.shape
                )));
            }
            views[slab] = Some(view);
        }
        Ok(Parts { ty, placement: self, views })
    }
}

impl Parts {
    /// An error from `operation` if its elements have been lost.
    pub fn check(&self, operation: &str) -> Result<&Self> {
        if self.views.is_empty() {
            return Err(Error::Invalid(format!(
                "{operation}: the sharded array has no elements, as a call that changed it in place failed or was \
                 dropped part of the way"
            )));
        }
        Ok(self)
    }

    /// A slab of this rank, once it has been [checked](Self::check).
    pub fn view(&self, slab: usize) -> &View {
        self.views[slab].as_ref().expect("this rank has the slab")
    }
}
