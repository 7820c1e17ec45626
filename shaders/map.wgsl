{% import "access.wgsl" as access %}
// An element-by-element kernel, such as c = a + b.
//
// The GPU starts thousands of invocations of `main` at once, in workgroups of {{ workgroup_size }}. Each one works out
// which runs of {{ width }} positions are its own, loads, computes, and stores. None waits for another.

{% include "span.wgsl" %}
// Sizes and scalars arrive with each launch, so one compiled kernel serves them all.
struct Params {
    span: Span,
    count: u32,
    // The runs, or with tiles the rows, that come before the first one to be stored.
    skipped: u32,
    // The tiles below each other that are done before those beside them.
    band: u32,
    // The positions as rows, if they are walked in tiles or by words, and how many of those a row takes.
    rows: u32,
    row: u32,
    @size(12) across: u32,
{{ access.params() -}}
}

{{ access.declare() -}}
{% if is_staggered %}
struct Run {
    at: Position,
    live: u32,
}

// The rows start inside words of the output. A run is the part of a row in one word, so most are stored whole.
fn word_of_row(number: u32) -> Run {
    var at = locate(0u, number / params.across * params.row);
    let lead = address(params.views[{{ loads | length }}], at) % {{ width }}u;
    let word = number % params.across * {{ width }}u;
    let start = min(max(word, lead) - lead, params.row);
    at[{{ rank - 1 }}] = min(start, params.row - 1u);
    return Run(at, min(word + {{ width }}u - lead, params.row) - start);
}

{% endif %}
@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
{% set lanes = tile.lanes if tile else workgroup_size %}
{% if tile %}
    // Some view runs down the rows, so a workgroup takes a tile of {{ tile.rows }} of them, and the cache serves each line
    // that it loads to several lanes. A run belongs to the row in which it starts.
    let strip = group / params.band;
    let down = strip / params.across * params.band + group % params.band;
    let row = params.skipped + down * {{ tile.rows }}u + lane / {{ tile.patch * lanes }}u * {{ tile.patch }}u + lane % {{ tile.patch }}u;
    let first = (row * params.row + {{ width - 1 }}u) / {{ width }}u + strip % params.across * {{ lanes * runs }}u + lane / {{ tile.patch }}u % {{ lanes }}u;
    let end = select(0u, (row * params.row + min(params.row, params.count - row * params.row) + {{ width - 1 }}u) / {{ width }}u, row < params.rows);
{% else %}
    // Neighbouring invocations take neighbouring runs, so their loads merge into a few wide ones.
    let first = params.skipped + group * {{ lanes * runs }}u + lane;
    let end = {{ "params.rows * params.across" if is_staggered else "(params.count + " ~ (width - 1) ~ "u) / " ~ width ~ "u" }};
{% endif %}

    // Workgroups come whole, so the last one may reach past the data.
    if group >= params.span.end || first >= end {
        return;
    }
{% for r in range(runs) %}
{% if r %}
    let exists{{ r }} = end - first > {{ r * lanes }}u;
{% endif %}
{% set number = "select(first, first + " ~ r * lanes ~ "u, exists" ~ r ~ ")" if r else "first" %}
{% if is_staggered %}
    let run{{ r }} = word_of_row({{ number }});
    let at{{ r }} = run{{ r }}.at;
    let live{{ r }} = run{{ r }}.live;
{% else %}
    let start{{ r }} = {{ number }} * {{ width }}u;
    let at{{ r }} = locate(0u, start{{ r }});
    let live{{ r }} = min(params.count - start{{ r }}, {{ width }}u);
{% endif %}
    let results{{ r }} = compute(at{{ r }}, live{{ r }});
{% endfor %}
{% for r in range(runs) %}
    {{ "if exists" ~ r ~ " " if r }}{
{% for o in range(stores | length) %}
        store{{ o }}(at{{ r }}, live{{ r }}, array({% for j in range(width) %}results{{ r }}[{{ j }}].out{{ o }}, {% endfor %}));
{% endfor %}
    }
{% endfor %}
}
