{% import "access.wgsl" as access %}
{% from "expression.wgsl" import unpack %}
{% set Value = value.register %}
{% set is_max = fold == "Maximum" %}
{% set is_keyed = is_max and Value[0] == "f" %}
{% set Key = "i" ~ Value[1:] if is_keyed else value.name %}
// Slides a window over planes of pixels, to pool them or to convolve them with a few filters.
//
// Neighbouring invocations take neighbouring columns of the result, so their loads merge. Each takes {{ windows | length }} of its rows,
// whose windows share the pixels that they have in common.

{% include "span.wgsl" %}
// Each pair is for rows, then columns.
struct Params {
    span: Span,
    image: vec2u,
    result: vec2u,
    stride: vec2u,
    padding: vec2u,
    // The invocations in all, and those that share a column of the result.
    count: u32,
    blocks: u32,
    column_dilation: u32,
    // naga's GLSL ignores `@size`.
    padding_word: u32,
{% if filters %}
    // The groups of an image, and the channels and the filters of a group.
    groups: u32,
    depth: u32,
    filters: u32,
    first_pixel: u32,
    // The strides of an image, a channel, a row and a column.
    pixels: vec4u,
    // The strides of a group, a filter and a tap, and then the offset.
    weights: vec4u,
{% endif %}
{{ access.params() -}}
}

{{ access.declare() -}}
{% if filters %}
{% for name in ["images", "weights"] %}
@group(0) @binding({{ loop.index }}) var<storage, read> {{ name }}: array<{{ factor.word }}>;

fn load_{{ name }}(i: u32) -> {{ Value }} {
{% if factor.packed > 1 %}
    return widen_f16({{ unpack(factor, name ~ "[i / 2u]", "(i % 2u * 16u)") }});
{% else %}
    return {{ name }}[i];
{% endif %}
}

{% endfor %}
// The sum that `compute` works on.
var<private> given: array<{{ Value }}, 1>;

{% endif %}
// The expression at a row and a column of the plane that starts at `corner`.
fn compute_at(corner: Position, row: u32, column: u32) -> Results {
    var at = corner;
    at[{{ rank - 2 }}] = row;
    at[{{ rank - 1 }}] = column;
    return compute(at, 1u)[0];
}

// The nearest of `size` pixels to a position, which has wrapped if it is before the first.
fn nearest(position: u32, size: u32) -> u32 {
    return u32(clamp(bitcast<i32>(position), 0, i32(size - 1u)));
}

{% if fold == "MeanInside" %}
// How many of `taps` pixels from `start` on are among `size`.
fn inside(start: u32, taps: u32, size: u32) -> u32 {
    return nearest(start + taps - 1u, size) - nearest(start, size) + 1u;
}

{% endif %}
@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    if group >= params.span.end || lane >= params.count - group * {{ workgroup_size }}u {
        return;
    }
    let number = group * {{ workgroup_size }}u + lane;
    let block = number / params.result.y;
    let plane = block / params.blocks;
    let y = (block - plane * params.blocks) * {{ windows | length }}u;
    let x = number - block * params.result.y;
    let start = vec2u(y, x) * params.stride - params.padding;
{% for line in lines %}
    let row{{ loop.index0 }} = start.x + {{ line }}u;
{% endfor %}

{% if filters %}
    // Here `plane` counts the sets of {{ filters }} filters, in all groups of all images.
    let sets = (params.filters + {{ filters - 1 }}u) / {{ filters }}u;
    let stack = plane / sets;
    let image = stack / params.groups;
    let part = stack - image * params.groups;
    let first = (plane - stack * sets) * {{ filters }}u;
    let origin = params.first_pixel + image * params.pixels.x + part * params.depth * params.pixels.y;
{% for i in range(lines | length) %}
    let line{{ i }} = origin + nearest(row{{ i }}, params.image.x) * params.pixels.z;
{% endfor %}
{% for f in range(filters) %}
    let filter{{ f }} = params.weights.w + part * params.weights.x + min(first + {{ f }}u, params.filters - 1u) * params.weights.y;
{% for r in range(windows | length) %}
    var sum{{ f }}_{{ r }} = {{ Value }}();
{% endfor %}
{% endfor %}
    for (var channel = 0u; channel < params.depth; channel++) {
        for (var tap = 0u; tap < {{ columns }}u; tap++) {
            let column = start.y + tap * params.column_dilation;
            let along = channel * params.pixels.y + nearest(column, params.image.y) * params.pixels.w;
            let height = select(0u, params.image.x, column < params.image.y);
{% for i in range(lines | length) %}
            let pixel{{ i }} = select({{ Value }}(), load_images(line{{ i }} + along), row{{ i }} < height);
{% endfor %}
{% for k in range(rows) %}
            let tap{{ k }} = (channel * {{ rows * columns }}u + {{ k * columns }}u + tap) * params.weights.z;
{% for f in range(filters) %}
            let weight{{ f }}_{{ k }} = load_weights(filter{{ f }} + tap{{ k }});
{% for window in windows %}
            sum{{ f }}_{{ loop.index0 }} += weight{{ f }}_{{ k }} * pixel{{ window[k] }};
{% endfor %}
{% endfor %}
{% endfor %}
        }
    }
{% for f in range(filters) %}
    if first + {{ f }}u < params.filters {
        let made = stack * params.filters + first + {{ f }}u;
        let corner = locate(made, 0u);
{% for r in range(windows | length) %}
        if y + {{ r }}u < params.result.x {
            given[0] = sum{{ f }}_{{ r }};
            put0((made * params.result.x + y + {{ r }}u) * params.result.y + x, compute_at(corner, y + {{ r }}u, x).out0);
        }
{% endfor %}
    }
{% endfor %}
{% else %}
    // Each row is pooled once. A window that reaches past an edge holds the pixels on it, so a maximum may repeat them.
    let corner = locate(plane, 0u);
{% for i in range(lines | length) %}
    var line{{ i }} = {{ "lowest_" ~ Key if is_max else Value }}();
{% endfor %}
    for (var tap = 0u; tap < {{ columns }}u; tap++) {
        let column = start.y + tap;
{% for i in range(lines | length) %}
        let pixel{{ i }} = compute_at(corner, nearest(row{{ i }}, params.image.x), nearest(column, params.image.y)).out0;
{% if is_max %}
        line{{ i }} = max(line{{ i }}, {{ "most_key_" ~ Value if is_keyed }}(pixel{{ i }}));
{% else %}
        line{{ i }} += select({{ Value }}(), pixel{{ i }}, (row{{ i }} < params.image.x) & (column < params.image.y));
{% endif %}
{% endfor %}
    }
{% for window in windows %}
    if y + {{ loop.index0 }}u < params.result.x {
        var pooled = line{{ window[0] }};
{% for i in window[1:] %}
        pooled = {{ "max(pooled, line" ~ i ~ ")" if is_max else "pooled + line" ~ i }};
{% endfor %}
{% if fold == "MeanInside" %}
        pooled /= {{ value.word }}(inside(row{{ window[0] }}, {{ rows }}u, params.image.x) * inside(start.y, {{ columns }}u, params.image.y));
{% elif fold == "Mean" %}
        pooled /= {{ value.word }}({{ rows * columns }});
{% endif %}
        let value = {{ "of_most_key_" ~ Key if is_keyed }}(pooled);
        put0((plane * params.result.x + y + {{ loop.index0 }}u) * params.result.y + x, {{ expression.narrow if output == "f16" }}(value{{ " != 0u" if output == "bool" }}));
    }
{% endfor %}
{% endif %}
}
