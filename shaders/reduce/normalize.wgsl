{% import "access.wgsl" as access %}
{% import "reduce/team.wgsl" as team %}
// Scales each row by a reduction of itself. A team of lanes keeps the row in registers meanwhile, {{ held }} runs to a
// lane, so memory is read once and written once.

{% include "span.wgsl" %}
struct Params {
    span: Span,
    team: u32,
    pitch: u32,
    rows: u32,
    count: u32,
    @size(16) epsilon: f32,
{{ access.params() -}}
}

{{ access.declare() -}}
{% include "reduce/state.wgsl" %}
{{ team.declare(1) }}
// Where run `number` of a row starts, and its positions that exist. The first lacks the `lead`.
fn bounds(number: u32, lead: u32) -> vec2u {
    let start = max(number * {{ width }}u, lead) - lead;
    return vec2(start, max(min((number + 1u) * {{ width }}u - lead, params.count), start) - start);
}

{% macro run(member, u) -%}
{% set number = "(" ~ member ~ " + " ~ u ~ "u * params.team)" %}
{{ "vec2(" ~ number ~ " * " ~ width ~ "u - lead, " ~ width ~ "u)" if u < whole and (u or not is_staggered) else "bounds(" ~ number ~ ", lead)" }}
{%- endmacro %}
fn normalized(x: {{ value.register }}, row: State, factor: {{ value.register }}) -> {{ output.register }} {
{% if reduction == "Exponentials" %}
    let scaled = decay(x - row.top) * factor;
{% else %}
    let scaled = (x - row.mean) * factor;
{% endif %}
    return {{ expression.narrow ~ "(scaled)" if output.name == "f16" else "scaled" }};
}

@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    if group >= params.span.end {
        return;
    }
    let member = lane % params.team;
    let wanted = group * ({{ workgroup_size }}u / params.team) + lane / params.team;
    let row = min(wanted, params.rows - 1u);
{% if is_staggered %}
    // Every other row starts inside a word of the output, and its runs are cut where the words are.
    let lead = row % 2u;
{% else %}
    let lead = 0u;
{% endif %}
    let last = (params.count - 1u) / {{ width }}u * {{ width }}u;

    // Every lane's first {{ whole }} runs are whole. One past the end loads the last again and ignores it, so that no
    // branch keeps the loads apart.
{% for u in range(held) %}
    let span{{ u }} = {{ run("member", u) }};
    let run{{ u }} = compute(locate(row, {{ "span" ~ u ~ ".x" if u < whole else "min(span" ~ u ~ ".x, last)" }}), span{{ u }}.y);
{% endfor %}
{% for u in range(held) %}
    let own{{ u }} = States({{ team.of_run("run" ~ u, "span" ~ u ~ ".y", 0, width) }});
{% endfor %}
    let total = team_total({{ team.pairwise("own", 0, held) }}, lane, member);
    if member == 0u {
        shelf[lane] = total;
    }
    workgroupBarrier();
    let state = shelf[lane - member][0];
    if row != wanted {
        return;
    }

{% if reduction == "Exponentials" %}
    let factor = select(1.0 / state.sum, nan_{{ value.name }}(), !less_{{ value.name }}(0.0, state.sum));
{% else %}
    let factor = 1.0 / sqrt(state.squares / state.count + {{ value.register }}(params.epsilon));
{% endif %}
    // The positions are worked out again, as keeping them would take more registers than the row does.
    let again = member + params.span.zero;
{% for u in range(held) %}
    let again{{ u }} = {{ run("again", u) }};
    {{ "if again" ~ u ~ ".y > 0u " if u >= whole }}{
        store0(locate(row, again{{ u }}.x), again{{ u }}.y, array({% for j in range(width) %}normalized(run{{ u }}[{{ j }}].out0, state, factor), {% endfor %}));
    }
{% endfor %}
}
