//! What becomes of a product's sums. The shaders' side is `shaders/matmul/epilogue.wgsl`.

use compute_core::plan::{PlanBuilder, Slot, Work};
use compute_core::{Gpu, Result};

use crate::access::{Access, Bindings, Bound, Buffers, Fused, Leaf, Space};
use crate::expr::node::{self, Input, Node, Term};
use crate::expr::{Flat, MAX_OPERATIONS};
use crate::map::{evaluate_one, evaluate_over, is_one_kernel};
use crate::view::{Shape, View};
use crate::{Element, Expr};

/// An expression of a product's sums.
pub(crate) struct Epilogue {
    sums: Term,
    pub root: Term,
}

impl Epilogue {
    /// `None` if it leaves the sums as they are.
    pub fn new<S: Element, U: Element>(make: impl FnOnce(Expr<S>) -> Expr<U>) -> Option<Self> {
        let sums = node::input(Input::Product(S::TYPE));
        let root = make(Expr::new(sums.clone())).into_stored();
        (!Term::ptr_eq(&sums, &root)).then_some(Self { sums, root })
    }

    fn is_sums(&self, input: &Input) -> bool {
        matches!(&*self.sums, Node::Input(own) if std::ptr::eq(own, input))
    }

    /// Whether it has no array, and so suits a result of any shape.
    pub fn reads_only_sums(&self, operation: &str) -> Result<bool> {
        Ok(Flat::new(operation, [&self.root], MAX_OPERATIONS)?.inputs.iter().all(|input| self.is_sums(input)))
    }

    /// As part of a product's kernel over `shape`, if it fits into one.
    pub fn fuse(&self, operation: &str, gpu: &Gpu, shape: &Shape) -> Result<Option<(Fused, Bindings)>> {
        let flat = Flat::new(operation, [&self.root], MAX_OPERATIONS)?;
        flat.code.check(gpu, operation)?;
        // Evaluating it apart finds the words for a leaf that belongs to some other skeleton.
        if flat.inputs.iter().any(|input| input.gpu().is_none() && !self.is_sums(input)) {
            return Ok(None);
        }
        // An invocation computes it for each sum of its block.
        if flat.code.most_calls(gpu.capabilities()) < 256 {
            return Ok(None);
        }
        let (fused, bindings) = Fused::over(flat, gpu, shape.clone());
        Ok(is_one_kernel(&fused, gpu, 3).then_some((fused, bindings)))
    }

    /// Evaluates it on `sums` that have been stored.
    pub fn apply(&self, operation: &'static str, sums: View) -> Result<View> {
        let (gpu, shape) = (sums.storage.gpu().clone(), sums.layout.shape.clone());
        let flat = Flat::new(operation, [&self.root], MAX_OPERATIONS)?;
        let stored = Input::View(sums);
        let root = flat.rebuild(|input| Ok(node::input(if self.is_sums(input) { &stored } else { input }.clone())))?;
        if flat.inputs.iter().all(|input| input.gpu().is_some()) {
            return evaluate_over(operation, &gpu, &shape, &root);
        }
        evaluate_one(operation, &root)
    }
}

/// Where a kernel's sums go: through an expression, or straight to a buffer.
pub(super) struct Sink {
    pub access: Option<Access>,
    pub bound: Bound,
}

impl Sink {
    pub fn straight(to: Slot) -> Self {
        Self {
            access: None,
            bound: Bound { params: Vec::new(), reads: Vec::new(), writes: vec![to], work: Work::default() },
        }
    }

    /// Declares the buffers of `fused` and its output, for a kernel that stores `width` sums at a time.
    pub fn through(fused: &Fused, buffers: &mut Buffers, width: u32) -> Result<Self> {
        buffers.read(fused);
        let Fused { code, leaves, shape, .. } = fused;
        let ty = code.type_of(code.outputs[0]);
        let output = buffers.add(PlanBuilder::output, ty.bytes(buffers.capabilities, buffers.operation, shape)?);
        let axes: Vec<_> = (0..shape.len()).collect();
        let space = Space::new(shape, &[], &axes, leaves, &[Leaf::dense(output, ty, shape)]);
        let width = space.width(code.cost(), width);
        let (access, mut bound) = buffers.bind(&space, code.clone(), 0..code.arguments(), width)?;
        let Work { bytes, operations } = bound.work;
        bound.work = Work { bytes: bytes / u64::from(width), operations: operations / u64::from(width) };
        Ok(Self { access: Some(access), bound })
    }
}
