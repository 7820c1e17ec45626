{# A lane's place in the grid, and its loads and stores. #}
{% from "stencil/cell.wgsl" import item_of %}
{% set rows, columns = cells %}
struct Lane {
    // Its number in the workgroup.
    number: u32,
    // Its cells' coordinates across the walk and along the last axis, folded into the grid.
    rows: array<u32, {{ rows }}>,
    columns: array<u32, {{ columns }}>,
    // Which of them it writes.
    writes_row: array<bool, {{ rows }}>,
    writes_column: array<bool, {{ columns }}>,
}

fn coordinates(walked: u32, row: u32, column: u32) -> vec3u {
    return vec3u({{ "walked, row" if walk_axis == 0 else "row, walked" }}, column);
}

fn fold_column(at: i32) -> u32 {
{% if channels > 1 %}
    let channel = fold_periodic(at, {{ channels }}u);
    return {{ outside }}((at - i32(channel)) / {{ channels }}, params.size.z / {{ channels }}u) * {{ channels }}u + channel;
{% else %}
    return {{ outside }}(at, params.size.z);
{% endif %}
}

// The lane `number` of the workgroup that writes the block which starts at `corner`.
fn lane_of(number: u32, corner: vec2u) -> Lane {
    let team = number / {{ lanes[0] * lanes[1] }}u;
    // From the corner of the team's own block, so that it is negative in the halo.
    let row = i32(number / {{ lanes[1] }}u % {{ lanes[0] }}u * {{ rows }}u) - {{ halo[across_axis][0] }};
    let column = i32(number % {{ lanes[1] }}u * {{ columns }}u) - {{ halo[2][0] }};
    let first = vec2i(corner + vec2u(0u, team * {{ written[1] // teams }}u)) + vec2i(row, column);

    var lane: Lane;
    lane.number = number;
{% for r in range(rows) %}
    lane.rows[{{ r }}] = {{ outside }}(first.x + {{ r }}, params.size[{{ across_axis }}]);
    lane.writes_row[{{ r }}] = (u32(row + {{ r }}) < {{ written[0] }}u) & (u32(first.x + {{ r }}) < params.size[{{ across_axis }}]);
{% endfor %}
{% for c in range(columns) %}
    lane.columns[{{ c }}] = fold_column(first.y + {{ c }});
    lane.writes_column[{{ c }}] = (u32(column) < {{ written[1] // teams }}u) & (u32(first.y + {{ c }}) < params.size.z);
{% endfor %}
    return lane;
}

{# A row of a lane's cells from view `v`: with one load if they lie together, or else one by one. #}
{% for b in views %}
{% set v, binding = loop.index0, reads[b] %}
{% if binding.whole %}
fn load{{ v }}(lane: Lane, field: u32, walked: u32, row: u32) -> {{ binding.item }} {
    let start = position(params.sources[{{ v }}], field, coordinates(walked, row, 0u));
    return input{{ b }}[start / {{ columns }}u + lane.columns[0] / {{ columns }}u];
}

{% endif %}
{% if has_seam or not binding.whole %}
fn gather{{ v }}(lane: Lane, field: u32, walked: u32, row: u32) -> array<{{ binding.type.register }}, {{ columns }}> {
    return array(
{% for c in range(columns) %}
        read{{ b }}(position(params.sources[{{ v }}], field, coordinates(walked, row, lane.columns[{{ c }}]))),
{% endfor %}
    );
}

{% endif %}
{% endfor %}
fn store(lane: Lane, field: u32, walked: u32, row: u32, wanted: bool{% for c in range(columns) %}, c{{ c }}: {{ element.register }}{% endfor %}) {
    let start = position(params.destination, field, coordinates(walked, row, 0u));
{% if write.whole %}
    if wanted & lane.writes_column[0] {
        output[start / {{ columns }}u + lane.columns[0] / {{ columns }}u] = {{ write.item }}(
{% for word in ["c0", "c1", "c2", "c3"][:columns] | batch(element.per_word) %}
            {{ item_of(element, word) }},
{% endfor %}
        );
    }
{% elif splices %}
{% for word in ["c0", "c1", "c2", "c3"][:columns] | batch(element.per_word) %}
    if wanted & lane.writes_column[{{ loop.index0 * element.per_word }}] {
        splice(start, lane.columns[0] + {{ loop.index0 * element.per_word }}u, {{ item_of(element, word) }});
    }
{% endfor %}
{% else %}
{% for c in range(columns) %}
    if wanted & lane.writes_column[{{ c }}] {
        output[start + lane.columns[0] + {{ c }}u] = c{{ c }};
    }
{% endfor %}
{% endif %}
}

