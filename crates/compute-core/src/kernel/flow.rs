//! The control flow of a user's code.

use naga::{Block, Module, Statement};

/// What some statements do, and the functions that they call.
#[derive(Clone, Copy, Default)]
pub(super) struct Flow {
    /// Whether invocations work together.
    pub is_collective: bool,
    pub has_loop: bool,
    pub nesting: usize,
}

impl Flow {
    /// Of each of the functions of `module`, its entry points aside.
    pub fn of_functions(module: &Module) -> Vec<Self> {
        // A function comes after those that it calls.
        let mut flows = Vec::new();
        for (_, function) in module.functions.iter() {
            flows.push(Self::of(&function.body, &flows));
        }
        flows
    }

    pub fn of(block: &Block, functions: &[Flow]) -> Self {
        use Statement as S;
        let nested = |blocks: &mut dyn Iterator<Item = &Block>| {
            let flow = blocks.map(|block| Self::of(block, functions)).fold(Self::default(), Self::and);
            Self { nesting: flow.nesting + 1, ..flow }
        };
        let flows = block.iter().map(|statement| match statement {
            S::Block(inner) => Self::of(inner, functions),
            S::If { accept, reject, .. } => nested(&mut [accept, reject].into_iter()),
            S::Switch { cases, .. } => nested(&mut cases.iter().map(|case| &case.body)),
            S::Loop { body, continuing, .. } => Self { has_loop: true, ..nested(&mut [body, continuing].into_iter()) },
            S::Call { function, .. } => functions[function.index()],
            S::ControlBarrier(_)
            | S::MemoryBarrier(_)
            | S::WorkGroupUniformLoad { .. }
            | S::SubgroupBallot { .. }
            | S::SubgroupGather { .. }
            | S::SubgroupCollectiveOperation { .. } => Self { is_collective: true, ..Self::default() },
            _ => Self::default(),
        });
        flows.fold(Self::default(), Self::and)
    }

    fn and(self, other: Self) -> Self {
        Self {
            is_collective: self.is_collective || other.is_collective,
            has_loop: self.has_loop || other.has_loop,
            nesting: self.nesting.max(other.nesting),
        }
    }
}
