{% from "expression.wgsl" import evaluate %}
// One step of a stencil whose window is too large for registers: an invocation a cell, with the cache to share loads.

{% include "stencil/grid.wgsl" %}
@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    let cell = group * {{ workgroup_size }}u + lane;
    if group >= params.span.end || cell >= params.height * params.width {
        return;
    }
    let row = cell / params.width;
    let column = cell % params.width;
{% if fixed %}
    if !(is_inner_row(row) && is_inner_column(column)) {
        after[cell] = before[cell];
        return;
    }
{% endif %}

    // The window's rows and columns, each one on from the one before.
    let row0 = wrap(row, {{ reach.up }}u, params.height);
{% for r in range(reach.up + reach.down) %}
    let row{{ r + 1 }} = select(row{{ r }} + 1u, 0u, row{{ r }} + 1u == params.height);
{% endfor %}
    let column0 = wrap(column, {{ reach.left }}u, params.width);
{% for c in range(reach.left + reach.right) %}
    let column{{ c + 1 }} = select(column{{ c }} + 1u, 0u, column{{ c }} + 1u == params.width);
{% endfor %}

{% for down, right in taps %}
    let x{{ loop.index0 }} = before[row{{ reach.up + down }} * params.width + column{{ reach.left + right }}];
{% endfor %}
{{ evaluate(expression) }}
    after[cell] = {{ expression.outputs[0].name }};
}
