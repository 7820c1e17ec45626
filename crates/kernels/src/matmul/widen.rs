//! Products whose packed rows would end inside words, which tiles cannot store.
//!
//! A copy of B gets more columns, so that the epilogue runs inside the product's kernel, and a map leaves them out of the
//! result. That moves three fifths of the bytes that storing the sums and rounding them apart does.

use compute_core::Result;

use super::{Call, tuning};
use crate::expr::node::{self, Input, call, index, scalar};
use crate::map::evaluate_one;
use crate::view::{Layout, View, gather};

impl Call {
    /// This product of `a` and `b`, with more columns if that saves enough bytes.
    pub(super) fn widened(self, a: &View, b: &View) -> Result<Self> {
        let (operation, gpu, own) = (self.job.operation, b.storage.gpu(), self.job.n);
        let Some(epilogue) = &self.epilogue else { return Ok(self) };
        let columns = match tuning::widened(&self.job, gpu.capabilities(), epilogue.root.ty(), b.layout.len()) {
            Some(columns) if epilogue.reads_only_sums(operation)? => columns,
            _ => return Ok(self),
        };
        // The new columns repeat the last, so the epilogue meets no sum that it would not have met.
        let (last, wide) = (b.layout.shape.len() - 1, with_columns(&b.layout, columns, 0));
        let column = call("minimum", [index(gpu, Layout::coordinate(&wide.shape, last)), scalar(own - 1)]);
        let b = gather(operation, &node::input(Input::View(b.clone())), &|_| Ok(wide.clone()), &[(last, column)])?;
        let mut call = super::call(a, &evaluate_one(operation, &b)?, self.job.choices)?;
        (call.precision, call.epilogue, call.kept_columns) = (self.precision, self.epilogue, Some(own));
        Ok(call)
    }
}

/// The first `columns` of a dense `result`, in an array of their own.
pub(super) fn narrowed(operation: &'static str, result: View, columns: u32) -> Result<View> {
    let layout = with_columns(&result.layout, columns, 1);
    evaluate_one(operation, &node::input(Input::View(View { layout, ..result })))
}

fn with_columns(layout: &Layout, columns: u32, stride: i64) -> Layout {
    let rank = layout.shape.len();
    layout.splice(rank - 1..rank, [(columns as usize, stride)])
}
