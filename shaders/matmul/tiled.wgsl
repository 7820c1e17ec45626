{% import "matmul/job.wgsl" as job %}
{% import "matmul/operand.wgsl" as operand %}
{% import "matmul/loader.wgsl" as loader %}
{% import ("matmul/units.wgsl" if units else "matmul/registers.wgsl") as multiplier %}
{% import "matmul/epilogue.wgsl" as epilogue %}
{% if units %}
enable f16;
enable wgpu_cooperative_matrix;
{% endif %}
// C = A * B.
//
// A workgroup owns a {{ tile.rows }} x {{ tile.columns }} tile of C, in blocks of {{ tile.block_rows }} x {{ tile.block_columns }}. The inner dimension passes through
// workgroup memory in slabs of {{ tile.depth }}. While one slab is multiplied, the next is on its way from device memory.

{{ job.parameters() }}
{{ operand.declare(a, 1) }}
{{ operand.declare(b, 2) }}
{{ loader.declare() }}
{{ multiplier.declare() }}
{{ epilogue.declare() }}
{{ epilogue.declare_quads() }}
// The matrix of a workgroup's tile, and its corner there. Tiles go in bands of {{ band }} rows, so that those that run
// together share their inputs in the cache.
fn find_tile(group: u32) -> vec3u {
    let down = (params.m + {{ tile.rows - 1 }}u) / {{ tile.rows }}u;
    let across = (params.n + {{ tile.columns - 1 }}u) / {{ tile.columns }}u;
    let matrix = group / (down * across);
    let tile = group - matrix * down * across;
    let first_row = tile / ({{ band }}u * across) * {{ band }}u;
    let rows = min({{ band }}u, down - first_row);
    let in_band = tile - first_row * across;
    return vec3u(matrix, (first_row + in_band % rows) * {{ tile.rows }}u, in_band / rows * {{ tile.columns }}u);
}

@compute @workgroup_size({{ tile.invocations }})
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(local_invocation_index) lane: u32,
{% if units %}
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_invocation_id) member: u32,
    @builtin(subgroup_size) members: u32,
{% endif %}
) {
    // `group_number`, spelt out: naga lets matrix units follow only a branch that it can see is uniform.
    let group = params.span.first + id.y * params.span.row + id.x;
    if group >= params.span.end {
        return;
    }
    let tile = find_tile(group);
    let matrix = tile.x;
    let top = tile.y;
    let left = tile.z;
    let origin = origins(matrix % params.batches);
    let part = stretch(matrix / params.batches);
{{ multiplier.start() }}
    // The last slab may be partial. It goes first, so that the loop checks no edge.
    let last = part.x + (max(part.y - part.x, 1u) - 1u) / {{ tile.depth }}u * {{ tile.depth }}u;
{{ loader.start(a, "origin.x", "top", "params.m", "last", "part.y") }}
{{ loader.start(b, "origin.y", "left", "params.n", "last", "part.y") }}
{{ loader.stash(a, "0u") }}
{{ loader.stash(b, "0u") }}
    workgroupBarrier();

    var stage = 0u;
    for (var k = part.x; k < last; k += {{ tile.depth }}u) {
{{ loader.fetch(a, "k") }}
{{ loader.fetch(b, "k") }}
{{ multiplier.multiply("stage") }}
{% if units %}
        // There is one stage, and everybody has to be done with it.
        workgroupBarrier();
{% else %}
        stage = 1u - stage;
{% endif %}
{{ loader.stash(a, "stage") }}
{{ loader.stash(b, "stage") }}
        // The new slab is whole, and nobody still reads the stage that is written next.
        workgroupBarrier();
    }
{{ multiplier.multiply("stage") }}

{{ multiplier.store() -}}
}
