// The whole sort of very short lines. A lane has one element, and counts those that go before it.

{% include "sort/keys.wgsl" %}
// Each line is filled up to whole quads with the highest key.
var<workgroup> keys: array<Word, {{ 4 * workgroup_size }}>;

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
    let quads = (params.count + 3u) / 4u;
    let first = lane / params.count * quads;
    keys[4u * first + own] = mine;
    for (var i = own + 1u; (own + 1u == params.count) & (i < 4u * quads); i++) {
        keys[4u * first + i] = ~Word(0);
    }
    workgroupBarrier();
    if lane / params.count < params.tiles && line < params.lines {
        // Equal keys go first if they are earlier. Those in earlier quads are below `mine + 1`, unless that wraps.
        var place = select(0u, own / 4u * 4u, mine == ~Word(0));
{% for j in range(3) %}
        place += u32((keys[4u * (first + own / 4u) + {{ j }}u] == mine) & ({{ j }}u < own % 4u));
{% endfor %}
        for (var quad = 0u; quad < quads; quad++) {
            let limit = mine + Word(quad < own / 4u);
{% for j in range(4) %}
            place += u32(keys[4u * (first + quad) + {{ j }}u] < limit);
{% endfor %}
        }
{% for name in written %}
        put{{ loop.index0 }}(line * params.count + place, loaded.out{{ 0 if name == "word" else 1 }});
{% endfor %}
    }
}
