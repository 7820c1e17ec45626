{% import "access.wgsl" as access %}
{% import "scan/workgroup.wgsl" as workgroup %}
{# The runs that a lane holds form chains of consecutive elements: along each run, or across the runs. #}
{% set chains = held if along_rows else width %}
{% set links = width if along_rows else held %}
{% set carries = 1 if along_rows else width %}
{% macro run_of(chain, link) %}{{ chain if along_rows else link }}{% endmacro %}
{% macro element_of(chain, link) %}{{ link if along_rows else chain }}{% endmacro %}
// {{ "The total of each part of a scan, for the pass that follows" if only_totals else "A scan" }}.
//
{% if along_rows %}
// Memory runs along the axis. A slot is one line, and a step is a run of {{ width }} of its elements.
{% else %}
// Memory runs across the lines. A slot is a run of {{ width }} of them, and a step is one element of each.
{% endif %}
// A team of lanes walks a part of a slot a tile at a time, and carries its total along.

{% include "span.wgsl" %}
struct Params {
    span: Span,
    team: u32,
    pitch: u32,
    // The lines, and the elements of each.
    lines: u32,
    count: u32,
    turns: u32,
    // The workgroups along a slot, and across the slots.
    parts: u32,
    @size(8) blocks: u32,
{{ access.params() -}}
}

{% if only_totals %}
@group(0) @binding({{ next_binding }}) var<storage, read_write> totals: array<Stretch>;
{% elif has_parts %}
@group(0) @binding(1) var<storage, read> totals: array<Stretch>;
{% endif %}
{{ access.declare() -}}
{% include "reduce/state.wgsl" %}
// Some consecutive elements.
struct Stretch {
    state: State,
{% if segmented %}
    // Whether a segment starts in it. The state is then that of the last segment alone.
    restarts: u32,
{% endif %}
}

fn empty() -> Stretch {
    return Stretch(nothing(){{ ", 0u" if segmented }});
}

fn stretch(results: Results, is_live: bool) -> Stretch {
    return Stretch(lift(results, is_live){{ ", u32(is_live & results.out1)" if segmented }});
}

fn join(a: Stretch, b: Stretch) -> Stretch {
{% if segmented %}
    if b.restarts != 0u {
        return b;
    }
{% endif %}
    return Stretch(combine(a.state, b.state){{ ", a.restarts" if segmented }});
}

alias Chains = array<Stretch, {{ chains }}>;

fn join_each(a: Chains, b: Chains) -> Chains {
    return Chains({% for c in range(chains) %}join(a[{{ c }}], b[{{ c }}]), {% endfor %});
}

fn all_empty() -> Chains {
    return Chains({% for c in range(chains) %}empty(), {% endfor %});
}

{{ workgroup.declare("Chains", "join_each", "all_empty()", "params.pitch") }}
{% if has_parts %}
fn total_number(slot: u32, part: u32) -> u32 {
    return {{ "slot * params.parts + part" if along_rows else "(part * params.blocks * params.pitch + slot) * " ~ width ~ "u" }};
}

{% endif %}
{% if not only_totals and not compacts %}
fn finish(so_far: Stretch) -> {{ output.register }} {
    return {{ "narrow_f32" if output.name == "f16" else output.register }}(so_far.state{{ ".term" if reduction == "Affine" }}{{ " & 255u" if output.name == "u8" }});
}

{% endif %}
@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    var group = group_number(params.span, id);
    if group >= params.span.end {
        return;
    }
{% if only_totals %}
    // From the end back, so that the cache still holds the start when the next pass reads it.
    group = params.parts * params.blocks - 1u - group;
{% endif %}
{% if along_rows %}
    let member = lane % params.team;
    let part = group % params.parts;
    let wanted = group / params.parts * ({{ workgroup_size }}u / params.team) + lane / params.team;
{% else %}
    let member = lane / params.pitch;
    let part = group / params.blocks;
    let wanted = group % params.blocks * params.pitch + lane % params.pitch;
{% endif %}
    let slot = min(wanted, (params.lines - 1u) / {{ carries }}u);
    let steps = (params.count - 1u) / {{ width // carries }}u + 1u;

    var carry = all_empty();
{% if has_parts and not only_totals %}
    // The members share out the parts before this one.
    let share = (params.parts + params.team - 1u) / params.team;
    for (var earlier = member * share; earlier < min((member + 1u) * share, part); earlier++) {
{% for c in range(carries) %}
        carry[{{ c }}] = join(carry[{{ c }}], totals[total_number(slot, earlier) + {{ c }}u]);
{% endfor %}
    }
    carry = team_scan(carry, lane, member).total;
{% endif %}

    for (var turn = 0u; turn < params.turns; turn++) {
        let tile = (part * params.turns + turn) * {{ held }}u * params.team;
        // A step past the end loads the last one again and ignores it, so that no branch keeps the loads apart.
{% for u in range(held) %}
        let next{{ u }} = tile + {{ "member + " ~ u ~ "u * params.team" if along_rows else "member * " ~ held ~ "u + " ~ u ~ "u" }};
        let step{{ u }} = min(next{{ u }}, steps - 1u);
        let left{{ u }} = {{ "params.count - step" ~ u if along_rows else "params.lines - slot" }} * {{ width }}u;
        let live{{ u }} = select(0u, min(left{{ u }}, {{ width }}u), next{{ u }} < steps && slot == wanted);
        let at{{ u }} = locate({{ "slot, step" ~ u if along_rows else "step" ~ u ~ ", slot" }} * {{ width }}u);
        let run{{ u }} = compute(at{{ u }}, live{{ u }});
{% endfor %}

        // Each chain up to each of its links, and then the chains of all members.
{% for c in range(chains) %}
{% for l in range(links) %}
{% set own = "stretch(run" ~ run_of(c, l) ~ "[" ~ element_of(c, l) ~ "], live" ~ run_of(c, l) ~ " > " ~ element_of(c, l) ~ "u)" %}
        let upto{{ c }}_{{ l }} = {{ "join(upto" ~ c ~ "_" ~ (l - 1) ~ ", " ~ own ~ ")" if l else own }};
{% endfor %}
{% endfor %}
        let scanned = team_scan(Chains({% for c in range(chains) %}upto{{ c }}_{{ links - 1 }}, {% endfor %}), lane, member);
{% for c in range(chains) %}
        let start{{ c }} = join(carry[{{ c % carries }}], scanned.before[{{ c }}]);
        carry[{{ c % carries }}] = join(carry[{{ c % carries }}], scanned.total[{{ c }}]);
{% endfor %}
{% macro so_far(c, l) %}{{ "join(start" ~ c ~ ", upto" ~ c ~ "_" ~ l ~ ")" if l >= 0 else "start" ~ c }}{% endmacro %}
{% if not only_totals %}

{% for u in range(held) %}
{% if compacts %}
{% for j in range(width) %}
        if live{{ u }} > {{ j }}u {
            place(step{{ u }} * {{ width }}u + {{ j }}u, {{ so_far(u, j - 1) }}.state, run{{ u }}[{{ j }}]);
        }
{% endfor %}
{% else %}
        if live{{ u }} > 0u {
            store0(at{{ u }}, live{{ u }}, array(
{% for j in range(width) %}
                finish({{ so_far(run_of(u, j), (element_of(u, j) | int) - (1 if exclusive else 0)) }}),
{% endfor %}
            ));
        }
{% endif %}
{% endfor %}
{% endif %}
    }
{% if only_totals %}
    if member == 0u && slot == wanted {
{% for c in range(carries) %}
        totals[total_number(slot, part) + {{ c }}u] = carry[{{ c }}];
{% endfor %}
    }
{% endif %}
}
{% if compacts and not only_totals %}

// An element that is kept goes after those `kept` before it. Each of the others leaves a zero, from the end back.
fn place(number: u32, kept: u32, results: Results) {
    let is_kept = results.out0 == 1u;
    let goes = select(params.count - 1u - (number - kept), kept, is_kept);
    put0(min(goes, params.count - 1u), select({{ output.register }}(), results.out1, is_kept));
}
{% endif %}
