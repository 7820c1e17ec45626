//! The types that arrays hold.

use compute_core::Pod;

/// The type of an array's elements: `f32`, `i32` or `u32`.
pub trait Element: Pod + Send + Sync + sealed::Sealed {}

pub(crate) mod sealed {
    pub trait Sealed {
        /// The type's name in WGSL.
        const WGSL: &str;

        /// The bits that a kernel is given for this scalar.
        fn word(self) -> u32;
    }
}

macro_rules! elements {
    ($($type:ident),*) => {$(
        impl Element for $type {}

        impl sealed::Sealed for $type {
            const WGSL: &str = stringify!($type);

            fn word(self) -> u32 {
                bytemuck::cast(self)
            }
        }
    )*};
}

elements!(f32, i32, u32);
