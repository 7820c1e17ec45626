{% from "expression.wgsl" import evaluate %}
// {{ steps }} steps of a stencil in one pass over memory.
//
// A team of lanes walks down a strip of the grid, four columns to a lane. The steps form a chain of levels: each keeps
// its last rows in registers, takes a fresh row from the level before, and hands a stepped row to the next.
{% if subgroups %}
// The team is a subgroup, and a lane borrows cells to its sides by shuffles.
{% else %}
// The team is the workgroup, and a lane borrows cells to its sides through workgroup memory.
{% endif %}
// The outer lanes have nobody to borrow from and go stale, so strips overlap by that halo.
{% set delay = kept - reach.up %}
{% set warm_up = steps * kept %}

{% include "stencil/grid.wgsl" %}
{% if borrowed and not subgroups %}
// Two halves, used in turn, so that one barrier a row is enough.
var<workgroup> lent: array<f32, {{ 2 * steps * (borrowed | length) * workgroup_size }}>;

{% endif %}
{# Row `r` of level `t`'s window. #}
{% macro row(t, r) %}{{ "fresh" if r == kept else "row" ~ t ~ "_" ~ r }}{% endmacro %}
{# Where in `lent` the cells of kind `j` start, for level `t` in turn `u`. #}
{% macro shelf(u, t, j) %}{{ ((u % 2 * steps + t) * (borrowed | length) + j) * workgroup_size }}u{% endmacro %}
{% macro advance() %}source = select(source + pitch, 0u, source + pitch == end);{% endmacro %}
{# The body of the walk: in each turn one row enters the first level, and one leaves the last. #}
{% macro turns(at_edge) %}
{% for u in range(in_flight) %}
        {
            var fresh = next{{ u }};
            next{{ u }} = load(source, columns);
            {{ advance() }}
            // The row of the strip that leaves the last level in this turn. It is huge until the levels have filled.
            let done = first + {{ u }}u - {{ warm_up }}u;
{% if borrowed and not subgroups %}
{% for t in range(steps) %}
{% for cell in borrowed %}
            lent[{{ shelf(u, t, loop.index0) }} + lane] = {{ row(t, cell.row) }}[{{ cell.part }}];
{% endfor %}
{% endfor %}
            workgroupBarrier();
{% endif %}
{% for t in range(steps) %}
            {
{% for cell in borrowed %}
{% if subgroups %}
                let side{{ loop.index0 }} = subgroupShuffle{{ "Up" if cell.lanes < 0 else "Down" }}({{ row(t, cell.row) }}[{{ cell.part }}], {{ cell.lanes | abs }}u);
{% else %}
                let side{{ loop.index0 }} = lent[{{ shelf(u, t, loop.index0) }} + (lane + {{ workgroup_size + cell.lanes }}u) % {{ workgroup_size }}u];
{% endif %}
{% endfor %}
                var stepped = rule(
{% for tap in taps %}
                    vec4f({% for cell in tap %}{{ "side" ~ cell.side if cell.lanes else row(t, cell.row) ~ "[" ~ cell.part ~ "]" }}, {% endfor %}),
{% endfor %}
                );
{% if at_edge %}
                let changes = inner & vec4(is_inner_row(top + done + {{ (steps - 1 - t) * delay }}u));
                stepped = select({{ row(t, reach.up) }}, stepped, changes);
{% endif %}
{% for r in range(kept) %}
                {{ row(t, r) }} = {{ row(t, r + 1) }};
{% endfor %}
                fresh = stepped;
            }
{% endfor %}
            if writes && done < rows {
                store((top + done) * pitch, column, fresh);
            }
        }
{% endfor %}
{% endmacro %}
fn cell({% for _ in taps %}x{{ loop.index0 }}: f32, {% endfor %}) -> f32 {
{{ evaluate(expression) }}
    return {{ expression.outputs[0].name }};
}

fn rule({% for _ in taps %}x{{ loop.index0 }}: vec4f, {% endfor %}) -> vec4f {
    return vec4f({% for j in range(4) %}cell({% for _ in taps %}x{{ loop.index0 }}[{{ j }}], {% endfor %}), {% endfor %});
}

fn load(row_start: u32, columns: vec4u) -> vec4f {
{% if quads %}
    return before[row_start + columns.x / 4u];
{% else %}
    let at = row_start + columns;
    return vec4f(before[at.x], before[at.y], before[at.z], before[at.w]);
{% endif %}
}

fn store(row_start: u32, column: u32, cells: vec4f) {
{% if quads %}
    after[row_start + column / 4u] = cells;
{% else %}
{% for j in range(4) %}
    if column + {{ j }}u < params.width {
        after[row_start + column + {{ j }}u] = cells[{{ j }}];
    }
{% endfor %}
{% endif %}
}

@compute @workgroup_size({{ workgroup_size }})
fn main(
    @builtin(workgroup_id) id: vec3u,
{% if subgroups %}
    @builtin(num_subgroups) teams: u32,
    @builtin(subgroup_id) team: u32,
    @builtin(subgroup_size) lanes: u32,
    @builtin(subgroup_invocation_id) lane: u32,
) {
{% else %}
    @builtin(local_invocation_index) lane: u32,
) {
    let teams = 1u;
    let team = 0u;
    let lanes = {{ workgroup_size }}u;
{% endif %}
    let group = group_number(params.span, id);
    let strip_width = (lanes - {{ halo.left + halo.right }}u) * 4u;
    let first_strip = group % params.across * teams;
    // There are workgroups enough for the narrowest team that the device may form, so wider teams leave some idle.
    if group >= params.span.end || first_strip * strip_width >= params.width {
        return;
    }
    let top = group / params.across * params.rows;
    let rows = min(params.rows, params.height - top);

    let shifted = (first_strip + team) * strip_width + lane * 4u;
    let column = shifted - {{ halo.left * 4 }}u;
    let columns = vec4u({% for j in range(4) %}wrap(shifted + {{ j }}u, {{ halo.left * 4 }}u, params.width), {% endfor %});
    let writes = lane >= {{ halo.left }}u && lane < lanes - {{ halo.right }}u && column < params.width;
{% if fixed %}
    let inner = vec4<bool>({% for j in range(4) %}is_inner_column(column + {{ j }}u), {% endfor %});
    let leftmost = first_strip * strip_width - {{ halo.left * 4 }}u;
    let inner_strips = is_inner_column(leftmost) && is_inner_column(leftmost + (teams - 1u) * strip_width + lanes * 4u - 1u);
{% endif %}

{% for t in range(steps) %}
   {% for r in range(kept) %} var {{ row(t, r) }} = vec4f();{% endfor +%}
{% endfor %}

    // Waiting for memory bounds this kernel before arithmetic does, so {{ in_flight }} rows are always on their way.
    let pitch = params.width / {{ 4 if quads else 1 }}u;
    let end = params.height * pitch;
    var source = wrap(top, {{ steps * reach.up }}u, params.height) * pitch;
{% for u in range(in_flight) %}
    var next{{ u }} = load(source, columns);
    {{ advance() }}
{% endfor %}

    for (var first = 0u; first < rows + {{ warm_up }}u; first += {{ in_flight }}u) {
{% if fixed %}
        // Most of a grid is far from its edges, and is spared their checks.
        let highest = top + first - {{ warm_up }}u;
        if inner_strips && is_inner_row(highest) && is_inner_row(highest + {{ in_flight - 1 + (steps - 1) * delay }}u) {
{{ turns(false) }}
        } else {
{{ turns(true) }}
        }
{% else %}
{{ turns(false) }}
{% endif %}
    }
}
