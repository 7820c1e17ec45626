//! Binding a launch's arguments by name.

use std::fmt;

use bytemuck::Pod;
use smallvec::{SmallVec, smallvec};

use super::layout::Host;
use super::reflect::Role;
use super::{Kernel, listed};
use crate::plan::Work;
use crate::queue::Region;
use crate::{Error, IntoSlice, IntoSliceMut, Result, Slice, Storage, transfer};

/// Why a range has a stand-in.
pub(super) const UNALIGNED: &str = "an unaligned argument";

/// The arguments of one launch of a [`Kernel`]. A mistake among them is reported by the launch, which then does
/// nothing.
///
/// A struct is checked by its size alone. A buffer of 8- or 16-bit elements is bound as whole words, the last filled up
/// with zeros, and `arrayLength` counts those too.
///
/// A declared parameter that the entry point never uses may be given or left out.
#[must_use = "nothing runs until it is launched"]
pub struct Args<'a> {
    pub(super) kernel: &'a Kernel,
    /// For each parameter.
    given: SmallVec<[bool; 16]>,
    /// For each slot.
    buffers: SmallVec<[Option<Given>; 4]>,
    values: SmallVec<[SmallVec<[u8; 32]>; 4]>,
    pub(super) work: Option<Work>,
    mistake: Option<Error>,
}

#[derive(Clone)]
struct Given {
    region: Region,
    /// Whether the rest of the region's last word is nobody's.
    is_padded: bool,
}

/// Arguments that have passed every check.
pub(super) struct Bound {
    pub storage: SmallVec<[Region; 3]>,
    /// A range that cannot be bound where it is has a copy, and gets the copy's contents back if it is an output.
    pub stand_ins: Vec<(Storage, Option<Region>)>,
}

impl Bound {
    pub fn bytes(&self) -> u64 {
        self.storage.iter().map(|region| region.bytes).sum()
    }
}

impl<'a> Args<'a> {
    pub(super) fn new(kernel: &'a Kernel) -> Self {
        let interface = &kernel.compiled.interface;
        Self {
            kernel,
            given: smallvec![false; interface.parameters.len()],
            buffers: smallvec![None; interface.buffers],
            values: smallvec![SmallVec::new(); interface.values],
            work: None,
            mistake: None,
        }
    }

    /// Gives the `var<storage, read>` called `name` a buffer, a range of one, or an array.
    pub fn input<T: Pod>(self, name: &str, source: impl IntoSlice<'a, T>) -> Self {
        self.attempt(|args| args.buffer(name, Role::Input, source.into_slice()?))
    }

    /// Gives the `var<storage, read_write>` called `name` a buffer, a range of one, or an array. The kernel sees what
    /// it held before, so an [`Error::Fault`] on it stays.
    pub fn output<T: Pod>(self, name: &str, target: impl IntoSliceMut<'a, T>) -> Self {
        self.attempt(|args| args.buffer(name, Role::Output, target.into_slice_mut()?.as_slice()))
    }

    /// Gives the `var<uniform>` called `name` a number, an array of numbers for a vector, or a `#[repr(C)]` struct with
    /// WGSL's padding written out.
    pub fn value<T: Pod>(self, name: &str, value: T) -> Self {
        self.attempt(|args| {
            if let Some(slot) = args.claim(name, Role::Value, |layout| layout.check_value(Host::of::<T>()))? {
                args.values[slot] = SmallVec::from_slice(bytemuck::bytes_of(&value));
            }
            Ok(())
        })
    }

    /// Tells a [profile](crate::profile) what the whole launch does. Otherwise it counts each bound byte once, and the
    /// kernel's [operations](crate::KernelBuilder::operations_per_invocation) if it has stated them.
    pub fn work(self, work: Work) -> Self {
        Self { work: Some(work), ..self }
    }

    fn attempt(mut self, bind: impl FnOnce(&mut Self) -> Result<()>) -> Self {
        if self.mistake.is_none() {
            self.mistake = bind(&mut self).err();
        }
        self
    }

    pub(super) fn invalid(&self, why: impl fmt::Display) -> Error {
        Error::Invalid(format!("{}: {why}", self.kernel.compiled.operation))
    }

    fn buffer<T: Pod>(&mut self, name: &str, role: Role, slice: Slice<T>) -> Result<()> {
        let region = slice.region();
        let slot = self.claim(name, role, |layout| layout.check_buffer(Host::of::<T>(), region.bytes))?;
        if *slice.gpu() != self.kernel.gpu {
            return self.kernel.gpu.check_same(
                slice.gpu(),
                &self.kernel.compiled.operation,
                &format!("argument `{name}`"),
            );
        }
        if let Some(slot) = slot {
            self.buffers[slot] = Some(Given { is_padded: region.end() == slice.storage.bytes(), region });
        }
        Ok(())
    }

    /// Marks `name` as given, and returns its slot.
    fn claim(
        &mut self,
        name: &str,
        role: Role,
        fits: impl FnOnce(&super::layout::Layout) -> Result<(), String>,
    ) -> Result<Option<usize>> {
        let parameters = &self.kernel.compiled.interface.parameters;
        let Some(index) = parameters.iter().position(|parameter| parameter.name == name) else {
            let names = listed(parameters.iter().map(|parameter| parameter.name.as_str()));
            return Err(self.invalid(format_args!("no argument `{name}`; it takes {names}")));
        };
        let parameter = &parameters[index];
        let verdict = match parameter.role {
            _ if std::mem::replace(&mut self.given[index], true) => Err("is given twice".into()),
            declared if declared == role => fits(&parameter.layout),
            Role::Input => Err("is `var<storage, read>`: give it with `input`".into()),
            Role::Output => Err("is `var<storage, read_write>`: give it with `output`".into()),
            Role::Value => Err("is `var<uniform>`: give it with `value`".into()),
        };
        verdict.map(|()| parameter.slot).map_err(|why| self.invalid(format_args!("argument `{name}` {why}")))
    }

    /// An error if an argument was wrong or is missing.
    pub(super) fn check(&mut self) -> Result<()> {
        self.mistake.take().map_or(Ok(()), Err)?;
        let parameters = self.kernel.compiled.interface.parameters.iter().zip(&self.given);
        let mut missing = parameters.filter(|(parameter, given)| parameter.slot.is_some() && !**given).peekable();
        if missing.peek().is_some() {
            return Err(self.invalid(format_args!(
                "no value given for {}",
                listed(missing.map(|(parameter, _)| parameter.name.as_str()))
            )));
        }
        self.kernel.compiled.pipeline.check()
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &[u8]> {
        self.values.iter().map(|value| &value[..])
    }

    /// Makes every buffer bindable.
    pub(super) fn bind(&self) -> Result<Bound> {
        let (gpu, compiled) = (&self.kernel.gpu, &self.kernel.compiled);
        let alignment = gpu.capabilities().limits.min_storage_buffer_offset_alignment.into();
        let parameters = compiled
            .interface
            .parameters
            .iter()
            .filter(|parameter| parameter.role != Role::Value && parameter.slot.is_some());
        let mut bound = Bound { storage: SmallVec::new(), stand_ins: Vec::new() };
        for (slot, (Given { region, is_padded }, parameter)) in
            self.buffers.iter().flatten().zip(parameters).enumerate()
        {
            if region.bytes == 0 {
                return Err(self.invalid(format_args!(
                    "argument `{}` is empty, and WebGPU binds no empty buffer",
                    parameter.name
                )));
            }
            let is_output = parameter.role == Role::Output;
            for (_, other) in self.buffers.iter().flatten().enumerate().filter(|&(other, _)| is_output && other != slot)
            {
                other.region.check_apart(region, &compiled.operation)?;
            }
            // A last word that is not all elements must end in zeros, as a kernel may add up its bytes.
            if region.offset.is_multiple_of(alignment) && (region.is_words() || *is_padded) {
                let words = Region { bytes: region.bytes.next_multiple_of(4), ..region.clone() };
                transfer::fill(gpu, words.part(region.bytes, 4), &[0], false)?;
                bound.storage.push(words);
            } else {
                let stand_in = Storage::allocate(gpu, region.bytes)?;
                let words = stand_in.words();
                transfer::clear(gpu, words.part(region.bytes / 4 * 4, 4))?;
                let _hidden = gpu.hidden_copy(UNALIGNED);
                transfer::copy(gpu, region.clone(), stand_in.region(0, region.bytes))?;
                bound.storage.push(words);
                bound.stand_ins.push((stand_in, is_output.then(|| region.clone())));
            }
        }
        Ok(bound)
    }
}

impl fmt::Debug for Args<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "arguments of {:?}", self.kernel)
    }
}
