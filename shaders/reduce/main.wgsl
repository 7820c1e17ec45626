{% import "access.wgsl" as access %}
{% import "reduce/team.wgsl" as team %}
{% set states = 1 if along_rows else width %}
// One pass of a reduction.
//
{% if along_rows %}
// Memory runs along the reduced axes. A slot is one result, and a step is a run of {{ width }} of its elements.
{% else %}
// Memory runs across the results. A slot is a run of {{ width }} of them, and a step is one element of each.
{% endif %}
// A team of lanes shares out a part of a slot's steps, and then combines what each has. The order is fixed, so the bits
// are the same in every run.

{% include "span.wgsl" %}
struct Params {
    span: Span,
    team: u32,
    pitch: u32,
    // The results, and the elements that go into each.
    kept: u32,
    count: u32,
    turns: u32,
    // The workgroups along a slot, and across the slots.
    parts: u32,
    blocks: u32,
    divisor: u32,
{{ access.params() -}}
}

{% if from_partials %}
@group(0) @binding(1) var<storage, read> earlier: array<State>;
{% endif %}
{% if to_partials %}
@group(0) @binding({{ next_binding }}) var<storage, read_write> partials: array<State>;
{% endif %}
{{ access.declare() -}}
{% include "reduce/state.wgsl" %}
{{ team.declare(states) }}
fn position(slot: u32, step: u32) -> Position {
    return locate({{ "slot, step" if along_rows else "step, slot" }} * {{ width }}u);
}

// A step past the end loads the last one again and ignores it, so that no branch keeps the loads apart.
fn gather(slot: u32, wanted: u32, results: u32) -> States {
    let steps = (params.count + {{ width // states - 1 }}u) / {{ width // states }}u;
    let step = min(wanted, steps - 1u);
    let live = select(0u, {{ "min(params.count - step * " ~ width ~ "u, " ~ width ~ "u)" if along_rows else "results" }}, wanted < steps);
{% if from_partials %}
    var state = earlier[{{ "slot * params.count + step" if along_rows else "step * params.kept + slot" }}];
    if live == 0u {
        state = nothing();
    }
    return States(state);
{% else %}
    let run = compute(position(slot, step), live);
{% if along_rows %}
    return States({{ team.of_run("run", "live", 0, width) }});
{% else %}
    return States({% for j in range(width) %}lift(run[{{ j }}], live > {{ j }}u), {% endfor %});
{% endif %}
{% endif %}
}

{% if not to_partials %}
{% set real = value.word %}
fn finish(state: State) -> {{ output.register }} {
{% if reduction in ["Mean", "Variance", "Deviation", "Moments"] %}
    let divisor = select({{ real }}(params.divisor), nan_{{ real }}(), params.divisor == 0u);
{% endif %}
{% if reduction == "Mean" %}
    return state / divisor;
{% elif reduction == "Root" %}
    return sqrt_{{ real }}(state);
{% elif reduction == "Variance" %}
    return state.squares / divisor;
{% elif reduction == "Deviation" %}
    return sqrt_{{ real }}(state.squares / divisor);
{% elif reduction == "Moments" %}
    return vec2(state.mean, state.squares / divisor);
{% elif reduction == "Exponentials" %}
    return vec2(state.top, state.sum);
{% elif reduction[:3] == "Arg" or reduction == "Centre" %}
    return state.{{ "mean" if reduction == "Centre" else "position" }};
{% else %}
{% set is_keyed = value.name[0] == "i" and output.name[0] == "f" %}
    let total = {{ "of_" ~ ("least" if reduction == "Minimum" else "most") ~ "_key_" ~ value.name if is_keyed }}(state);
    return {{ expression.narrow if output.name == "f16" else output.register }}(total);
{% endif %}
}

{% endif %}
@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    if group >= params.span.end {
        return;
    }
    // Neighbouring lanes, and neighbouring workgroups, read neighbouring memory.
{% if along_rows %}
    let member = lane % params.team;
    let part = group % params.parts;
    let wanted = group / params.parts * ({{ workgroup_size }}u / params.team) + lane / params.team;
{% else %}
    let member = lane / params.pitch;
    let part = group / params.blocks;
    let wanted = group % params.blocks * params.pitch + lane % params.pitch;
{% endif %}
    let slot = min(wanted, (params.kept - 1u) / {{ states }}u);
    let results = min(params.kept - slot * {{ states }}u, {{ states }}u);

    // A running total gathers rounding errors, so turns are totalled 32 at a time first.
    let none = States({% for j in range(states) %}nothing(), {% endfor %});
    var total = none;
    for (var first = 0u; first < params.turns; first += 32u) {
        var lately = none;
        for (var turn = first; turn < min(first + 32u, params.turns); turn++) {
            let step = (part * params.turns + turn) * {{ in_flight }}u * params.team + member;
{% for u in range(in_flight) %}
            let next{{ u }} = gather(slot, step + {{ u }}u * params.team, results);
{% endfor %}
            lately = merge(lately, {{ team.pairwise("next", 0, in_flight) }});
        }
        total = merge(total, lately);
    }
    total = team_total(total, lane, member);

    if member == 0u && slot == wanted {
{% if not to_partials %}
        store0(position(slot, 0u), results, array({% for j in range(width) %}finish(total[{{ j % states }}]), {% endfor %}));
{% elif along_rows %}
        partials[slot * params.parts + part] = total[0];
{% else %}
{% for j in range(width) %}
        if results > {{ j }}u {
            partials[part * params.kept + slot * {{ width }}u + {{ j }}u] = total[{{ j }}];
        }
{% endfor %}
{% endif %}
    }
}
