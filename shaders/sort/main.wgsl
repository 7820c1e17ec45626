{% import "scan/workgroup.wgsl" as workgroup %}
{% set has_values = expression.outputs | length == 2 %}
{% if whole_lines %}
// A stable sort of lines that a team of lanes can hold, {{ held }} elements to a lane.
{% else %}
// One pass of a stable radix sort. A workgroup orders a tile by one digit of eight bits, so that the elements with the
// same digit leave side by side, and sends them to where the counts of all tiles say.
{% endif %}
//
// Inside a tile the order is made four bits at a time. Each lane counts those of its own elements, and one scan of all
// lanes' counters gives every element its place.

{% include "sort/keys.wgsl" %}
{% if not whole_lines %}
// For each tile and digit, the place in its line after the last such element.
@group(0) @binding(1) var<storage, read> ends: array<u32>;

var<workgroup> offsets: array<u32, 256>;
{% endif %}
// It holds the counters, and then the elements on their way to other lanes.
var<workgroup> shelf: array<u32, {{ workgroup_size * held * 33 // 32 + 1 }}>;

// A gap after every 32 words keeps lanes that each read several in a row out of each other's memory banks.
fn spaced(i: u32) -> u32 {
    return i + i / 32u;
}

fn add(a: u32, b: u32) -> u32 {
    return a + b;
}

{{ workgroup.declare("u32", "add", "0u", "1u") }}
{# Sends each of a lane's words with this `name` to its place, and takes those from `first` on that are `apart`. #}
{% macro exchange(name) %}
        workgroupBarrier();
{% for k in range(held) %}
        shelf[spaced(base + place{{ k }})] = {{ name }}{{ k }};
{% endfor %}
        workgroupBarrier();
{% for k in range(held) %}
        {{ name }}{{ k }} = shelf[spaced(base + first + {{ k }}u * apart)];
{% endfor %}
{% endmacro %}
@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    if group >= params.span.end {
        return;
    }
{% if whole_lines %}
    let team = params.team;
    let wanted = group * ({{ workgroup_size }}u / team) + lane / team;
    let line = min(wanted, params.lines - 1u);
    let start = 0u;
    let count = select(0u, params.count, line == wanted);
{% else %}
    let team = {{ workgroup_size }}u;
    let line = group / params.tiles;
    let start = group % params.tiles * {{ workgroup_size * held }}u;
    let count = min(params.count - start, {{ workgroup_size * held }}u);
    for (var d = lane; d < 256u; d += team) {
        offsets[d] = ends[group * 256u + d];
    }
{% endif %}
    let member = lane % team;
    let base = (lane - member) * {{ held }}u;

    // Neighbouring lanes load neighbouring elements. Fillers follow the last, and a stable sort leaves them there.
{% for k in range(held) %}
    var place{{ k }} = member + {{ k }}u * team;
    let loaded{{ k }} = compute(locate(line, min(start + place{{ k }}, params.count - 1u)), 1u)[0];
    var word{{ k }} = select(params.filler, loaded{{ k }}.out0, place{{ k }} < count);
{% if has_values %}
    var value{{ k }} = loaded{{ k }}.out1;
{% endif %}
{% endfor %}

    for (var bit = params.first_bit; ; bit += 4u) {
        // A lane ranks consecutive elements, and in the end stores neighbours of its neighbours'.
        let is_last = bit >= params.end_bit;
        let first = select(member * {{ held }}u, member, is_last);
        let apart = select(1u, team, is_last);
{% if has_values %}
{{ exchange("value") -}}
{% endif %}
{{ exchange("word") -}}
        if is_last {
            break;
        }

        // A lane has 16 counters in 8 words: the upper halves count the larger 8 of the four bits' values.
        workgroupBarrier();
{% for w in range(8) %}
        shelf[spaced(base + {{ w }}u * team + member)] = 0u;
{% endfor %}
{% for k in range(held) %}
        let bits{{ k }} = (key(word{{ k }}) >> bit) & 15u;
        let counter{{ k }} = spaced(base + (bits{{ k }} & 7u) * team + member);
        place{{ k }} = shelf[counter{{ k }}];
        shelf[counter{{ k }}] = place{{ k }} + select(1u, 0x10000u, bits{{ k }} >= 8u);
{% endfor %}
        workgroupBarrier();
        let sum0 = 0u;
{% for w in range(8) %}
        let sum{{ w + 1 }} = sum{{ w }} + shelf[spaced(base + member * 8u + {{ w }}u)];
{% endfor %}
        let scanned = team_scan(sum8, lane, member);
        let before = scanned.before + (scanned.total << 16u);
{% for w in range(8) %}
        shelf[spaced(base + member * 8u + {{ w }}u)] = before + sum{{ w }};
{% endfor %}
        workgroupBarrier();
{% for k in range(held) %}
        place{{ k }} = ((place{{ k }} + shelf[counter{{ k }}]) >> select(0u, 16u, bits{{ k }} >= 8u)) & 0xffffu;
{% endfor %}
    }

{% if not whole_lines %}
    // The last element with each digit says how far they all move.
{% for k in range(held) %}
    let after{{ k }} = member + {{ k }}u * team + 1u;
    if after{{ k }} == count || (after{{ k }} < count && digit(shelf[spaced(after{{ k }})]) != digit(word{{ k }})) {
        offsets[digit(word{{ k }})] -= after{{ k }};
    }
{% endfor %}
    workgroupBarrier();
{% endif %}
{% for k in range(held) %}
    let i{{ k }} = member + {{ k }}u * team;
    if i{{ k }} < count {
        let goes = line * params.count + {{ "i" ~ k if whole_lines else "min(offsets[digit(word" ~ k ~ ")] + i" ~ k ~ ", params.count - 1u)" }};
{% for name in written %}
        put{{ loop.index0 }}(goes, {{ name }}{{ k }});
{% endfor %}
    }
{% endfor %}
}
