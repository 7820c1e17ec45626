// One pass of a filter whose window is too large for registers. An invocation loops over the window's taps, and takes
// four samples, so that they share the load of each tap.

{% include "span.wgsl" %}
struct Params {
    span: Span,
    frames: u32,
    height: u32,
    width: u32,
    channels: u32,
    // How many rows and columns the window reaches before its pixel, and after it.
    before: vec2u,
    after: vec2u,
    taps: u32,
    // The value of no taps, and the one outside the image.
    start: f32,
    outside: f32,
}

struct Tap {
    offset: vec2i,
    // The same offset, in samples.
    distance: u32,
    weight: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> image: array<f32>;
@group(0) @binding(2) var<storage, read> taps: array<Tap>;
@group(0) @binding(3) var<storage, read_write> result: array<f32>;

{% include "stencil/fold.wgsl" %}
// The row and the column of sample `i`.
fn pixel_of(i: u32) -> vec2u {
    let pixel = i / params.channels;
    return vec2u(pixel / params.width % params.height, pixel % params.width);
}

fn is_inner(pixel: vec2u) -> bool {
    return all(pixel >= params.before) && all(pixel + params.after < vec2u(params.height, params.width));
}

// What `tap` reads for sample `i`, which is at `pixel`, wherever that is.
fn read_folded(i: u32, pixel: vec2u, tap: Tap) -> f32 {
    let at = vec2i(pixel) + tap.offset;
    let moved = vec2u({{ fold }}(at.x, params.height), {{ fold }}(at.y, params.width)) - pixel;
    let sample = image[i + (moved.x * params.width + moved.y) * params.channels];
{% if has_constant %}
    return select(params.outside, sample, all(vec2u(at) < vec2u(params.height, params.width)));
{% else %}
    return sample;
{% endif %}
}

fn combine(value: f32, sample: f32, tap: Tap) -> f32 {
{% if pick %}
    return {{ pick }}(value, sample);
{% else %}
    return value + sample * tap.weight;
{% endif %}
}

@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    if group >= params.span.end {
        return;
    }
    let first = group * {{ samples * workgroup_size }}u + lane;
    let count = params.frames * params.height * params.width * params.channels;
{% for j in range(samples) %}
    let i{{ j }} = min(first + {{ j * workgroup_size }}u, count - 1u);
    let pixel{{ j }} = pixel_of(i{{ j }});
    var value{{ j }} = params.start;
{% endfor %}

    if {% for j in range(samples) %}{{ " && " if j }}is_inner(pixel{{ j }}){% endfor %} {
        for (var t = 0u; t < params.taps; t++) {
            let tap = taps[t];
{% for j in range(samples) %}
            value{{ j }} = combine(value{{ j }}, image[i{{ j }} + tap.distance], tap);
{% endfor %}
        }
    } else {
        for (var t = 0u; t < params.taps; t++) {
            let tap = taps[t];
{% for j in range(samples) %}
            value{{ j }} = combine(value{{ j }}, read_folded(i{{ j }}, pixel{{ j }}, tap), tap);
{% endfor %}
        }
    }
{% for j in range(samples) %}
    if first + {{ j * workgroup_size }}u < count {
        result[i{{ j }}] = value{{ j }};
    }
{% endfor %}
}
