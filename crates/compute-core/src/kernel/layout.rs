//! Whether a host type fits a WGSL type.
//!
//! The host's numbers, and short arrays of them, are known by their types. Of any other type only the size is known.

use std::any::{TypeId, type_name};

use naga::common::wgsl::TypeContext;
use naga::{ArraySize, Handle, Module, Scalar, ScalarKind, Type, TypeInner};

/// A host type.
#[derive(Clone, Copy)]
pub(super) struct Host {
    name: &'static str,
    size: u64,
    /// What it is made of, if that is known.
    scalar: Option<Scalar>,
}

impl Host {
    pub fn of<T: 'static>() -> Self {
        fn is<T: 'static, S: 'static>() -> bool {
            let arrays = [
                TypeId::of::<[S; 1]>(),
                TypeId::of::<[S; 2]>(),
                TypeId::of::<[S; 3]>(),
                TypeId::of::<[S; 4]>(),
                TypeId::of::<[S; 16]>(),
            ];
            let matrices = [
                TypeId::of::<[[S; 2]; 2]>(),
                TypeId::of::<[[S; 3]; 3]>(),
                TypeId::of::<[[S; 4]; 3]>(),
                TypeId::of::<[[S; 4]; 4]>(),
            ];
            [&[TypeId::of::<S>()][..], &arrays, &matrices].iter().any(|ids| ids.contains(&TypeId::of::<T>()))
        }
        macro_rules! first_of {
            ($($kind:ident: $($type:ty),*;)*) => {
                None$($(.or_else(|| is::<T, $type>().then_some(Scalar { kind: ScalarKind::$kind, width: size_of::<$type>() as u8 })))*)*
            };
        }
        let scalar = first_of! { Float: f32, half::f16, f64; Uint: u32, u8, u16, u64; Sint: i32, i8, i16, i64; };
        Self { name: type_name::<T>(), size: size_of::<T>() as u64, scalar }
    }

    /// WGSL has no such narrow type, so kernels unpack it from words.
    fn is_packed_in(self, layout: &Layout) -> bool {
        self.scalar.is_some_and(|scalar| scalar.width < 4) && layout.scalar == Some(Scalar::U32)
    }
}

/// A WGSL type.
pub(super) struct Layout {
    pub name: String,
    /// The bytes that it needs, with one element if it ends in a run-time array.
    pub size: u64,
    /// The bytes from one element to the next, or all of them if it is no array.
    stride: u64,
    shape: Shape,
    /// What it is made of, if that is one kind of number.
    scalar: Option<Scalar>,
    /// Whether an element has no padding.
    is_dense: bool,
}

enum Shape {
    Fixed,
    Array,
    /// A struct that ends in this run-time array, at this offset.
    Headed(Box<Layout>, u64),
}

impl Layout {
    pub fn of(module: &Module, ty: Handle<Type>) -> Self {
        let inner = &module.types[ty].inner;
        let size = inner.size(module.to_ctx()).into();
        let name = module.to_ctx().type_to_string(ty);
        let (element, stride, shape) = match inner {
            TypeInner::Array { base, stride, size: ArraySize::Dynamic } => (*base, u64::from(*stride), Shape::Array),
            TypeInner::Array { base, stride, .. } => (*base, u64::from(*stride), Shape::Fixed),
            TypeInner::Struct { members, .. } => match &members[..] {
                [only] if matches!(module.types[only.ty].inner, TypeInner::Array { .. }) => {
                    return Self { name, size, ..Self::of(module, only.ty) };
                }
                [.., last] if inner.is_dynamically_sized(&module.types) => {
                    (ty, size, Shape::Headed(Box::new(Self::of(module, last.ty)), last.offset.into()))
                }
                _ => (ty, size, Shape::Fixed),
            },
            _ => (ty, size, Shape::Fixed),
        };
        // Types come after their parts, so one pass finds for each its scalar and its bytes without padding.
        let mut contents: Vec<(Option<Scalar>, u64)> = Vec::new();
        for (_, part) in module.types.iter().take(element.index() + 1) {
            let times = |(scalar, bytes), count: u32| (scalar, u64::saturating_mul(bytes, count.into()));
            let numbers = |scalar: Scalar, count| times((Some(scalar), scalar.width.into()), count);
            contents.push(match &part.inner {
                TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => numbers(*scalar, 1),
                TypeInner::Vector { size, scalar } => numbers(*scalar, *size as u32),
                TypeInner::Matrix { columns, rows, scalar } => numbers(*scalar, *columns as u32 * *rows as u32),
                TypeInner::Array { base, size, .. } => {
                    times(contents[base.index()], if let ArraySize::Constant(len) = size { len.get() } else { 1 })
                }
                TypeInner::Struct { members, .. } => (members.iter().map(|member| contents[member.ty.index()]))
                    .reduce(|all, member| {
                        (all.0.filter(|&scalar| member.0 == Some(scalar)), all.1.saturating_add(member.1))
                    })
                    .unwrap_or_default(),
                _ => (None, 0),
            });
        }
        let (scalar, bytes) = contents[element.index()];
        Self { name, size, stride, shape, scalar, is_dense: bytes == stride }
    }

    fn differs(&self, host: Host) -> String {
        format!("is `{}`, and was given `{}`", self.name, host.name)
    }

    fn sizes_differ(&self, host: Host, what: &str, bytes: u64) -> String {
        format!(
            "is `{}`, {what} {bytes} bytes in WGSL, and was given `{}` of {} bytes",
            self.name, host.name, host.size
        )
    }

    /// Why `host` cannot be this uniform.
    pub fn check_value(&self, host: Host) -> Result<(), String> {
        if host.scalar.is_some() && host.scalar != self.scalar {
            return Err(self.differs(host));
        }
        if host.size != self.size {
            return Err(self.sizes_differ(host, "which takes", self.size));
        }
        Ok(())
    }

    /// Why `bytes` of `host` elements cannot be this buffer.
    pub fn check_buffer(&self, host: Host, bytes: u64) -> Result<(), String> {
        let is_packed = host.is_packed_in(self);
        let bound = if is_packed { bytes.next_multiple_of(4) } else { bytes };
        let (items, start) = match &self.shape {
            Shape::Headed(tail, offset) => (&**tail, *offset),
            _ => (self, 0),
        };
        // No host type can mirror a header and its array, so `u32` words may stand for both.
        if start == 0 || host.scalar != Some(Scalar::U32) {
            if host.scalar.is_some() && host.scalar != items.scalar && !is_packed {
                return Err(self.differs(host));
            }
            // Plain numbers may stand for vectors of them, as long as WGSL puts no padding between.
            let is_number = host.scalar.is_some_and(|scalar| is_packed || host.size == u64::from(scalar.width));
            let is_whole = match self.shape {
                Shape::Fixed => host.size == self.size,
                Shape::Array => false,
                Shape::Headed(..) => host.size == bytes,
            };
            if !(host.size == items.stride || is_number && items.is_dense || is_whole) {
                return Err(self.sizes_differ(host, "whose elements take", items.stride));
            }
        }
        if !matches!(self.shape, Shape::Array) && bound < self.size {
            return Err(format!("is `{}`, which takes {} bytes, and was given {bytes}", self.name, self.size));
        }
        if matches!(items.shape, Shape::Array) && !(bound - start).is_multiple_of(items.stride) {
            let (name, rest, stride) = (&self.name, bytes - start, items.stride);
            return Err(format!("is `{name}`, and {rest} bytes are no whole number of its {stride}-byte elements"));
        }
        Ok(())
    }
}
