{% import "sort/rank.wgsl" as tile %}
// The whole sort of lines, or of parts of them, that a team of lanes can hold, {{ held }} elements to a lane.

{% include "sort/keys.wgsl" %}
{{ tile.declare() }}
@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    if group >= params.span.end {
        return;
    }
    let team = {{ workgroup_size }}u / params.tiles;
    let member = lane % team;
    let base = (lane - member) * {{ held }}u;
    let wanted = group * params.tiles + lane / team;
    let line = min(wanted / params.parts, params.lines - 1u);
    let start = wanted % params.parts * {{ workgroup_size * held }}u;
    let count = select(0u, params.count - start, wanted < params.lines * params.parts);
{{ tile.load() }}
    for (var bit = 0u; bit < params.bits; bit += 8u) {
{{ tile.rank("bit") | indent(4, true) }}
{% for name in tile.names %}
{{ tile.exchange(name, "base", "first", 16) | indent(4, true) }}
{% endfor %}
    }

{% for k in range(held) %}
    if first + {{ 16 * k }}u < count {
{% for name in written %}
        put{{ loop.index0 }}(line * params.count + start + first + {{ 16 * k }}u, {{ name }}{{ k }});
{% endfor %}
    }
{% endfor %}
}
