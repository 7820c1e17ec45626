{% set others = range(1, ways) %}
// Makes one sorted stretch of each {{ ways }}. A lane has one element, and searches the other stretches for how many go before it.

{% include "sort/keys.wgsl" %}
@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    let line = group / params.parts;
    let i = group % params.parts * {{ workgroup_size }}u + lane;
    if group >= params.span.end || i >= params.count {
        return;
    }
    let loaded = compute(locate(line, i), 1u)[0];
    let mine = key(loaded.out0);
    let own = i / params.done % {{ ways }}u;
    let first = i - i % ({{ ways }}u * params.done);
{% for k in others %}
    let start{{ k }} = first + (own + {{ k }}u) % {{ ways }}u * params.done;
    let end{{ k }} = min(start{{ k }} + params.done, params.count);
    var passed{{ k }} = start{{ k }};
{% endfor %}
    for (var apart = 1u << firstLeadingBit(params.done); apart > 0u; apart /= 2u) {
{% for k in others %}
        let theirs{{ k }} = key(compute(locate(line, min(passed{{ k }} + apart, end{{ k }}) - 1u), 0u)[0].out0);
        let goes_before{{ k }} = (theirs{{ k }} < mine) | ((theirs{{ k }} == mine) & (start{{ k }} < i));
        passed{{ k }} += select(0u, apart, goes_before{{ k }} & (passed{{ k }} + apart <= end{{ k }}));
{% endfor %}
    }
    let place = first + i % params.done{% for k in others %} + (passed{{ k }} - start{{ k }}){% endfor %};
{% for name in written %}
    put{{ loop.index0 }}(line * params.count + min(place, params.count - 1u), loaded.out{{ 0 if name == "word" else 1 }});
{% endfor %}
}
