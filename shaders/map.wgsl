{% import "access.wgsl" as access %}
// An element-by-element kernel, such as c = a + b.
//
// The GPU starts thousands of invocations of `main` at once, in workgroups of {{ workgroup_size }}. Each one works out
// which run of {{ width }} positions is its own, loads, computes, and stores. None waits for another.

{% include "span.wgsl" %}
// Sizes and scalars arrive with each launch, so one compiled kernel serves them all.
struct Params {
    span: Span,
    count: u32,
    // The positions as rows, if they are walked in tiles, and the tiles side by side.
    rows: u32,
    row: u32,
    across: u32,
{{ access.params() -}}
}

{{ access.declare() -}}
@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
{% if tile %}
    // Some view runs down the rows, so a workgroup takes a tile of {{ tile.rows }} of them, and the cache serves each line
    // that it loads to several lanes. A run belongs to the row in which it starts.
    let row = group / params.across * {{ tile.rows }}u + lane / {{ tile.patch * tile.runs }}u * {{ tile.patch }}u + lane % {{ tile.patch }}u;
    let run = (row * params.row + {{ width - 1 }}u) / {{ width }}u + group % params.across * {{ tile.runs }}u + lane / {{ tile.patch }}u % {{ tile.runs }}u;
    let is_inside = row < params.rows && run < ((row + 1u) * params.row + {{ width - 1 }}u) / {{ width }}u;
{% else %}
    // Neighbouring invocations take neighbouring runs, so their loads merge into a few wide ones.
    let run = group * {{ workgroup_size }}u + lane;
    let is_inside = run < (params.count + {{ width - 1 }}u) / {{ width }}u;
{% endif %}

    // Workgroups come whole, so the last one may reach past the data.
    if group >= params.span.end || !is_inside {
        return;
    }
    let at = locate(0u, run * {{ width }}u);
    let live = min(params.count - run * {{ width }}u, {{ width }}u);
    let results = compute(at, live);
{% for _ in stores %}
{% set o = loop.index0 %}
    store{{ o }}(at, live, array({% for j in range(width) %}results[{{ j }}].out{{ o }}, {% endfor %}));
{% endfor %}
}
