//! SwiftShader's time and memory to compile a loop double with each two-way branch that its body passes: an `else`, an
//! early `return`, and in naga's SPIR-V each `&&` and `||`. An `if` with no `else` costs nothing.

use naga::{Block, Module, Statement};

/// With 32, a compile took minutes and 8 GB.
const MAX_FORKS: usize = 16;

pub fn assert_few_in_loops(name: &str, source: &str, module: &Module) {
    let name = format!("{name} ({})", source.lines().find(|line| line.starts_with("//")).unwrap_or_default());
    forks(&name, module, &module.entry_points[0].function.body);
}

/// The most two-way branches on a way through `block`, with its calls inlined.
fn forks(name: &str, module: &Module, block: &Block) -> usize {
    let within = |block: &Block| forks(name, module, block);
    let of_statement = |statement: &Statement| match statement {
        Statement::Block(block) => within(block),
        Statement::Call { function, .. } => within(&module.functions[*function].body),
        Statement::If { accept, reject, .. } => {
            let has_work = |arm: &Block| !matches!(arm[..], [] | [Statement::Break]);
            let returns = matches!(accept.last(), Some(Statement::Return { .. }));
            usize::from(returns || (has_work(accept) && has_work(reject))) + within(accept).max(within(reject))
        }
        Statement::Switch { cases, .. } => 1 + cases.iter().map(|case| within(&case.body)).max().unwrap_or(0),
        Statement::Loop { body, continuing, .. } => {
            let forks = within(body) + within(continuing);
            assert!(forks <= MAX_FORKS, "{name} has a loop with {forks} two-way branches");
            forks
        }
        _ => 0,
    };
    block.iter().map(of_statement).sum()
}
