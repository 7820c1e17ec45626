{% import "matmul/job.wgsl" as job %}
{% import "matmul/operand.wgsl" as operand %}
{% import "matmul/scales.wgsl" as scales %}
// Scales each line of the f32 matrices in `a`, and splits each element into the sum of two f16.
//
// A matrix of `m` lines becomes a high plane, a low plane and its lines' scales, whose strides are `params.b`. A plane
// has a row for each k, padded to whole eights. An invocation writes an eight of each plane.

{{ job.parameters() }}
{{ operand.declare(a, 1) }}
@group(0) @binding(2) var<storage, read> largest: array<f32>;
@group(0) @binding(3) var<storage, read_write> planes: array<vec4u>;

{{ scales.find() }}
// Four lines from `first` on. Those past the edge repeat the last.
fn lines(first: u32) -> vec4u {
    return min(first + vec4u(0u, 1u, 2u, 3u), vec4u(params.m - 1u));
}

fn scales_of(matrix: u32, first: u32) -> vec4i {
    let at = matrix * params.m + lines(first);
    return vec4i({% for j in range(4) %}scale_of(largest[at[{{ j }}]]), {% endfor %});
}

fn scaled_quad(matrix: u32, first: u32, k: u32) -> vec4f {
    let origin = origins(matrix).x;
    let quad = vec4f({% for j in range(4 // a.width) %}load_a(seek_a(origin, lines(first)[{{ j }}], k), 0u), {% endfor %});
    return ldexp(quad, -min(scales_of(matrix, first), vec4i(126)));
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
    // Neighbours go {{ run }} along k before they go to the next eight, so that both loads and stores merge.
    let runs = (params.k_end + {{ run - 1 }}u) / {{ run }}u;
    let number = (group * {{ invocations }}u + lane) / {{ run }}u;
    let band = number / params.b.inner;
    let eight = number - band * params.b.inner;
    let matrix = band / runs;
    let k = (band - matrix * runs) * {{ run }}u + lane % {{ run }}u;
    if group >= params.span.end || matrix >= params.batches || k >= params.k_end {
        return;
    }
    let first = scaled_quad(matrix, eight * 8u, k);
    let second = scaled_quad(matrix, eight * 8u + 4u, k);

    let start = matrix * 2u * (params.b.plane + params.b.inner);
    let at = start + k * params.b.inner + eight;
    planes[at] = packed(rounded(first), rounded(second));
    planes[at + params.b.plane] = packed(rounded(first - rounded(first)), rounded(second - rounded(second)));
    if k == 0u {
{% for half in range(2) %}
        planes[start + 2u * (params.b.plane + eight) + {{ half }}u] = bitcast<vec4u>(scales_of(matrix, eight * 8u + {{ 4 * half }}u));
{% endfor %}
    }
}
