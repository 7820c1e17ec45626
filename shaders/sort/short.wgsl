// The whole sort of very short lines. A lane has one element, and counts those that go before it.

{% include "sort/keys.wgsl" %}
var<workgroup> keys: array<u32, {{ workgroup_size }}>;

@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    if group >= params.span.end {
        return;
    }
    let own = lane % params.count;
    let line = group * params.tiles + lane / params.count;
    let loaded = compute(locate(min(line, params.lines - 1u), own), 1u)[0];
    let mine = key(loaded.out0);
    keys[lane] = mine;
    workgroupBarrier();
    if lane / params.count < params.tiles && line < params.lines {
        var place = 0u;
        for (var other = 0u; other < params.count; other++) {
            let theirs = keys[lane - own + other];
            place += u32((theirs < mine) | ((theirs == mine) & (other < own)));
        }
{% for name in written %}
        put{{ loop.index0 }}(line * params.count + place, loaded.out{{ 0 if name == "word" else 1 }});
{% endfor %}
    }
}
