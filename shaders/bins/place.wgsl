{% import "access.wgsl" as access %}
// Puts each value at the number that goes with it, unless that is past the output's end. No two have the same.

{% include "span.wgsl" %}
struct Params {
    span: Span,
    count: u32,
    @size(12) room: u32,
{{ access.params() -}}
}

{{ access.declare() -}}
@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    let i = group * {{ workgroup_size }}u + lane;
    if group < params.span.end && i < params.count {
        let results = compute(locate(0u, i), 1u)[0];
        if results.out0 < params.room {
            put0(results.out0, results.out1);
        }
    }
}
