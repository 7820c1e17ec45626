{# What the kernels of a product share: their parameters, and where a batch's matrices lie. #}
{% if fused %}{% import "access.wgsl" as access %}{% endif %}

{% macro parameters() %}
{% include "span.wgsl" %}
// Where an operand's elements are, counted in loads. A line is a row of A or a column of B. Negative strides wrap.
struct Strides {
    offset: u32,
    line: u32,
    inner: u32,
    // From a split operand's high plane to its low one.
    plane: u32,
}

struct Params {
    span: Span,
    m: u32,
    n: u32,
    batches: u32,
    // How much of the inner dimension one part adds up. Each part has a result of its own.
    part: u32,
    // The stretch of the inner dimension that the parts of this dispatch share.
    k_start: u32,
    k_end: u32,
    // Without tiles: the invocations that share a sum, and how far apart they are in their workgroup.
    team: u32,
    team_stride: u32,
    a: Strides,
    b: Strides,
{% if batch_axes %}
    // Innermost first: an axis's size, and its strides in A and in B.
    batch_axes: array<vec4u, {{ batch_axes }}>,
{% endif %}
{% if b and b.patches %}
    image: Image,
{% endif %}
{{ access.params() if fused else "" -}}
}

{% if not fused %}
@group(0) @binding(0) var<uniform> params: Params;
{% endif %}

// Where a batch's A and B begin.
fn origins(batch: u32) -> vec2u {
    var at = vec2u(params.a.offset, params.b.offset);
    var rest = batch;
{% for axis in range(batch_axes) %}
{% if loop.last %}
    at += rest * params.batch_axes[{{ axis }}].yz;
{% else %}
    at += rest % params.batch_axes[{{ axis }}].x * params.batch_axes[{{ axis }}].yz;
    rest /= params.batch_axes[{{ axis }}].x;
{% endif %}
{% endfor %}
    return at;
}

// The start and the end of a part.
fn stretch(part: u32) -> vec2u {
    let start = params.k_start + part * params.part;
    return vec2u(start, start + min(params.part, params.k_end - start));
}
{% endmacro %}
