{% import "access.wgsl" as access %}
{% set weight = "results.out1" if expression.outputs | length == 2 else "1u" %}
{% set join = "atomicAdd" if adds else "atomicMax" %}
// Joins 1, or its weight, to the bin that each element names, unless that is past the last. For integers, the order does not matter.

{% include "span.wgsl" %}
struct Params {
    span: Span,
    count: u32,
    bins: u32,
    turns: u32,
    // Of each bin in workgroup memory: a power of two.
    copies: u32,
{{ access.params() -}}
}

{{ access.declare(wait=true) -}}
@group(0) @binding({{ next_binding }}) var<storage, read_write> counts: array<atomic<u32>>;

{% if room %}
// Neighbouring lanes count in different copies and memory banks, so data that is all one value is little slower.
var<workgroup> tally: array<atomic<u32>, {{ room }}>;

{% endif %}
fn count(results: Results, is_live: bool, lane: u32) {
    let bin = results.out0;
    if is_live & (bin < params.bins) {
        {{ join }}(&{{ "tally[bin * params.copies + (lane & (params.copies - 1u))]" if room else "counts[bin]" }}, {{ weight }});
    }
    // Without this naga returns from both sides of the `if`, which makes it a two-way branch.
    return;
}

@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    if group >= params.span.end {
        return;
    }
{% if room %}
    for (var i = lane; i < params.bins * params.copies; i += {{ workgroup_size }}u) {
        atomicStore(&tally[i], 0u);
    }
    workgroupBarrier();
{% endif %}
    let runs = (params.count - 1u) / {{ width }}u + 1u;
    for (var turn = 0u; turn < params.turns; turn++) {
{% for u in range(in_flight) %}
        let next{{ u }} = ((group * params.turns + turn) * {{ in_flight }}u + {{ u }}u) * {{ workgroup_size }}u + lane;
        let start{{ u }} = min(next{{ u }}, runs - 1u) * {{ width }}u;
        let live{{ u }} = select(0u, min(params.count - start{{ u }}, {{ width }}u), next{{ u }} < runs);
        let run{{ u }} = compute(locate(0u, start{{ u }}), live{{ u }});
{% endfor %}
{% for u in range(in_flight) %}
{% for j in range(width) %}
        count(run{{ u }}[{{ j }}], live{{ u }} > {{ j }}u, lane);
{% endfor %}
{% endfor %}
    }
{% if expression.reports %}
    report();
{% endif %}
{% if room %}
    workgroupBarrier();
    for (var bin = lane; bin < params.bins; bin += {{ workgroup_size }}u) {
        var total = 0u;
        for (var copy = 0u; copy < params.copies; copy++) {
            let part = atomicLoad(&tally[bin * params.copies + ((copy + lane) & (params.copies - 1u))]);
            total = {{ "total + part" if adds else "max(total, part)" }};
        }
        if total > 0u {
            {{ join }}(&counts[bin], total);
        }
    }
{% endif %}
}
