{% from "expression.wgsl" import evaluate, scalar %}

{# Computes a stage for the cell `at` in step `step`, from its taps t0, t1, ... #}
{% macro compute(stage) %}
{% for operand in stage.operands %}
    let x{{ loop.index0 }} = {% if operand.kind == "tap" %}t{{ operand.tap }}{% elif operand.kind == "step" %}step{% else %}i32(at[{{ operand.axis }}]){% endif %};
{% endfor %}
{{ evaluate(stage.expression) }}
{%- endmacro %}

{# Whether the cell with `gaps` is one of those that keep their value of `output`. #}
{% macro is_held(output) %}
{% for edge in output.held %}{{ " | " if not loop.first }}(gaps[{{ edge.side }}][{{ edge.axis }}] < {{ edge.cells }}u){% endfor %}
{% endmacro %}

{# One of the cells that a stage at the border chooses among. #}
{% macro choice(cell, type) %}
{% if cell.kind == "constant" %}{{ scalar(type, cell.number) }}{% else %}{{ cell.kind }}{{ cell.number }}{% endif %}
{% endmacro %}

{# Stage `s` as a function of its taps, for a cell whose window is on the ring. #}
{% macro inner_stage(s, stage, fields) %}
struct Stage{{ s }} {
{% for output in stage.outputs %}
    new{{ loop.index0 }}: {{ fields[output.field].type.register }},
{% endfor %}
}

fn inner{{ s }}({% for field in stage.taps %}t{{ loop.index0 }}: {{ fields[field].type.register }}, {% endfor %}at: vec3u, step: u32) -> Stage{{ s }} {
{{ compute(stage) }}
    return Stage{{ s }}({{ stage.expression.outputs | map(attribute="name") | join(", ") }});
}
{% endmacro %}

{# The same for any cell: taps that leave the grid are replaced, and fixed cells keep their values. #}
{% macro border_stage(s, stage, border, fields) %}
fn border{{ s }}({% for field in border.taps %}tap{{ loop.index0 }}: {{ fields[field].type.register }}, {% endfor %}at: vec3u, step: u32) -> Stage{{ s }} {
    let gaps = gaps_of(at);
{% for pick in border.picks %}
{% set type = fields[pick.field].type %}
    let pick{{ loop.index0 }} = select({{ choice(pick.usual, type) }}, {{ choice(pick.instead, type) }}, gaps[{{ pick.side }}][{{ pick.axis }}] <= {{ pick.gap }}u);
{% endfor %}
    var cell = inner{{ s }}({% for operand in border.operands %}{{ choice(operand, fields[stage.taps[loop.index0]].type) }}, {% endfor %}at, step);
{% for output in stage.outputs %}
{% if output.held %}
    cell.new{{ loop.index0 }} = select(cell.new{{ loop.index0 }}, tap{{ border.old[loop.index0] }}, {{ is_held(output) }});
{% endif %}
{% endfor %}
    return cell;
}
{% endmacro %}
