{% import "access.wgsl" as access %}
// An element-by-element kernel, such as c = a + b.
//
// The GPU starts thousands of invocations of `main` at once, in workgroups of {{ workgroup_size }}. Each one works out
// which runs of {{ width }} positions are its own, loads, computes, and stores. None waits for another.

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
{% set lanes = tile.lanes if tile else workgroup_size %}
{% if tile %}
    // Some view runs down the rows, so a workgroup takes a tile of {{ tile.rows }} of them, and the cache serves each line
    // that it loads to several lanes. A run belongs to the row in which it starts.
    let row = group / params.across * {{ tile.rows }}u + lane / {{ tile.patch * lanes }}u * {{ tile.patch }}u + lane % {{ tile.patch }}u;
    let first = (row * params.row + {{ width - 1 }}u) / {{ width }}u + group % params.across * {{ lanes * runs }}u + lane / {{ tile.patch }}u % {{ lanes }}u;
    let end = select(0u, ((row + 1u) * params.row + {{ width - 1 }}u) / {{ width }}u, row < params.rows);
{% else %}
    // Neighbouring invocations take neighbouring runs, so their loads merge into a few wide ones.
    let first = group * {{ lanes * runs }}u + lane;
    let end = (params.count + {{ width - 1 }}u) / {{ width }}u;
{% endif %}

    // Workgroups come whole, so the last one may reach past the data.
    if group >= params.span.end || first >= end {
        return;
    }
{% for r in range(runs) %}
{% if r %}
    let exists{{ r }} = end - first > {{ r * lanes }}u;
    let start{{ r }} = select(first, first + {{ r * lanes }}u, exists{{ r }}) * {{ width }}u;
{% else %}
    let start0 = first * {{ width }}u;
{% endif %}
    let at{{ r }} = locate(0u, start{{ r }});
    let live{{ r }} = min(params.count - start{{ r }}, {{ width }}u);
    let results{{ r }} = compute(at{{ r }}, live{{ r }});
{% endfor %}
{% for r in range(runs) %}
    {{ "if exists" ~ r ~ " " if r }}{
{% for o in range(stores | length) %}
        store{{ o }}(at{{ r }}, live{{ r }}, array({% for j in range(width) %}results{{ r }}[{{ j }}].out{{ o }}, {% endfor %}));
{% endfor %}
    }
{% endfor %}
}
