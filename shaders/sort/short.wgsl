// The whole sort of very short lines. A lane has one element, and counts those that go before it: one by one in its own
// stretch of 32, and by a search in each other, once those are sorted.

{% include "sort/keys.wgsl" %}
// Each line is filled up to whole quads with the highest key. Lines of several stretches take at most half of this, and
// their sorted stretches, filled up likewise, take the second half.
var<workgroup> keys: array<Word, {{ 4 * workgroup_size }}>;

@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    if group >= params.span.end {
        return;
    }
    let own = lane % params.count;
    let line = group * params.tiles + lane / params.count;
    let is_live = lane / params.count < params.tiles && line < params.lines;
    let loaded = compute(locate(min(line, params.lines - 1u), own), 1u)[0];
    let mine = key(loaded.out0);
    let quads = (params.count + 3u) / 4u;
    let first = lane / params.count * quads;
    keys[4u * first + own] = mine;
    for (var i = own + 1u; (own + 1u == params.count) & (i < 4u * quads); i++) {
        keys[4u * first + i] = ~Word(0);
    }
    workgroupBarrier();

    // Equal keys go first if they are earlier. Those are below `mine + 1`, unless that wraps, and then all of them count.
    let is_highest = mine == ~Word(0);
    let start = own / 32u * 32u;
    var place = select(0u, own / 4u * 4u - start, is_highest);
    if is_live {
{% for j in range(3) %}
        place += u32((keys[4u * (first + own / 4u) + {{ j }}u] == mine) & ({{ j }}u < own % 4u));
{% endfor %}
        for (var quad = start / 4u; quad < min(start / 4u + 8u, quads); quad++) {
            let limit = mine + Word(quad < own / 4u);
{% for j in range(4) %}
            place += u32(keys[4u * (first + quad) + {{ j }}u] < limit);
{% endfor %}
        }
    }
    if params.count > 32u {
        let filled = (params.count + 31u) / 32u * 32u;
        let sorted = {{ 2 * workgroup_size }}u + lane / params.count * filled;
        if is_live {
            keys[sorted + start + place] = mine;
            if params.count + own < filled {
                keys[sorted + params.count + own] = ~Word(0);
            }
        }
        workgroupBarrier();
        place += select(0u, start, is_highest);
        for (var turn = 0u; is_live & (turn + 32u < filled); turn += 32u) {
            let limit = mine + Word(turn < start);
            let other = sorted + turn + select(32u, 0u, turn < start);
            var passed = other;
{% for apart in [16, 8, 4, 2, 1, 1] %}
            passed += select(0u, {{ apart }}u, keys[passed + {{ apart - 1 }}u] < limit);
{% endfor %}
            place += passed - other;
        }
    }
    if is_live {
{% for name in written %}
        put{{ loop.index0 }}(line * params.count + place, loaded.out{{ 0 if name == "word" else 1 }});
{% endfor %}
    }
}
