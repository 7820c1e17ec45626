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

{{ access.declare() -}}
{% include "reduce/state.wgsl" %}
// Of some consecutive rows, the last id and the state of those that have it. No rows have the id `NONE`.
struct Tail {
    id: u32,
    state: State,
}

const NONE = 0xffffffffu;

@group(0) @binding({{ next_binding }}) var<storage, read_write> ends: array<Tail>;

fn join(a: Tail, b: Tail) -> Tail {
    let state = select(b.state, combine(a.state, b.state), a.id == b.id);
    return Tail(select(b.id, a.id, b.id == NONE), select(state, a.state, b.id == NONE));
}

{{ workgroup.declare("Tail", "join", "Tail(NONE, State())", "params.pitch") }}
fn end_at(row: u32, column: u32) -> Tail {
    let end = ends[min(row, params.rows - 1u) * params.columns + column];
    return Tail(select(NONE, end.id, row < params.rows), end.state);
}

// Stores a segment that has ended. The one with the id `first` may have begun in an earlier part.
fn close(ended: Tail, first: u32, part: u32, column: u32) {
    if ended.id == first {
        ends[2u * part * params.columns + column] = ended;
    }
    if (ended.id != first) & (ended.id < params.segments) {
        put0(ended.id * params.columns + column, {{ "narrow_f32" if output.name == "f16" else output.register }}(ended.state{{ " & 255u" if output.name == "u8" }}));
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
    let first = select(NONE, compute(locate(column, part * params.turns * tile), 0u)[0].out1, params.parts > 1u);

    var carry = Tail(NONE, State());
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
        let before = join(carry, scanned.before);
{% for k in range(links) %}
        let ended{{ k }} = {{ "join(before, upto" ~ (k - 1) ~ ")" if k else "before" }};
        if (upto{{ k }}.id != ended{{ k }}.id) & (max(upto{{ k }}.id, ended{{ k }}.id) != NONE) {
            falls |= upto{{ k }}.id < ended{{ k }}.id;
            close(ended{{ k }}, first, part, column);
        }
{% endfor %}
        carry = join(carry, scanned.total);
    }

    if member == 0u && column == wanted {
        if params.parts == 1u {
            close(carry, NONE, part, column);
        } else {
            ends[(2u * part + 1u) * params.columns + column] = carry;
            if carry.id == first {
                ends[2u * part * params.columns + column].id = NONE;
            }
        }
    }
{% if expression.reports %}
    checked(params.segments, params.segments, falls);
{% endif %}
}
