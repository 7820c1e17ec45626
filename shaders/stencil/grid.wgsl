{# What both stencil kernels know of the grid. #}
{% from "expression.wgsl" import scalars %}
{% include "span.wgsl" %}
struct Params {
    span: Span,
    height: u32,
    width: u32,
    // Workgroups side by side, and the rows of the grid that each one covers.
    across: u32,
    rows: u32,
{{ scalars(expression) -}}
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> before: array<{{ "vec4f" if quads else "f32" }}>;
@group(0) @binding(2) var<storage, read_write> after: array<{{ "vec4f" if quads else "f32" }}>;

// `i - back` on a ring of `size`. Loads wrap with fixed edges too: what they then bring reaches no cell that changes.
fn wrap(i: u32, back: u32, size: u32) -> u32 {
    return (i + size - back % size) % size;
}
{% if fixed %}

// Whether a window around this row or column stays inside the grid. One before the grid's start is a huge number.
fn is_inner_row(row: u32) -> bool {
    return row - {{ reach.up }}u < params.height - min(params.height, {{ reach.up + reach.down }}u);
}

fn is_inner_column(column: u32) -> bool {
    return column - {{ reach.left }}u < params.width - min(params.width, {{ reach.left + reach.right }}u);
}
{% endif %}

