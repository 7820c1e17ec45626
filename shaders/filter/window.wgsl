// One pass of a filter whose window is too large for registers. An invocation loops over the window of one sample.

{% include "span.wgsl" %}
struct Params {
    span: Span,
    frames: u32,
    height: u32,
    width: u32,
    channels: u32,
    window: vec2u,
    centre: vec2u,
    outside: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> image: array<f32>;
@group(0) @binding(2) var<storage, read> weights: array<f32>;
@group(0) @binding(3) var<storage, read_write> result: array<f32>;

{% include "stencil/fold.wgsl" %}
@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    let i = group * {{ workgroup_size }}u + lane;
    if group >= params.span.end || i >= params.frames * params.height * params.width * params.channels {
        return;
    }
    let pixel = i / params.channels;
    let line = pixel / params.width;
    let top = i32(line % params.height) - i32(params.centre.x);
    let left = i32(pixel % params.width) - i32(params.centre.y);
    let frame_top = line - line % params.height;
    let channel = i % params.channels;

    var value = 0.0;
{% if pick %}
    var is_first = true;
{% endif %}
    for (var down = 0u; down < params.window.x; down++) {
        let row = top + i32(down);
        let row_start = (frame_top + {{ fold }}(row, params.height)) * params.width;
        // A sum for each row keeps the rounding error of a large window small.
        var sum = 0.0;
        for (var right = 0u; right < params.window.y; right++) {
            let column = left + i32(right);
            let weight = weights[down * params.window.y + right];
            var sample = image[(row_start + {{ fold }}(column, params.width)) * params.channels + channel];
{% if has_constant %}
            sample = select(params.outside, sample, (u32(row) < params.height) & (u32(column) < params.width));
{% endif %}
{% if pick %}
            value = select(value, select({{ pick }}(value, sample), sample, is_first), weight != 0.0);
            is_first &= weight == 0.0;
{% else %}
            sum += weight * select(0.0, sample, weight != 0.0);
{% endif %}
        }
{% if not pick %}
        value += sum;
{% endif %}
    }
    result[i] = value;
}
