{% from "expression.wgsl" import evaluate, scalar, word %}

{# The functions by which a stage reads its tables. #}
{% macro tables(stage, views) %}
{% for operand in stage.operands %}
{% if operand.kind == "table" %}
fn {{ stage.look_up }}_x{{ loop.index0 }}(i: u32) -> {{ stage.expression.inputs[loop.index0].register }} {
    return read{{ views[operand.view] }}(params.sources[{{ operand.view }}].offset + i);
}

{% endif %}
{% endfor %}
{% endmacro %}

{# Computes a stage for the cell `at` in step `step`, from its taps t0, t1, ... It may be only the instructions that are
   the same in every cell, or only the others. #}
{% macro compute(stage, steady=true, others=true) %}
{% for operand in stage.operands %}
{% if operand.kind == "step" %}
    let x{{ loop.index0 }} = step;
{% elif operand.kind == "number" %}
    let x{{ loop.index0 }} = {{ word(operand.word) }};
{% elif others and operand.kind == "tap" %}
    let x{{ loop.index0 }} = t{{ operand.tap }};
{% elif others and operand.kind == "coordinate" %}
    let x{{ loop.index0 }} = i32(at[{{ operand.axis }}]);
{% elif others and operand.kind == "index" %}
    let x{{ loop.index0 }} = {{ word(operand.word) }}{% for axis in range(3) %} + at[{{ axis }}] * {{ word(operand.word + 1 + axis) }}{% endfor %};
{% endif %}
{% endfor %}
{{ evaluate({"scalars": stage.expression.scalars, "lines": []}) -}}
{% if stage.expression.reports %}
    var is_live: bool;
{% endif %}
{% for line in stage.expression.lines %}
{% if (steady if stage.steady[loop.index0] else others) %}
{% if stage.served[loop.index0] is not none %}
    is_live = {{ "true" if stage.steady[loop.index0] else is_wanted(stage, stage.served[loop.index0]) }};
{% endif %}
    {{ line }}
{% endif %}
{% endfor %}
{% endmacro %}

{# Whether the cell with `gaps` is one of those that keep their value of `output`. #}
{% macro is_held(output) %}
{% for edge in output.held %}{{ " | " if not loop.first }}(gaps[{{ edge.side }}][{{ edge.axis }}] < {{ edge.cells }}u){% endfor %}
{% endmacro %}

{# Whether one of `outputs` keeps what is computed for the cell. Stale and held cells may have any index. #}
{% macro is_wanted(stage, outputs) %}
is_own & !(true{% for o in outputs %} & ({{ is_held(stage.outputs[o]) or "false" }}){% endfor %})
{%- endmacro %}

{# One of the cells that a stage at the border chooses among. #}
{% macro choice(cell, type) %}
{% if cell.kind == "constant" %}{{ scalar(type, cell.number) }}{% else %}{{ cell.kind }}{{ cell.number }}{% endif %}
{% endmacro %}

{# Stage `s` as a function of its taps, for a cell whose window is on the ring. #}
{% macro inner_stage(s, stage, fields) %}
// What is the same in every cell of a step.
struct Steady{{ s }} {
    step: u32,
{% for value in stage.handed_on %}
    v{{ value.number }}: {{ value.type }},
{% endfor %}
}

fn steady{{ s }}(step: u32) -> Steady{{ s }} {
{{ compute(stage, others=false) }}
    return Steady{{ s }}(step{% for value in stage.handed_on %}, v{{ value.number }}{% endfor %});
}

struct Stage{{ s }} {
{% for output in stage.outputs %}
    new{{ loop.index0 }}: {{ fields[output.field].type.register }},
{% endfor %}
}

fn inner{{ s }}({% for field in stage.taps %}t{{ loop.index0 }}: {{ fields[field].type.register }}, {% endfor %}at: vec3u, steady: Steady{{ s }}{{ ", is_own: bool" if stage.expression.reports }}) -> Stage{{ s }} {
    let step = steady.step;
{% if stage.expression.reports %}
    let gaps = gaps_of(at);
{% endif %}
{% for value in stage.handed_on %}
    let v{{ value.number }} = steady.v{{ value.number }};
{% endfor %}
{{ compute(stage, steady=false) }}
    return Stage{{ s }}({{ stage.expression.results }});
}
{% endmacro %}

{# The same for any cell: taps that leave the grid are replaced, and fixed cells keep their values. #}
{% macro border_stage(s, stage, border, fields) %}
fn border{{ s }}({% for field in border.taps %}tap{{ loop.index0 }}: {{ fields[field].type.register }}, {% endfor %}at: vec3u, steady: Steady{{ s }}{{ ", is_own: bool" if stage.expression.reports }}) -> Stage{{ s }} {
    let gaps = gaps_of(at);
{% for pick in border.picks %}
{% set type = fields[pick.field].type %}
    let pick{{ loop.index0 }} = select({{ choice(pick.usual, type) }}, {{ choice(pick.instead, type) }}, gaps[{{ pick.side }}][{{ pick.axis }}] <= {{ pick.gap }}u);
{% endfor %}
    var cell = inner{{ s }}({% for operand in border.operands %}{{ choice(operand, fields[stage.taps[loop.index0]].type) }}, {% endfor %}at, steady{{ ", is_own" if stage.expression.reports }});
{% for output in stage.outputs %}
{% if output.held %}
    cell.new{{ loop.index0 }} = select(cell.new{{ loop.index0 }}, tap{{ border.old[loop.index0] }}, {{ is_held(output) }});
{% endif %}
{% endfor %}
    return cell;
}
{% endmacro %}
