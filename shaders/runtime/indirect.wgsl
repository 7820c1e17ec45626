// Turns a count of invocations into an indirect dispatch, folded into rows that the device can run.

struct Params {
    // Of the count in `counts`.
    index: u32,
    most: u32,
    axis: u32,
    workgroup_size: u32,
}

struct Indirect {
    grid: vec3u,
    // The count, if it is too large. Nothing is dispatched then, and the host reports it.
    refused: u32,
    // The launch's uniform, as in launch.wgsl.
    first: vec3u,
    row: u32,
    groups: vec3u,
    invocations: vec3u,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> counts: array<u32>;
@group(0) @binding(2) var<storage, read_write> indirect: Indirect;

fn divide_up(amount: u32, by: u32) -> u32 {
    return select((amount - 1u) / by + 1u, 0u, amount == 0u);
}

@compute @workgroup_size(1)
fn main() {
    let asked = counts[params.index];
    let count = select(asked, 0u, asked > params.most);
    let groups = divide_up(count, params.workgroup_size);
    let rows = divide_up(groups, params.axis);
    let row = divide_up(groups, max(rows, 1u));
    indirect = Indirect(vec3u(row, rows, 1u), asked - count, vec3u(), row, vec3u(groups, 1u, 1u), vec3u(count, 1u, 1u));
}
