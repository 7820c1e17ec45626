//! A convolution with few filters to a group, such as a depthwise one, as a [sliding window](crate::slide).

use compute_core::Result;

use crate::access::{Bindings, Fused};
use crate::expr::node::{self, Input};
use crate::expr::{Flat, MAX_OPERATIONS};
use crate::matmul::Epilogue;
use crate::slide::{Operands, Slide, Task, Walk};
use crate::template::first_wgsl;
use crate::view::{Shape, View};

pub(super) struct Few {
    slide: Slide,
    bindings: Bindings,
    /// An epilogue that does not fit into the kernel.
    later: Option<Epilogue>,
}

impl Few {
    /// The views are laid out as [`Operands`] are, and the arrays of `epilogue` broadcast to `shape`.
    pub fn new([images, filters]: [View; 2], walk: Walk, shape: Shape, epilogue: Option<Epilogue>) -> Result<Self> {
        let (operation, gpu, ty) = ("conv2d", images.storage.gpu(), images.ty);
        let fitting = epilogue.as_ref().map(|epilogue| epilogue.fuse(operation, gpu, &shape)).transpose()?.flatten();
        let later = epilogue.filter(|_| fitting.is_none());
        let (fused, mut bindings) = match fitting {
            Some(fitting) => fitting,
            None => {
                let sums = node::input(Input::Product(ty.computed()));
                Fused::over(Flat::new(operation, [&sums], MAX_OPERATIONS)?, gpu, shape.clone())
            }
        };
        let (bytes, output) =
            ([images.storage.bytes(), filters.storage.bytes()], fused.code.type_of(fused.code.outputs[0]));
        bindings.buffers.insert_many(0, [images.storage, filters.storage]);
        let task = Task::Convolve(Operands { ty, images: images.layout, filters: filters.layout, bytes });
        Ok(Self { slide: Slide { operation, task, walk, fused, output, shape }, bindings, later })
    }

    pub fn run(self) -> Result<View> {
        let result = self.slide.run(&self.bindings)?;
        match self.later {
            Some(epilogue) => epilogue.apply(self.slide.operation, result),
            None => Ok(result),
        }
    }

    pub fn wgsl(self) -> Result<Vec<String>> {
        Ok(vec![first_wgsl(self.slide.program(&self.bindings.gpu)?.plan())?])
    }
}
