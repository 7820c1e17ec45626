{% from "expression.wgsl" import scalar %}
{% from "stencil/cell.wgsl" import item_of %}
{% from "stencil/stage.wgsl" import compute, is_held, tables %}
// One stage of one step of a stencil, for rules that are too large for registers. An invocation takes a word of each
// field, and the cache shares the loads. Fields that the stage leaves alone are copied.
{% set regions = 0 %}

{% include "stencil/grid.wgsl" %}
{% macro read(f, at) %}
read{{ views[fields[f].view] }}(position(params.sources[{{ fields[f].view }}], {{ fields[f].index }}u, {{ at }}))
{%- endmacro %}
{% if stage %}
{{ tables(stage, views) -}}
{% endif %}
alias Cell = array<{{ element.register }}, {{ stored | length }}>;

fn next_cell(at: vec3u) -> Cell {
    var cell: Cell;
{% for f in copied %}
    cell[{{ fields[f].target }}] = {{ read(f, "at") }};
{% endfor %}
{% if stage %}
    let step = params.first_step + steps_taken();
    let gaps = gaps_of(at);
{% if reports %}
    let is_own = true;
{% endif %}
{% for shift in shifts %}
    let shift{{ loop.index0 }} = {{ shift.fold }}(i32(at[{{ shift.axis }}]) + {{ shift.cells }}, params.size[{{ shift.axis }}]);
{% endfor %}
{% for tap in taps %}
    let t{{ loop.index0 }} = {{ "select(" * tap.constants | length }}{{ read(tap.field, "vec3u(shift" ~ tap.shifts | join(", shift") ~ ")") }}
{%- for edge in tap.constants %}, {{ scalar(fields[tap.field].type, edge.word) }}, gaps[{{ edge.side }}][{{ edge.axis }}] < {{ edge.cells }}u){% endfor %};
{% endfor %}
{{ compute(stage) }}
{% for output in stage.outputs %}
    cell[{{ fields[output.field].target }}] = {{ stage.expression.outputs[loop.index0].name }};
{% if output.held %}
    if {{ is_held(output) }} {
        cell[{{ fields[output.field].target }}] = {{ read(output.field, "at") }};
    }
{% endif %}
{% endfor %}
{% endif %}
    return cell;
}

@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    let row_words = (params.size.z + {{ element.per_word - 1 }}u) / {{ element.per_word }}u;
    let words = params.size.x * params.size.y * row_words;
    let word = group * {{ workgroup_size }}u + lane;
    // The invocations past the grid each compute a probe's cell again.
    if group >= params.span.end || word >= words + params.probe_count {
        return;
    }
    let row = word / row_words;
    var at = vec3u(row / params.size.y, row % params.size.y, word % row_words * {{ element.per_word }}u);
{% if probes %}
    if word >= words {
        at = probe_at(word - words).at;
    }
{% endif %}

{% for part in range(element.per_word) %}
    var cell{{ part }} = next_cell(vec3u(at.xy, min(at.z + {{ part }}u, params.size.z - 1u)));
{% endfor %}
{% if probes %}
    if word >= words {
        record[steps_taken() * params.probe_count + word - words] = {{ element.item }}(cell0[probe_at(word - words).field]);
        return;
    }
{% endif %}
{% for _ in stored %}
{% set at_field = "[" ~ loop.index0 ~ "]" %}
{% set item = item_of(element, ["cell0" ~ at_field, "cell1" ~ at_field, "cell2" ~ at_field, "cell3" ~ at_field][:element.per_word]) %}
{% if splices %}
    splice(position(params.destination, {{ loop.index0 }}u, vec3u(at.xy, 0u)), at.z, {{ item }});
{% else %}
    output[position(params.destination, {{ loop.index0 }}u, at) / {{ element.per_word }}u] = {{ item }};
{% endif %}
{% endfor %}
}
