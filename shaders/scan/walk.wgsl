{% import "scan/tile.wgsl" as tile %}
// {{ "The total of each part of a scan, for the pass that follows" if only_totals else "A scan" }}.
// A team of lanes walks a part of its lines a tile at a time, and carries its total along.

{{ tile.declare() }}
{% if only_totals %}
@group(0) @binding({{ next_binding }}) var<storage, read_write> totals: array<States>;
{% elif has_parts %}
@group(0) @binding(1) var<storage, read> totals: array<States>;
{% endif %}

@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    var group = group_number(params.span, id);
    if group >= params.span.end {
        return;
    }
{% if only_totals %}
    // From the end back, so that the cache still holds the start when the next pass reads it.
    group = params.parts * params.blocks - 1u - group;
{% endif %}
    let team = params.team;
    let part = group / params.blocks;
{% if along_rows %}
    let member = lane % team;
    let wanted = group * ({{ workgroup_size }}u / team) + lane / team;
    let slot = min(wanted, params.lines - 1u);
{% else %}
    let member = lane / params.pitch;
    let wanted = group % params.blocks * params.pitch + lane % params.pitch;
    let slot = min(wanted, (params.lines - 1u) / {{ width }}u);
{% endif %}
    let is_wanted = slot == wanted;

    var carry = all_nothing();
{% if has_parts and not only_totals %}
    // The members share out the parts before this one.
    let share = (params.parts + team - 1u) / team;
    for (var earlier = member * share; earlier < min((member + 1u) * share, part); earlier++) {
        carry = combine_each(carry, totals[earlier * params.blocks * params.pitch + slot]);
    }
    carry = team_scan(carry, lane, member, team).total;
{% endif %}

    for (var turn = 0u; turn < params.turns; turn++) {
{{ tile.load("(part * params.turns + turn)") -}}
{% if not only_totals %}
{{ tile.store() -}}
{% endif %}
        carry = combine_each(carry, scanned.total);
    }
{% if only_totals %}
    if member == 0u && is_wanted {
        totals[part * params.blocks * params.pitch + slot] = carry;
    }
{% endif %}
}
