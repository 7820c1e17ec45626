{# The scan across a team of lanes, which every scan, sort and compaction is built on. A team's lanes are `pitch`
   apart. It uses no subgroup and waits for no other workgroup, and its order is fixed.

   `type` is what a lane has, `join` the function of an earlier and a later one, and `neutral` the value that changes nothing. #}
{% macro declare(type, join, neutral, pitch) %}
struct Scanned {
    // Of the members before this one, and of all.
    before: {{ type }},
    total: {{ type }},
}

// Two rungs, used in turn, so that a round takes one barrier.
var<workgroup> ladder: array<array<{{ type }}, {{ workgroup_size }}>, 2>;

// Each round makes the stretch that a lane has joined four times as long.
fn team_scan(own: {{ type }}, lane: u32, member: u32, team: u32) -> Scanned {
    var joined = own;
    var rung = 0u;
    // Nobody still reads what the last scan left.
    workgroupBarrier();
    for (var apart = 1u; apart < team; apart *= 4u) {
        ladder[rung][lane] = joined;
        workgroupBarrier();
{% for back in [1, 2, 3] %}
        if member >= {{ back }}u * apart {
            joined = {{ join }}(ladder[rung][lane - {{ back }}u * apart * {{ pitch }}], joined);
        }
{% endfor %}
        rung = 1u - rung;
    }
    ladder[rung][lane] = joined;
    workgroupBarrier();
    var before = {{ neutral }};
    if member > 0u {
        before = ladder[rung][lane - {{ pitch }}];
    }
    return Scanned(before, ladder[rung][lane + (team - 1u - member) * {{ pitch }}]);
}
{% endmacro %}
