{% set runs = held // width %}
// Counts how often each digit occurs in each part of a line.

{% include "sort/keys.wgsl" %}
{% if is_scanned %}
// By line, digit and part, so that one scan along a line gives each part's first place for each digit.
{% else %}
// By line, part and digit.
{% endif %}
@group(0) @binding({{ next_binding }}) var<storage, read_write> counts: array<u32>;

// The last is for what lies past the end. Some cards add 1 to the same word from many lanes at once, but no other number.
var<workgroup> tally: array<atomic<u32>, 257>;

@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    var group = group_number(params.span, id);
    if group >= params.span.end {
        return;
    }
    // From the end back: the cache still holds what the last pass wrote last, and then what the next reads first.
    group = params.lines * params.parts - 1u - group;
    let line = group / params.parts;
    let part = group % params.parts;
    for (var d = lane; d < 256u; d += {{ workgroup_size }}u) {
        atomicStore(&tally[d], 0u);
    }
    workgroupBarrier();
    for (var turn = 0u; turn < params.tiles; turn++) {
{% for u in range(runs) %}
        let next{{ u }} = (((part * params.tiles + turn) * {{ runs }}u + {{ u }}u) * {{ workgroup_size }}u + lane) * {{ width }}u;
        let start{{ u }} = min(next{{ u }}, (params.count - 1u) / {{ width }}u * {{ width }}u);
        let live{{ u }} = select(0u, min(params.count - start{{ u }}, {{ width }}u), next{{ u }} == start{{ u }});
        let run{{ u }} = compute(locate(line, start{{ u }}), live{{ u }});
{% endfor %}
{% for u in range(runs) %}
{% for j in range(width) %}
        atomicAdd(&tally[select(256u, digit(run{{ u }}[{{ j }}].out0, params.done), live{{ u }} > {{ j }}u)], 1u);
{% endfor %}
{% endfor %}
    }
    workgroupBarrier();
    for (var d = lane; d < 256u; d += {{ workgroup_size }}u) {
        counts[{{ "(line * 256u + d) * params.parts + part" if is_scanned else "(line * params.parts + part) * 256u + d" }}] = atomicLoad(&tally[d]);
    }
}
