{# What a team of lanes does with one tile of a scan.

   Where memory runs along the axis, a slot is one line, and a step is a run of `width` of its elements. Where it runs
   across the lines, a slot is a run of `width` of them, and a step is one element of each. A lane holds `held` steps.
   They form chains of consecutive elements: along each run, or across the runs. #}
{% import "access.wgsl" as access %}
{% import "scan/workgroup.wgsl" as workgroup %}
{% set chains = held if along_rows else width %}
{% set links = width if along_rows else held %}
{% set carries = 1 if along_rows else width %}
{% macro run_of(chain, link) %}{{ chain if along_rows else link }}{% endmacro %}
{% macro element_of(chain, link) %}{{ link if along_rows else chain }}{% endmacro %}
{% macro so_far(c, l) %}{{ "combine(start" ~ c ~ ", upto" ~ c ~ "_" ~ l ~ ")" if l >= 0 else "start" ~ c }}{% endmacro %}

{% macro declare() %}
{% include "span.wgsl" %}
struct Params {
    span: Span,
    team: u32,
    pitch: u32,
    // The lines, and the elements of each.
    lines: u32,
    count: u32,
    // The tiles that a workgroup walks, or that a relay's scans keep behind its notes.
    {{ "lag" if along_rows and has_parts else "turns" }}: u32,
    // The workgroups along a slot, and across the slots.
    parts: u32,
    blocks: u32,
    // How often a lane looks for another workgroup's note.
    patience: u32,
{{ access.params() -}}
}

{{ access.declare() -}}
{% include "reduce/state.wgsl" %}
// One for each line of a slot.
alias States = array<State, {{ carries }}>;

fn combine_each(a: States, b: States) -> States {
    return States({% for c in range(carries) %}combine(a[{{ c }}], b[{{ c }}]), {% endfor %});
}

fn all_nothing() -> States {
    return States({% for c in range(carries) %}nothing(), {% endfor %});
}

{{ workgroup.declare("States", "combine_each", "all_nothing()", "params.pitch") }}
{% if along_rows %}
// For each run of a tile, its total, and then that of the runs before it.
var<workgroup> shelf: array<State, {{ workgroup_size * held * 33 // 32 + 1 }}>;

// A gap after every 32 keeps lanes that each read several in a row out of each other's memory banks.
fn spaced(i: u32) -> u32 {
    return i + i / 32u;
}

{% endif %}
{% if not only_totals %}
{% include "scan/finish.wgsl" %}
{% endif %}
{% endmacro %}

{# Loads the tile with this `number` in `slot`, and scans it by itself. That gives `scanned.total`. #}
{% macro load(number) %}
        let steps = (params.count - 1u) / {{ width // carries }}u + 1u;
        let tile = {{ number }} * {{ held }}u * team;
        // A step past the end loads the last one again and ignores it, so that no branch keeps the loads apart.
{% for u in range(held) %}
        let next{{ u }} = tile + {{ "member + " ~ u ~ "u * team" if along_rows else "member * " ~ held ~ "u + " ~ u ~ "u" }};
        let step{{ u }} = min(next{{ u }}, steps - 1u);
        let left{{ u }} = {{ "params.count - step" ~ u if along_rows else "params.lines - slot" }} * {{ width }}u;
        let live{{ u }} = select(0u, min(left{{ u }}, {{ width }}u), (next{{ u }} < steps) & is_wanted);
        let at{{ u }} = locate({{ "slot, step" ~ u if along_rows else "step" ~ u ~ ", slot" }} * {{ width }}u);
        let run{{ u }} = compute(at{{ u }}, live{{ u }});
{% endfor %}

        // Each chain up to each of its links.
{% for c in range(chains) %}
{% for l in range(links) %}
{% set own = "lift(run" ~ run_of(c, l) ~ "[" ~ element_of(c, l) ~ "], live" ~ run_of(c, l) ~ " > " ~ element_of(c, l) ~ "u)" %}
        let upto{{ c }}_{{ l }} = {{ "combine(upto" ~ c ~ "_" ~ (l - 1) ~ ", " ~ own ~ ")" if l else own }};
{% endfor %}
{% endfor %}
{% if along_rows %}
        // Neighbouring lanes hold neighbouring runs, so each takes over the totals of some consecutive ones.
        let base = (lane - member) * {{ held }}u;
{% for u in range(held) %}
        let spot{{ u }} = spaced(base + member + {{ u }}u * team);
        shelf[spot{{ u }}] = upto{{ u }}_{{ links - 1 }};
{% endfor %}
        workgroupBarrier();
        let raked0 = nothing();
{% for u in range(held) %}
        let raked{{ u + 1 }} = combine(raked{{ u }}, shelf[spaced(lane * {{ held }}u + {{ u }}u)]);
{% endfor %}
        let scanned = team_scan(States(raked{{ held }}), lane, member, team);
{% for u in range(held) %}
        shelf[spaced(lane * {{ held }}u + {{ u }}u)] = combine(scanned.before[0], raked{{ u }});
{% endfor %}
        workgroupBarrier();
{% else %}
        let scanned = team_scan(States({% for c in range(chains) %}upto{{ c }}_{{ links - 1 }}, {% endfor %}), lane, member, team);
{% endif %}
{% endmacro %}

{# Stores the tile that was loaded, given the `carry` of all before it. #}
{% macro store() %}
{% for c in range(chains) %}
        let start{{ c }} = combine(carry[{{ c % carries }}], {{ "shelf[spot" ~ c ~ "]" if along_rows else "scanned.before[" ~ c ~ "]" }});
{% endfor %}
{% for u in range(held) %}
        if live{{ u }} > 0u {
            store0(at{{ u }}, live{{ u }}, array(
{% for j in range(width) %}
                finish({{ so_far(run_of(u, j), (element_of(u, j) | int) - (1 if exclusive else 0)) }}),
{% endfor %}
            ));
        }
{% endfor %}
{% endmacro %}
