{% import "access.wgsl" as access %}
{% import "scan/workgroup.wgsl" as workgroup %}
{% set links = held * width %}
// Reduces the rows that have one id. A team of lanes walks a part of a column, a tile at a time, and stores each segment
// when it meets the next. A part's first and last may go on in other parts, so it leaves those as its two `ends`, and a
// second run of this kernel walks them as a single part.

{% include "span.wgsl" %}
struct Params {
    span: Span,
    rows: u32,
    columns: u32,
    team: u32,
    pitch: u32,
    // The tiles of a part, and the workgroups along a column and across the columns.
    turns: u32,
    parts: u32,
    blocks: u32,
    segments: u32,
    walks_ends: vec4u,
{{ access.params() -}}
}

{{ access.declare(wait=true) -}}
{% include "reduce/state.wgsl" %}
{% include "scan/finish.wgsl" %}

// Of some consecutive rows, the last id and the state of those that have it. Rows past the end have the id `NONE`.
struct Tail {
    id: u32,
    state: State,
}

const NONE = 0xffffffffu;

@group(0) @binding({{ next_binding }}) var<storage, read_write> ends: array<Tail>;

fn join(a: Tail, b: Tail) -> Tail {
    return Tail(b.id, select(b.state, combine(a.state, b.state), a.id == b.id));
}

{{ workgroup.declare("Tail", "join", "Tail()", "params.pitch") }}
fn end_at(row: u32, column: u32) -> Tail {
    let end = ends[min(row, params.rows - 1u) * params.columns + column];
    return Tail(select(NONE, end.id, row < params.rows), end.state);
}

// Stores a segment that has ended. The one with the id `first` may have begun in an earlier part.
fn close(ended: Tail, first: u32, part: u32, column: u32) {
    let is_first = (ended.id == first) & (params.parts > 1u);
    if is_first {
        ends[2u * part * params.columns + column] = ended;
    }
    if !is_first & (ended.id < params.segments) {
        put0(ended.id * params.columns + column, finish(ended.state));
    }
    // Without this naga makes the last `if` a two-way branch.
    return;
}

@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    if group >= params.span.end {
        return;
    }
    let part = group / params.blocks;
    let member = lane / params.pitch;
    let wanted = group % params.blocks * params.pitch + lane % params.pitch;
    let column = min(wanted, params.columns - 1u);
    let tile = params.team * {{ links }}u;
    let first = select(NONE, compute(locate(column, part * params.turns * tile), 0u)[0].out1, column == wanted);

    var carry = Tail(first, nothing());
    var falls = false;
    for (var turn = 0u; turn < params.turns; turn++) {
        let row = select(params.rows, (part * params.turns + turn) * tile + member * {{ links }}u, column == wanted);
{% for k in range(links) %}
        var upto{{ k }}: Tail;
{% endfor %}
        if params.walks_ends.x == 0u {
{% for u in range(held) %}
            let start{{ u }} = min(row + {{ u * width }}u, params.rows - 1u) / {{ width }}u * {{ width }}u;
            let live{{ u }} = min(params.rows - min(row + {{ u * width }}u, params.rows), {{ width }}u);
            let run{{ u }} = compute(locate(column, start{{ u }}), live{{ u }});
{% for j in range(width) %}
            upto{{ u * width + j }} = Tail(select(NONE, run{{ u }}[{{ j }}].out1, live{{ u }} > {{ j }}u), single(run{{ u }}[{{ j }}].out0));
{% endfor %}
{% endfor %}
        } else {
{% for k in range(links) %}
            upto{{ k }} = end_at(row + {{ k }}u, column);
{% endfor %}
        }
{% for k in range(1, links) %}
        upto{{ k }} = join(upto{{ k - 1 }}, upto{{ k }});
{% endfor %}
        let scanned = team_scan(upto{{ links - 1 }}, lane, member, params.team);
        var before = carry;
        if member > 0u {
            before = join(carry, scanned.before);
        }
{% for k in range(links) %}
        falls |= upto{{ k }}.id < {{ "upto" ~ (k - 1) if k else "before" }}.id;
{% endfor %}
        if upto{{ links - 1 }}.id != before.id {
{% for k in range(links) %}
            let ended{{ k }} = {{ "join(before, upto" ~ (k - 1) ~ ")" if k else "before" }};
            if upto{{ k }}.id != ended{{ k }}.id {
                close(ended{{ k }}, first, part, column);
            }
{% endfor %}
        }
        carry = join(carry, scanned.total);
    }

    if member == 0u && column == wanted {
        if params.parts == 1u {
            close(carry, first, part, column);
        } else {
            ends[(2u * part + 1u) * params.columns + column] = carry;
            if carry.id == first {
                ends[2u * part * params.columns + column] = Tail(first, nothing());
            }
        }
    }
{% if expression.reports %}
    checked(params.segments, params.segments, falls);
    report();
{% endif %}
}
