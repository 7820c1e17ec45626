{% from "expression.wgsl" import scalars, functions, evaluate %}
// An element-by-element kernel, such as c = a + b.
//
// The GPU starts thousands of invocations of `main` at once, in workgroups of {{ workgroup_size }}. Each one works out
// which elements are its own, loads them, computes, and stores. None waits for another.

{% include "span.wgsl" %}
// Sizes and scalars arrive with each launch, so one compiled kernel serves them all.
struct Params {
    span: Span,
    @size(16) quads: u32,
{{ scalars(expression, element) -}}
}

// Memory bounds this kernel, and 16-byte loads use it best, so an invocation takes a quad: four elements. Every
// buffer is padded to a whole quad.
alias Quad = vec4<{{ element }}>;

@group(0) @binding(0) var<uniform> params: Params;
{% for _ in inputs %}
@group(0) @binding({{ loop.index }}) var<storage, read> input{{ loop.index0 }}: array<Quad>;
{% endfor %}
{% for _ in outputs %}
@group(0) @binding({{ inputs | length + loop.index }}) var<storage, read_write> output{{ loop.index0 }}: array<Quad>;
{% endfor %}

{{ functions(element, "Quad") -}}
@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    // Neighbouring invocations take neighbouring quads, so their loads merge into a few wide ones.
    let group = group_number(params.span, id);
    let i = group * {{ workgroup_size }}u + lane;

    // Workgroups come whole, so the last one may reach past the data.
    if group >= params.span.end || i >= params.quads {
        return;
    }

{% for is_scalar in inputs %}
    let x{{ loop.index0 }} = input{{ loop.index0 }}{{ "[0].xxxx" if is_scalar else "[i]" }};
{% endfor %}
{{ evaluate(expression, "Quad") -}}
{% for value in outputs %}
    output{{ loop.index0 }}[i] = v{{ value }};
{% endfor %}
}
