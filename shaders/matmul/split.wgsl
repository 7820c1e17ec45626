{% import "matmul/job.wgsl" as job %}
{% import "matmul/operand.wgsl" as operand %}
{% import "matmul/scales.wgsl" as scales %}
// Scales each line of the f32 matrices in `a`, and splits each element into the sum of two f16.
//
// A matrix of `m` lines becomes a high plane, a low plane and its lines' scales. The planes lie as `a` does, padded to
// whole eights, and `params.b` has their strides. An invocation writes an eight of each plane.

{{ job.parameters() }}
{{ operand.declare(a, 1) }}
@group(0) @binding(2) var<storage, read> largest: array<f32>;
@group(0) @binding(3) var<storage, read_write> planes: array<vec4u>;

{{ scales.find() }}
fn line_scale(matrix: u32, line: u32) -> i32 {
    return scale_of(largest[matrix * params.m + min(line, params.m - 1u)]);
}

fn line_scales(matrix: u32, line: u32) -> vec4i {
    return vec4i({% for j in range(4) %}line_scale(matrix, line + {{ j }}u), {% endfor %});
}

// The scaled elements from `line` and `k` on.
fn scaled_quad(matrix: u32, line: u32, k: u32) -> vec4f {
    let origin = origins(matrix).x;
    var quad = vec4f();
{% for j in range(0, 4, a.width) %}
{% set here = "line, k + " ~ j ~ "u" if a.along_k else "line + " ~ j ~ "u, k" %}
    if all(vec2u({{ here }}) < vec2u(params.m, params.k_end)) {
        quad{{ "[" ~ j ~ "]" if a.width == 1 else "" }} = load_a(seek_a(origin, {{ here }}), 0u);
    }
{% endfor %}
    let scale = {{ "vec4i(line_scale(matrix, line))" if a.along_k else "line_scales(matrix, line)" }};
    return ldexp(quad, -min(scale, vec4i(126)));
}

// The nearest with f16's 11 bits. By bits, as a compiler may drop a conversion there and back.
fn rounded(quad: vec4f) -> vec4f {
    return bitcast<vec4f>((bitcast<vec4u>(quad) + 0x1000u) & vec4u(0xffffe000u));
}

fn packed(first: vec4f, second: vec4f) -> vec4u {
    return vec4u(pack2x16float(first.xy), pack2x16float(first.zw), pack2x16float(second.xy), pack2x16float(second.zw));
}

@compute @workgroup_size({{ invocations }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    let matrix = (group * {{ invocations }}u + lane) / params.b.plane;
    if group >= params.span.end || matrix >= params.batches {
        return;
    }
    let eight = group * {{ invocations }}u + lane - matrix * params.b.plane;
{% if a.along_k %}
    let line = eight / params.b.line;
    let k = eight % params.b.line * 8u;
    let second = scaled_quad(matrix, line, k + 4u);
{% else %}
    let line = eight % params.b.inner * 8u;
    let k = eight / params.b.inner;
    let second = scaled_quad(matrix, line + 4u, k);
{% endif %}
    let first = scaled_quad(matrix, line, k);

    let quads_of_scales = (params.m + 3u) / 4u;
    let start = matrix * (2u * params.b.plane + quads_of_scales);
    planes[start + eight] = packed(rounded(first), rounded(second));
    planes[start + params.b.plane + eight] = packed(rounded(first - rounded(first)), rounded(second - rounded(second)));
    for (var quad = eight; quad < quads_of_scales; quad += params.b.plane) {
        planes[start + 2u * params.b.plane + quad] = bitcast<vec4u>(line_scales(matrix, quad * 4u));
    }
}
