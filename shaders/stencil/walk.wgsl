{# The loop of a workgroup, as the function `name`. It computes stages with the functions `rule`0, `rule`1, ...
   Its `unroll` turns name the rows of plane p in order: p{p}_0 is the oldest that earlier turns left. #}
{% from "stencil/cell.wgsl" import cell_of %}
{% set rows, columns = cells %}
{% set parts = range(rows * columns) %}
{% set depth = walk.depth + unroll %}
{% macro type(p) %}{{ fields[walk.planes[p].field].type.register }}{% endmacro %}
{# What a lane holds of a plane in turn `u`. #}
{% macro held(u, plane, age, part) %}p{{ plane }}_{{ u + walk.planes[plane].kept - age }}_{{ part }}{% endmacro %}
{# A cell as it travels between lanes. Shuffles take no `bool`, and not every driver keeps one in workgroup memory. #}
{% macro lent(u, cell) %}{{ fields[walk.planes[cell.plane].field].type.item }}({{ held(u, cell.plane, cell.age, cell.part) }}){% endmacro %}
{% macro shelf(u, level, cell) %}shelf{{ (u * walk.rounds + level.round) % 2 }}_{{ fields[walk.planes[cell.plane].field].type.name }}_{{ cell.shelf }}{% endmacro %}
{# Starts the load of the row that plane `p` needs in turn `u`, which may be one of the next time round. #}
{% macro fetch(p, u, r) %}
{% set field = fields[walk.planes[p].field] %}
{{ "load" if reads[views[field.view]].whole and not gathers else "gather" }}{{ field.view }}(lane, {{ field.index }}u, walked{{ u + walk.depth - walk.planes[p].delay }}, lane.rows[{{ r }}])
{%- endmacro %}
{% macro arrive(p, u) %}
{% set binding = reads[views[fields[walk.planes[p].field].view]] %}
{% set per_word = binding.type.per_word %}
{% for r in range(rows) %}
{% set row = "next" ~ p ~ "_" ~ u ~ "_" ~ r %}
{% for c in range(columns) %}
{% if binding.whole and not gathers %}
        let {{ held(u, p, 0, r * columns + c) }} = {{ cell_of(binding.type, row ~ ("[" ~ c // per_word ~ "]" if binding.words > 1 else ""), c % per_word ~ "u") }};
{% else %}
        let {{ held(u, p, 0, r * columns + c) }} = {{ row }}[{{ c }}];
{% endif %}
{% endfor %}
        {{ row }} = {{ fetch(p, u + unroll, r) }};
{% endfor %}
{% endmacro %}
{% macro borrow(u, level, cell) %}
{% if cell.shelf is not none %}
{{ shelf(u, level, cell) }}[lane.number + {{ padding + cell.distance }}u]
{%- else %}
subgroupShuffle{{ "Up" if cell.distance < 0 else "Down" }}({{ lent(u, cell) }}, {{ cell.distance | abs }}u)
{%- endif %}
{% endmacro %}
{% macro compute(u, level, tag) %}
{% if level.lends %}
{% for cell in level.lends %}
        {{ shelf(u, level, cell) }}[lane.number + {{ padding }}u] = {{ lent(u, cell) }};
{% endfor %}
        workgroupBarrier();
{% endif %}
{% for cell in level.borrows %}
        let side{{ tag }}_{{ loop.index0 }} = {{ type(cell.plane) }}({{ borrow(u, level, cell) }});
{% endfor %}
{% for window in level.windows %}
{% set part = loop.index0 %}
        let cell{{ tag }}_{{ part }} = {{ rule }}{{ level.stage }}({% for cell in window %}{{ held(u, cell.plane, cell.age, cell.part) if cell.borrowed is none else "side" ~ tag ~ "_" ~ cell.borrowed }}, {% endfor -%}
            coordinates(walked{{ u + walk.depth - level.delay }}, lane.rows[{{ part // columns }}], lane.columns[{{ part % columns }}]), steady_{{ level.step }}_{{ level.stage }}
{%- if stages[level.stage].expression.reports %}, {{ "false" if records else is_own(u, level.writes[0], part) }}{% endif %});
{% for p in level.writes %}
        let {{ held(u, p, 0, part) }} = cell{{ tag }}_{{ part }}.new{{ loop.index0 }};
{% endfor %}
{% endfor %}
{% endmacro %}
{# The row of the band that plane `p` gets in turn `u`. It is huge until the levels have filled. #}
{% macro band_row(u, p) %}(turn + {{ u }}u - {{ walk.lead + walk.planes[p].delay }}u){% endmacro %}
{# Whether the cell that plane `p` gets in turn `u` is one that this lane writes in the end. #}
{% macro is_own(u, p, part) %}lane.writes_row[{{ part // columns }}] & lane.writes_column[{{ part % columns }}] & ({{ band_row(u, p) }} < band){% endmacro %}
fn {{ name }}(lane: Lane, top: u32, band: u32{{ ", number: u32, probe: Probe" if records }}) {
    let step = params.first_step + steps_taken();
{% for level in walk.levels %}
    let steady_{{ level.step }}_{{ level.stage }} = steady{{ level.stage }}(step + {{ level.step }}u);
{% endfor %}
    let turns = band + {{ walk.lead + walk.lag }}u;
    let first = i32(top) - {{ walk.lead + walk.depth }};
{% for i in range(depth) %}
    var walked{{ i }} = {{ outside }}(first + {{ i }}, params.size[{{ walk_axis }}]);
{% endfor %}
{% for plane in walk.planes %}
{% set p = loop.index0 %}
{% for i in range(plane.kept) %}
   {% for part in parts %} var p{{ p }}_{{ i }}_{{ part }} = {{ type(p) }}();{% endfor +%}
{% endfor %}
{% if plane.loaded %}
{% for u in range(unroll) %}
{% for r in range(rows) %}
    var next{{ p }}_{{ u }}_{{ r }} = {{ fetch(p, u, r) }};
{% endfor %}
{% endfor %}
{% endif %}
{% endfor %}

    for (var turn = 0u; turn < turns; turn += {{ unroll }}u) {
{% for u in range(unroll) %}
{% set last = "walked" ~ (depth + u - 1) %}
{% if is_ring %}
        let ahead{{ u }} = select({{ last }} + 1u, 0u, {{ last }} + 1u == params.size[{{ walk_axis }}]);
{% else %}
        let ahead{{ u }} = {{ outside }}(first + i32(turn) + {{ depth + u }}, params.size[{{ walk_axis }}]);
{% endif %}
        // Past the band's end the same row is loaded again, from the cache.
        let walked{{ depth + u }} = select({{ last }}, ahead{{ u }}, turn + {{ u + unroll }}u < turns);
{% for plane in walk.planes %}
{% if plane.loaded %}
{{ arrive(loop.index0, u) -}}
{% endif %}
{% endfor %}
{% for level in walk.levels %}
{{ compute(u, level, u ~ "_" ~ loop.index0) -}}
{% endfor %}
{% if records %}
{% for state in walk.states %}
{% set t = loop.index0 %}
{% for p in state %}
        if lane.writes_row[0] & (probe.field == {{ loop.index0 }}u) & ({{ band_row(u, p) }} == 0u) {
            var row = array({% for c in range(columns) %}{{ held(u, p, 0, halo[across_axis][0] % rows * columns + c) }}, {% endfor %});
            record[(steps_taken() + {{ t }}u) * params.probe_count + number] = {{ element.item }}(row[probe.at.z % {{ columns }}u]);
        }
{% endfor %}
{% endfor %}
{% else %}
{% for p in walk.states | last %}
{% set target = loop.index0 %}
{% for r in range(rows) %}
        store(lane, {{ target }}u, top + {{ band_row(u, p) }}, lane.rows[{{ r }}], lane.writes_row[{{ r }}] & ({{ band_row(u, p) }} < band){% for c in range(columns) %}, {{ held(u, p, 0, r * columns + c) }}{% endfor %});
{% endfor %}
{% endfor %}
{% endif %}

{% endfor %}
{% for i in range(depth) %}
        walked{{ i }} = walked{{ i + unroll }};
{% endfor %}
{% for plane in walk.planes %}
{% set p = loop.index0 %}
{% for i in range(plane.kept) %}
       {% for part in parts %} p{{ p }}_{{ i }}_{{ part }} = p{{ p }}_{{ i + unroll }}_{{ part }};{% endfor +%}
{% endfor %}
{% endfor %}
{% if unroll * walk.rounds % 2 %}
        // The next time round starts with the half of the shelves that was just read.
        workgroupBarrier();
{% endif %}
    }
}

