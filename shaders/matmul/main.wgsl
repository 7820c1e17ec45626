{% import "matmul/loader.wgsl" as loader %}
{% import "matmul/multiplier.wgsl" as multiplier %}
{% import "matmul/epilogue.wgsl" as epilogue %}
// C = A * B, all row-major.
//
// A workgroup owns a {{ tile.rows }} x {{ tile.columns }} tile of C, and each invocation keeps {{ tile.block_rows }} x {{ tile.block_columns }} of it in registers. The inner
// dimension passes through workgroup memory in slabs of {{ tile.depth }}. There are two stages: while one slab is
// multiplied, the next is on its way from device memory.

{% include "span.wgsl" %}
struct Params {
    span: Span,
    m: u32,
    k: u32,
    n: u32,
    // The part of the inner dimension that this dispatch adds up.
    k_start: u32,
    k_end: u32,
}

// A matrix whose rows are whole quads is bound as quads, for 16-byte loads.
@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> a: array<{{ "vec4f" if a_width == 4 else "f32" }}>;
@group(0) @binding(2) var<storage, read> b: array<{{ "vec4f" if b_width == 4 else "f32" }}>;
@group(0) @binding(3) var<storage, read_write> c: array<{{ "vec4f" if b_width == 4 else "f32" }}>;

{{ loader.declare() }}
{{ epilogue.declare() }}
// Tiles go in bands of eight rows, so that those that run together share their inputs in the cache.
fn tile_corner(group: u32) -> vec2u {
    let down = (params.m + {{ tile.rows - 1 }}u) / {{ tile.rows }}u;
    let across = (params.n + {{ tile.columns - 1 }}u) / {{ tile.columns }}u;
    let first_row = group / (8u * across) * 8u;
    let rows = min(8u, down - first_row);
    let in_band = group - first_row * across;
    return vec2u((first_row + in_band % rows) * {{ tile.rows }}u, in_band / rows * {{ tile.columns }}u);
}

@compute @workgroup_size({{ tile.invocations }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    if group >= params.span.end {
        return;
    }
    let corner = tile_corner(group);
    let top = corner.x;
    let left = corner.y;
{{ multiplier.start() }}
    // The last slab may be partial. It goes first, so that the loop checks no edge.
    let last = params.k_start + (max(params.k_end - params.k_start, 1u) - 1u) / {{ tile.depth }}u * {{ tile.depth }}u;
{{ loader.start("last") }}
{{ loader.stash("0u") }}
    workgroupBarrier();

    var stage = 0u;
    for (var k = params.k_start; k < last; k += {{ tile.depth }}u) {
{{ loader.fetch("k") }}
{{ multiplier.multiply("stage") }}
        stage = 1u - stage;
{{ loader.stash("stage") }}
        // The new slab is whole, and nobody still reads the stage that is written next.
        workgroupBarrier();
    }
{{ multiplier.multiply("stage") }}

{{ epilogue.store() -}}
}
