{% import "access.wgsl" as access %}
{% import "scan/workgroup.wgsl" as workgroup %}
{% set output = expression.outputs[1].type %}
{% set staged = "u32" if output.packed > 1 else output.register %}
{% set tile = workgroup_size * held * width %}
{# Where a lane's count for run `u` is among its `counts`. #}
{% macro field(counts, u) %}(({{ counts }}[{{ u // 2 }}] >> {{ u % 2 * 16 }}u) & 0xffffu){% endmacro %}
// {{ "Counts the elements that each part of a compaction keeps" if only_counts else "A compaction" }}. A workgroup walks a part, a tile at a time.

{% include "span.wgsl" %}
struct Params {
    span: Span,
    count: u32,
    // The workgroups, and the tiles of each.
    parts: u32,
    turns: u32,
    unused: u32,
{{ access.params() -}}
}

{{ access.declare() -}}
// How many are kept in all, and then in each part if there are several.
@group(0) @binding({{ next_binding }}) var<storage, read_write> counts: array<u32>;

fn add(a: vec2u, b: vec2u) -> vec2u {
    return a + b;
}

{{ workgroup.declare("vec2u", "add", "vec2u()", "1u") }}
{% if not only_counts %}
// What is kept of a tile, closed up, so that neighbouring lanes store neighbouring elements.
var<workgroup> closed: array<{{ staged }}, {{ tile }}>;

// Stores the first `kept` of those from number `start` on.
fn send(start: u32, kept: u32, lane: u32) {
{% if output.packed > 1 %}
    // The output is all zeros at first, and two tiles may share a word.
    let skew = start % {{ output.packed }}u;
    for (var i = lane * {{ output.packed }}u; i < skew + kept; i += {{ workgroup_size * output.packed }}u) {
        var word = 0u;
{% for j in range(output.packed) %}
        word |= select(0u, closed[min(i + {{ j }}u - skew, kept - min(kept, 1u))], i + {{ j }}u - skew < kept) << {{ 8 * output.size * j }}u;
{% endfor %}
        atomicOr(&buffer{{ stores[0].buffer }}[min(start - skew + i, params.count - 1u) / {{ output.packed }}u], word);
    }
{% else %}
    // The first lane starts a line of the cache.
    let skew = start % 32u;
    for (var i = lane; i < skew + kept; i += {{ workgroup_size }}u) {
        if i >= skew {
            put0(min(start - skew + i, params.count - 1u), closed[i - skew]);
        }
    }
{% endif %}
}

{% endif %}
@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    if group >= params.span.end {
        return;
    }
{% if only_counts %}
    // From the end back, so that the cache still holds the start when the next pass reads it.
    let part = params.parts - 1u - group;
    var found = 0u;
{% else %}
    let part = group;
    // What the parts before this one keep, and those after it.
    var others = vec2u();
    for (var other = lane; other < params.parts; other += {{ workgroup_size }}u) {
        others += vec2u(vec2(other < part, part < other)) * counts[1u + other];
    }
    others = team_scan(others, lane, lane, {{ workgroup_size }}u).total;
    var next = others.x;
{% endif %}

    let runs = (params.count - 1u) / {{ width }}u + 1u;
    for (var turn = 0u; turn < params.turns; turn++) {
{% for u in range(held) %}
        let wanted{{ u }} = ((part * params.turns + turn) * {{ held }}u + {{ u }}u) * {{ workgroup_size }}u + lane;
        let start{{ u }} = min(wanted{{ u }}, runs - 1u) * {{ width }}u;
        let live{{ u }} = select(0u, min(params.count - start{{ u }}, {{ width }}u), wanted{{ u }} < runs);
        let run{{ u }} = compute(locate(0u, start{{ u }}), live{{ u }});
{% endfor %}
{% for u in range(held) %}
        let upto{{ u }}_0 = 0u;
{% for j in range(width) %}
        let keeps{{ u }}_{{ j }} = run{{ u }}[{{ j }}].out0 & (live{{ u }} > {{ j }}u);
        let upto{{ u }}_{{ j + 1 }} = upto{{ u }}_{{ j }} + u32(keeps{{ u }}_{{ j }});
{% endfor %}
{% endfor %}
{% if only_counts %}
        found += {% for u in range(held) %}{{ " + " if u }}upto{{ u }}_{{ width }}{% endfor %};
{% else %}
        // One scan serves all of a lane's runs, with half a word for each.
        var own = vec2u();
{% for u in range(held) %}
        own[{{ u // 2 }}] |= upto{{ u }}_{{ width }} << {{ u % 2 * 16 }}u;
{% endfor %}
        let scanned = team_scan(own, lane, lane, {{ workgroup_size }}u);
        var kept = 0u;
{% for u in range(held) %}
        let first{{ u }} = kept + {{ field("scanned.before", u) }};
        kept += {{ field("scanned.total", u) }};
{% for j in range(width) %}
        if keeps{{ u }}_{{ j }} {
            closed[first{{ u }} + upto{{ u }}_{{ j }}] = {{ staged }}(run{{ u }}[{{ j }}].out1);
        }
{% endfor %}
{% endfor %}
        workgroupBarrier();
        send(next, kept, lane);
        next += kept;
{% endif %}
    }

{% if only_counts %}
    let total = team_scan(vec2(found, 0u), lane, lane, {{ workgroup_size }}u).total.x;
{% else %}
    let total = next + others.y;
{% if output.packed < 2 %}
    let end = min((part + 1u) * params.turns * {{ tile }}u, params.count);
    for (var i = max(total, part * params.turns * {{ tile }}u) + lane; i < end; i += {{ workgroup_size }}u) {
        put0(i, {{ staged }}());
    }
{% endif %}
{% endif %}
    if lane == 0u{{ " && part == 0u" if not only_counts }} {
        counts[{{ "1u + part" if only_counts else "0" }}] = total;
    }
}
