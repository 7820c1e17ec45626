// Counts how often each digit occurs in each tile.

{% include "sort/keys.wgsl" %}
@group(0) @binding({{ next_binding }}) var<storage, read_write> counts: array<u32>;

var<workgroup> tally: array<atomic<u32>, 256>;

@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    if group >= params.span.end {
        return;
    }
    let line = group / params.tiles;
    let start = group % params.tiles * {{ workgroup_size * held }}u;
    let count = params.count - start;
{% for k in range(held) %}
    let i{{ k }} = lane + {{ k * workgroup_size }}u;
    let word{{ k }} = compute(locate(line, start + min(i{{ k }}, count - 1u)), 1u)[0].out0;
{% endfor %}
    for (var d = lane; d < 256u; d += {{ workgroup_size }}u) {
        atomicStore(&tally[d], 0u);
    }
    workgroupBarrier();
{% for k in range(held) %}
    if i{{ k }} < count {
        atomicAdd(&tally[digit(word{{ k }})], 1u);
    }
{% endfor %}
    workgroupBarrier();
    for (var d = lane; d < 256u; d += {{ workgroup_size }}u) {
        counts[group * 256u + d] = atomicLoad(&tally[d]);
    }
}
