//! Element types as run-time values, so that plans and templates are written once for all.

use std::fmt;

use compute_core::wgpu::Features;
use compute_core::{Capabilities, Error, Gpu, Result, Storage};

use crate::template::{Value, context};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    Bool,
    U8,
    I32,
    U32,
    I64,
    U64,
    /// As it is stored. Arithmetic widens it to `F32` first.
    F16,
    F32,
    F64,
    C32,
    C64,
}

impl Type {
    pub(crate) const fn of<T: super::Element>() -> Self {
        T::TYPE
    }

    /// Its name in the function library, its size in bytes, its WGSL type in a register, and that of a buffer's words.
    const fn facts(self) -> (&'static str, u32, &'static str, &'static str) {
        match self {
            Self::Bool => ("bool", 1, "bool", "u32"),
            Self::U8 => ("u8", 1, "u32", "u32"),
            Self::I32 => ("i32", 4, "i32", "i32"),
            Self::U32 => ("u32", 4, "u32", "u32"),
            Self::I64 => ("i64", 8, "i64", "i64"),
            Self::U64 => ("u64", 8, "u64", "u64"),
            Self::F16 => ("f16", 2, "u32", "u32"),
            Self::F32 => ("f32", 4, "f32", "f32"),
            Self::F64 => ("f64", 8, "f64", "f64"),
            Self::C32 => ("c32", 8, "vec2<f32>", "f32"),
            Self::C64 => ("c64", 16, "vec2<f64>", "f64"),
        }
    }

    /// What the names of the library's functions on it end in.
    pub(crate) const fn suffix(self) -> &'static str {
        self.facts().0
    }

    pub(crate) const fn size(self) -> u32 {
        self.facts().1
    }

    /// The WGSL type of a register that holds one.
    pub(crate) const fn register(self) -> &'static str {
        self.facts().2
    }

    /// The 32-bit words that a scalar takes among a kernel's arguments.
    pub(crate) const fn words(self) -> u32 {
        self.size().div_ceil(4)
    }

    /// The type of a complex number's parts, and else this one.
    pub(crate) const fn real(self) -> Self {
        match self {
            Self::C32 => Self::F32,
            Self::C64 => Self::F64,
            other => other,
        }
    }

    pub(crate) const fn is_complex(self) -> bool {
        matches!(self, Self::C32 | Self::C64)
    }

    /// The type that arithmetic on it is done in.
    pub(crate) const fn computed(self) -> Self {
        if matches!(self, Self::F16) { Self::F32 } else { self }
    }

    /// The type that a reduction or a scan of it carries. No buffer can hold a `bool` as a register does.
    pub(crate) const fn folded(self) -> Self {
        if matches!(self, Self::Bool) { Self::U8 } else { self.computed() }
    }

    fn name(self) -> &'static str {
        match self {
            Self::C32 => "Complex<f32>",
            Self::C64 => "Complex<f64>",
            other => other.suffix(),
        }
    }

    /// An error from `operation` unless the device has it. Floats are told apart by their bits, so `f64` needs `u64`.
    pub(crate) fn check(self, capabilities: &Capabilities, operation: &str) -> Result<()> {
        let needed = match self.real() {
            Self::F64 => Features::SHADER_F64 | Features::SHADER_INT64,
            Self::I64 | Self::U64 => Features::SHADER_INT64,
            _ => return Ok(()),
        };
        match (needed - capabilities.features).iter_names().next() {
            None => Ok(()),
            Some((name, _)) => {
                Err(Error::Limit(format!("{operation}: {self} needs the feature {name}, which this device lacks")))
            }
        }
    }

    /// The bytes of an array of `shape`, or an error from `operation` if the device cannot hold one.
    pub(crate) fn bytes(self, capabilities: &Capabilities, operation: &str, shape: &[usize]) -> Result<u64> {
        self.check(capabilities, operation)?;
        let len = crate::view::checked_len(operation, shape)?;
        capabilities
            .bytes_of(operation, len.into(), self.size() as usize, self.name())
            .map_err(|error| Error::Limit(format!("{error}; a `Sharded` array is cut into several")))
    }

    /// Memory for an array of `shape`, for a kernel to fill.
    pub(crate) fn allocate(self, gpu: &Gpu, operation: &str, shape: &[usize]) -> Result<Storage> {
        Ok(gpu.empty::<u8>(self.bytes(gpu.capabilities(), operation, shape)? as usize)?.into_storage())
    }

    /// What a template takes of it. `packed` elements share a word.
    pub(crate) fn context(self) -> Value {
        let (name, size, register, word) = self.facts();
        context! { name, size, register, word, packed => 4 / size, complex => self.is_complex() }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
