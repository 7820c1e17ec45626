//! What the engine checks before it queues anything.

use super::{Plan, Role};
use crate::capabilities::PADDING;
use crate::{Capabilities, Error, Gpu, Result, Storage};

/// The size at which a slot of `bytes` is bound.
pub(super) fn padded(bytes: u64) -> u64 {
    bytes.max(1).next_multiple_of(PADDING)
}

pub(super) fn lacks_padding(storage: &Storage) -> bool {
    storage.memory.block.size < padded(storage.bytes())
}

pub(super) fn check_apart(operation: &str, inputs: &[&Storage], outputs: &[&mut Storage]) -> Result<()> {
    for (i, output) in outputs.iter().enumerate() {
        let mut others = inputs.iter().copied().chain(outputs[..i].iter().map(|other| &**other));
        others.try_for_each(|other| other.words().check_apart(&output.words(), operation))?;
    }
    Ok(())
}

impl Plan {
    pub(super) fn invalid(&self, what: String) -> Error {
        Error::Invalid(format!("{}: {what}", self.operation))
    }

    /// The slots of the `wanted` role. Those that are updated count as outputs.
    fn slots(&self, wanted: Role) -> impl Iterator<Item = (Role, u64)> {
        self.slots
            .iter()
            .copied()
            .filter(move |&(role, _)| role == wanted || (role, wanted) == (Role::Update, Role::Output))
    }

    pub(super) fn sizes(&self, wanted: Role) -> impl Iterator<Item = u64> {
        self.slots(wanted).map(|(_, bytes)| bytes)
    }

    /// For each output, whether it is updated.
    pub(super) fn updates(&self) -> impl Iterator<Item = bool> {
        self.slots(Role::Output).map(|(role, _)| role == Role::Update)
    }

    /// Finds on the host what would otherwise fail a whole batch on the device.
    pub(super) fn check(&self, capabilities: &Capabilities) -> Result<()> {
        for &(_, bytes) in &self.slots {
            capabilities.buffer_bytes::<u8>(self.operation, bytes.into())?;
        }
        let limits = &capabilities.limits;
        for step in self.steps() {
            for (what, value, limit) in [
                (
                    "workgroups along an axis",
                    step.grid.into_iter().fold(0, u32::max).into(),
                    limits.max_compute_workgroups_per_dimension.into(),
                ),
                ("bytes of parameters", padded(4 * step.params.len() as u64), crate::queue::max_uniform_bytes(limits)),
            ] {
                if value > limit {
                    return Err(Error::Limit(format!(
                        "{}: {value} {what}, past this device's limit of {limit}",
                        self.operation
                    )));
                }
            }
            let bound = || step.reads.iter().chain(&step.writes);
            if bound().any(|slot| slot.0 >= self.slots.len()) {
                return Err(self.invalid("a step binds a slot of another plan".into()));
            }
            if step
                .writes
                .iter()
                .any(|slot| self.slots[slot.0].0 == Role::Input || bound().filter(|s| *s == slot).count() > 1)
            {
                return Err(self.invalid("a step writes an input, or a buffer that it binds twice".into()));
            }
        }
        Ok(())
    }

    pub(super) fn check_buffers<'a>(
        &self,
        gpu: &Gpu,
        role: Role,
        given: impl ExactSizeIterator<Item = &'a Storage>,
    ) -> Result<()> {
        let what = if role == Role::Input { "an input" } else { "an output" };
        let needed = self.sizes(role).count();
        if given.len() != needed {
            return Err(self.invalid(format!("{} buffers given as {what}, {needed} needed", given.len())));
        }
        for (storage, bytes) in given.zip(self.sizes(role)) {
            gpu.check_same(storage.gpu(), self.operation, what)?;
            if storage.bytes() != bytes {
                return Err(self.invalid(format!("{what} has {} bytes, where {bytes} are needed", storage.bytes())));
            }
        }
        Ok(())
    }
}
