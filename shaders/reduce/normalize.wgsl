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
fn live_from(start: u32) -> u32 {
    return min(params.count - min(start, params.count), {{ width }}u);
}

{% macro live(u, start) %}{{ width ~ "u" if u < whole else "live_from(" ~ start ~ u ~ ")" }}{% endmacro %}
fn normalized(x: {{ value.register }}, row: State, factor: {{ value.register }}) -> {{ output.register }} {
{% if reduction == "Exponentials" %}
    let scaled = decay(x - row.top) * factor;
{% else %}
    let scaled = (x - row.mean) * factor;
{% endif %}
    return {{ "narrow_f32(scaled)" if output.name == "f16" else "scaled" }};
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
    let last = (params.count - 1u) / {{ width }}u * {{ width }}u;

    // Every lane's first {{ whole }} runs are whole. One past the end loads the last again and ignores it, so that no
    // branch keeps the loads apart.
{% for u in range(held) %}
    let start{{ u }} = (member + {{ u }}u * params.team) * {{ width }}u;
    let live{{ u }} = {{ live(u, "start") }};
    let run{{ u }} = compute(locate(row, {{ "start" ~ u if u < whole else "min(start" ~ u ~ ", last)" }}), live{{ u }});
{% endfor %}
{% for u in range(held) %}
    let own{{ u }} = States({{ team.of_run("run" ~ u, "live" ~ u, 0, width) }});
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
    let restart{{ u }} = (again + {{ u }}u * params.team) * {{ width }}u;
    {{ "if restart" ~ u ~ " < params.count " if u >= whole }}{
        store0(locate(row, restart{{ u }}), {{ live(u, "restart") }}, array({% for j in range(width) %}normalized(run{{ u }}[{{ j }}].out0, state, factor), {% endfor %}));
    }
{% endfor %}
}
