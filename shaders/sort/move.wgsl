{% import "sort/rank.wgsl" as tile %}
{% set digits = 256 // workgroup_size %}
// One pass of a stable radix sort. A workgroup orders a tile by one digit, so that the elements with the same digit
// leave side by side, and sends them to where the counts of all parts say.

{% include "sort/keys.wgsl" %}
{% if is_scanned %}
// By line, digit and part, the place in the line of the first such element.
@group(0) @binding(1) var<storage, read> starts: array<u32>;
{% else %}
// By line, part and digit, how many such elements there are.
@group(0) @binding(1) var<storage, read> counts: array<vec4u>;
{% endif %}

// For each digit, how far its elements move from their places in the tile.
var<workgroup> moves: array<u32, 256>;
{{ tile.declare() }}
@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    if group >= params.span.end {
        return;
    }
    let team = {{ workgroup_size }}u;
    let member = lane;
    let line = group / params.parts;
    let part = group % params.parts;
    // Where the next element goes, for each digit whose counters this lane keeps.
{% if is_scanned %}
{% for d in range(digits) %}
    var next{{ d }} = starts[(line * 256u + lane * {{ digits }}u + {{ d }}u) * params.parts + part];
{% endfor %}
{% else %}
    // The shelf gets each digit's count in the whole line, and then in the parts before this one.
    for (var i = lane; i < 512u; i += team) {
        atomicStore(&shelf[i], 0u);
    }
    workgroupBarrier();
    var whole = vec4u();
    var earlier = vec4u();
    for (var turn = lane / 64u; turn < params.parts; turn += {{ workgroup_size // 64 * held // 2 }}u) {
{% for k in range(held // 2) %}
        let other{{ k }} = turn + {{ workgroup_size // 64 * k }}u;
        let counted{{ k }} = counts[(line * params.parts + min(other{{ k }}, params.parts - 1u)) * 64u + lane % 64u];
        whole += counted{{ k }} * u32(other{{ k }} < params.parts);
        earlier += counted{{ k }} * u32(other{{ k }} < part);
{% endfor %}
    }
{% for j in range(4) %}
    atomicAdd(&shelf[lane % 64u * 4u + {{ j }}u], whole[{{ j }}]);
    atomicAdd(&shelf[lane % 64u * 4u + {{ 256 + j }}u], earlier[{{ j }}]);
{% endfor %}
    workgroupBarrier();
    let lower0 = 0u;
{% for d in range(digits) %}
    let lower{{ d + 1 }} = lower{{ d }} + atomicLoad(&shelf[lane * {{ digits }}u + {{ d }}u]);
{% endfor %}
    let lower = team_scan(lower{{ digits }}, lane, member, team).before;
{% for d in range(digits) %}
    var next{{ d }} = lower + lower{{ d }} + atomicLoad(&shelf[lane * {{ digits }}u + {{ 256 + d }}u]);
{% endfor %}
{% endif %}

    let end = min((part + 1u) * params.tiles * {{ workgroup_size * held }}u, params.count);
    for (var start = part * params.tiles * {{ workgroup_size * held }}u; start < end; start += {{ workgroup_size * held }}u) {
        let count = end - start;
{{ tile.load() | indent(4, true) }}
{{ tile.rank("params.done") | indent(4, true) }}
{% for d in range(digits) %}
        moves[lane * {{ digits }}u + {{ d }}u] = next{{ d }} - before - sum{{ d * 16 // digits }};
        next{{ d }} += sum{{ (d + 1) * 16 // digits }} - sum{{ d * 16 // digits }};
{% endfor %}

{% for name in tile.names if name == "word" or name in written %}
{{ tile.exchange(name, "0u", "lane", workgroup_size) | indent(4, true) }}
{% for k in range(held) %}
{% if name == "word" %}
        let goes{{ k }} = moves[digit(word{{ k }}, params.done)] + lane + {{ k * workgroup_size }}u;
{% endif %}
{% if name in written %}
        if lane + {{ k * workgroup_size }}u < count {
            put{{ 0 if name == written[0] else 1 }}(line * params.count + min(goes{{ k }}, params.count - 1u), {{ name }}{{ k }});
        }
{% endif %}
{% endfor %}
{% endfor %}
    }
}
