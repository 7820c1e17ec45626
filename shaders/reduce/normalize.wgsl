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
fn live_from(start: u32, count: u32) -> u32 {
    return min(count - min(start, count), {{ width }}u);
}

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
    let count = select(0u, params.count, row == wanted);
    let last = (params.count - 1u) / {{ width }}u * {{ width }}u;

    // A run past the end loads the last one again and ignores it, so that no branch keeps the loads apart.
{% for u in range(held) %}
    let start{{ u }} = (member + {{ u }}u * params.team) * {{ width }}u;
    let live{{ u }} = live_from(start{{ u }}, count);
    let run{{ u }} = compute(locate(row, min(start{{ u }}, last)), live{{ u }});
{% endfor %}
{% for u in range(held) %}
    let own{{ u }} = States({{ team.of_run("run" ~ u, "live" ~ u, 0, width) }});
{% endfor %}
    let total = team_total({{ team.pairwise("own", 0, held) }}, lane, member);
    if member == 0u {
        shelf[lane] = total;
    }
    workgroupBarrier();
    let whole = shelf[lane - member][0];

{% if reduction == "Exponentials" %}
    let factor = select(1.0 / whole.sum, nan_{{ value.name }}(), !less_{{ value.name }}(0.0, whole.sum));
{% else %}
    let factor = 1.0 / sqrt(whole.squares / whole.count + {{ value.register }}(params.epsilon));
{% endif %}
    // The positions are worked out again, as keeping them would take more registers than the row does.
    let again = member + params.span.zero;
{% for u in range(held) %}
    let restart{{ u }} = (again + {{ u }}u * params.team) * {{ width }}u;
    if restart{{ u }} < count {
        store0(locate(row, restart{{ u }}), live_from(restart{{ u }}, count), array({% for j in range(width) %}normalized(run{{ u }}[{{ j }}].out0, whole, factor), {% endfor %}));
    }
{% endfor %}
}
