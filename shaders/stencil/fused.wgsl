{% from "stencil/stage.wgsl" import inner_stage, border_stage, tables %}
// {{ steps }} steps of a stencil in one pass over memory.
//
// A team of {{ lanes[0] }} x {{ lanes[1] }} lanes walks through the grid, each with {{ cells[0] }} x {{ cells[1] }} cells of a row. The steps' stages form a chain
// of levels: in each turn a row enters the first, and one leaves the last. Earlier rows wait in registers, and a lane
// borrows the cells to its sides. The outer lanes have nobody to borrow from and go stale, so blocks overlap.
{% set regions = 7 if has_border else 1 %}

{% include "stencil/grid.wgsl" %}
{% if shelves %}
// Where lanes lend cells. The two halves are used in turn, so that one barrier is enough for an exchange.
{% endif %}
{% macro shelf_name(half, shelf) %}shelf{{ half }}_{{ shelf.type.name }}_{{ shelf.number }}{% endmacro %}
{% for shelf in shelves %}
{% for half in range(2) %}
var<workgroup> {{ shelf_name(half, shelf) }}: array<{{ shelf.type.item }}, {{ workgroup_size + 2 * padding }}>;
{% endfor %}
{% endfor %}

{% for stage in stages %}
{{ tables(stage, views) -}}
{{ inner_stage(loop.index0, stage, fields) }}
{% if has_border or probes %}
{{ border_stage(loop.index0, stage, borders[loop.index0], fields) }}
{% endif %}
{% endfor %}
{% include "stencil/lane.wgsl" %}
// Waiting for memory bounds a walk before arithmetic does, so the next rows are always on their way.
{% with name = "walk_inside", walk = inner, rule = "inner", unroll = in_flight, gathers = false, records = false %}
{% include "stencil/walk.wgsl" %}
{% endwith %}
{% if has_border %}
{% with name = "walk_border", walk = border, rule = "border", unroll = border_in_flight, gathers = has_seam, records = false %}
{% include "stencil/walk.wgsl" %}
{% endwith %}
{% endif %}
{% if probes %}
{% with name = "walk_probe", walk = border, rule = "border", unroll = 1, gathers = has_seam, records = true %}
{% include "stencil/walk.wgsl" %}
{% endwith %}
{% endif %}
@compute @workgroup_size({{ workgroup_size }})
fn main(
    @builtin(workgroup_id) id: vec3u,
{% if shuffles %}
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_size) width: u32,
    @builtin(subgroup_invocation_id) member: u32,
) {
    let number = subgroup * width + member;
{% else %}
    @builtin(local_invocation_index) number: u32,
) {
{% endif %}
    let group = group_number(params.span, id);
    if group >= params.span.end {
        return;
    }
{% if shelves %}
    // Nobody lends to the ends of a shelf.
    for (var i = number; i < {{ 2 * padding }}u; i += {{ workgroup_size }}u) {
        let end = select(i + {{ workgroup_size }}u, i, i < {{ padding }}u);
{% for shelf in shelves %}
       {% for half in range(2) %} {{ shelf_name(half, shelf) }}[end] = {{ shelf.type.item }}();{% endfor +%}
{% endfor %}
    }
{% endif %}
{% if probes %}
    // Each probe has a workgroup that steps the few cells around it again. One lane holds the probe's own.
    if group < params.probe_count {
        let probe = probe_at(group);
        var lane = lane_of(number, vec2u(probe.at[{{ across_axis }}], probe.at.z / {{ cells[1] }}u * {{ cells[1] }}u));
        lane.writes_row[0] = number == {{ halo[across_axis][0] // cells[0] * lanes[1] + halo[2][0] // cells[1] }}u;
        walk_probe(lane, probe.at[{{ walk_axis }}], 1u, group, probe);
        return;
    }
{% endif %}

    var which = 0u;
    var first_group = params.probe_count;
{% for r in range(regions - 1) %}
    if group >= params.regions[{{ r }}].end {
        which = {{ r + 1 }}u;
        first_group = params.regions[{{ r }}].end;
    }
{% endfor %}
    let region = params.regions[which];
    let line = (group - first_group) / region.blocks.y;
    let block = region.first_block + vec2u(line % region.blocks.x, (group - first_group) % region.blocks.y);
    let lane = lane_of(number, block * vec2u({{ written[0] }}u, {{ written[1] }}u));
    let top = region.top + line / region.blocks.x * region.band;
    let band = min(region.band, region.bottom - top);
{% if has_border %}
    if which < {{ regions - 1 }}u {
        walk_border(lane, top, band);
        return;
    }
{% endif %}
    walk_inside(lane, top, band);
}
