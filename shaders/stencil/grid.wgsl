{# What both stencil kernels know of the grid and its buffers. `regions` is the number that the kernel needs. #}
{% from "expression.wgsl" import scalars, functions, status %}
{% from "stencil/cell.wgsl" import cell_of %}
{% include "span.wgsl" %}
// Where an array's cells lie in its buffer. Negative strides wrap around.
struct View {
    strides: vec3u,
    field_stride: u32,
    @size(16) offset: u32,
}

{% if regions %}
// Workgroups up to `end` take blocks side by side, in bands of rows from `top` to `bottom`.
struct Region {
    end: u32,
    top: u32,
    bottom: u32,
    band: u32,
    first_block: vec2u,
    blocks: vec2u,
}

{% endif %}
struct Params {
    span: Span,
    size: vec3u,
    probe_count: u32,
    // The steps that the run has taken before this pass are `before + repeat * each`.
    first_step: u32,
    before: u32,
    repeat: u32,
    each: u32,
    sources: array<View, {{ views | length }}>,
    destination: View,
{% if regions %}
    regions: array<Region, {{ regions }}>,
{% endif %}
{% if probes %}
    // Positions in the state, as if it were dense.
    probes: array<vec4u, {{ probes // 4 }}>,
{% endif %}
{{ scalars(all_stages) -}}
}

@group(0) @binding(0) var<uniform> params: Params;
{% for binding in reads %}
@group(0) @binding({{ loop.index }}) var<storage, read> input{{ loop.index0 }}: array<{{ binding.item }}>;
{% endfor %}
@group(0) @binding({{ reads | length + 1 }}) var<storage, read_write> output: array<{{ "atomic<u32>" if splices else write.item }}>;
{% if probes %}
@group(0) @binding({{ reads | length + 2 }}) var<storage, read_write> record: array<{{ element.item }}>;
{% endif %}
{% if reports %}
{{ status(reads | length + (3 if probes else 2)) -}}
{% endif %}

{% include "stencil/fold.wgsl" %}
{{ functions(all_stages) -}}
fn position(view: View, field: u32, at: vec3u) -> u32 {
    return view.offset + field * view.field_stride + at.x * view.strides.x + at.y * view.strides.y + at.z * view.strides.z;
}

fn steps_taken() -> u32 {
    return params.before + params.repeat * params.each;
}

// How many cells lie between a cell and the low side of each axis, then the high side.
fn gaps_of(at: vec3u) -> array<vec3u, 2> {
    return array(at, params.size - 1u - at);
}

{% for binding in reads %}
fn read{{ loop.index0 }}(i: u32) -> {{ binding.type.register }} {
    let item = i / {{ binding.type.per_word }}u;
{% if binding.words > 1 %}
    let word = input{{ loop.index0 }}[item / {{ binding.words }}u][item % {{ binding.words }}u];
{% else %}
    let word = input{{ loop.index0 }}[item];
{% endif %}
    return {{ cell_of(binding.type, "word", "i % " ~ binding.type.per_word ~ "u") }};
}

{% endfor %}
{% if splices %}
// Stores the cells in `word` from `column` on in the row at `start`, as far as that goes. They may lie in two words, whose
// other cells are other lanes'.
fn splice(start: u32, column: u32, word: u32) {
    let mask = 0xffffffffu >> (32u - {{ 8 * element.size }}u * min(params.size.z - column, {{ element.per_word }}u));
    let item = (start + column) / {{ element.per_word }}u;
    let shift = (start + column) % {{ element.per_word }}u * {{ 8 * element.size }}u;
    atomicAnd(&output[item], ~(mask << shift));
    atomicOr(&output[item], (word & mask) << shift);
    let rest = (vec2u(mask, word & mask) >> vec2u(1u)) >> vec2u(31u - shift);
    if rest.x != 0u {
        atomicAnd(&output[item + 1u], ~rest.x);
        atomicOr(&output[item + 1u], rest.y);
    }
}

{% endif %}
{% if probes %}
struct Probe {
    at: vec3u,
    field: u32,
}

fn probe_at(number: u32) -> Probe {
    let cell = params.probes[number / 4u][number % 4u];
    let row = cell / params.size.z;
    let sheet = row / params.size.y;
    return Probe(vec3u(sheet % params.size.x, row % params.size.y, cell % params.size.z), sheet / params.size.x);
}

{% endif %}
