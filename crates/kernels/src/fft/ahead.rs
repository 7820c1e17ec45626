//! Compiling the passes of a new length side by side. One after the other, each waits for the driver in turn.

use std::hash::Hash;
use std::sync::Arc;

use compute_core::{Gpu, Result, Storage};

use super::plan::Pass;
use crate::expr::node::Term;

/// A pass, with its input and a filter's factors.
pub(super) type Ahead = (Pass, Term, Option<Arc<Storage>>);

/// Compiles each of the `passes`, unless that has been done for `key`.
#[cfg(not(target_family = "wasm"))]
pub(super) fn compile_together<K: Hash + 'static>(
    gpu: &Gpu,
    key: &K,
    passes: impl FnOnce() -> Result<Vec<Ahead>>,
) -> Result<()> {
    // The cache of plans remembers the key, with a plan that does nothing.
    let compile = |_: &_| {
        compile_each(&passes()?);
        Ok(compute_core::plan::Plan::builder("fft").build())
    };
    gpu.program(key, compile).map(drop)
}

#[cfg(not(target_family = "wasm"))]
fn compile_each(passes: &[Ahead]) {
    use crate::expr::{Flat, MAX_OPERATIONS};
    use crate::view::View;

    // Any array of its shape will do for an input that has to be evaluated.
    let blank = |operation, input: &Term| {
        let (gpu, shape) = Flat::new(operation, [input], MAX_OPERATIONS)?.place(operation)?;
        Ok(View::dense(input.ty().allocate(gpu, operation, &shape)?, input.ty(), &shape))
    };
    std::thread::scope(|scope| {
        for (pass, input, factors) in passes {
            // What fails here is tried again when the pass runs, and reported then.
            let compile = || drop(pass.compile(input.clone(), factors.as_ref(), blank));
            drop(std::thread::Builder::new().spawn_scoped(scope, compile));
        }
    });
}

/// A browser compiles in the background by itself.
#[cfg(target_family = "wasm")]
pub(super) fn compile_together<K: Hash>(_: &Gpu, _: &K, _: impl FnOnce() -> Result<Vec<Ahead>>) -> Result<()> {
    Ok(())
}
