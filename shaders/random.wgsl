// Philox4x32-10, of Salmon, Moraes, Dror and Shaw. An invocation takes one counter, and makes {{ each }} numbers of it.

{% include "span.wgsl" %}
struct Params {
    span: Span,
    // The first, lowest word first.
    counter: vec4u,
    key: vec2u,
    // The least integer, and how many there are.
    low: u32,
    choices: u32,
    counters: u32,
}

alias Numbers = vec{{ each }}<{{ type }}>;

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> numbers: array<Numbers>;

// The low and the high word.
fn product(a: u32, b: u32) -> vec2u {
{% if wide %}
    let whole = u64(a) * u64(b);
    return vec2(u32(whole), u32(whole >> 32u));
{% else %}
    return vec2(a * b, multiply_high_u32(a, b));
{% endif %}
}

fn scramble(words: vec4u, key: vec2u) -> vec4u {
    let first = product(words.x, 0xd2511f53u);
    let second = product(words.z, 0xcd9e8d57u);
    return vec4(second.y ^ words.y ^ key.x, second.x, first.y ^ words.w ^ key.y, first.x);
}

fn philox(offset: u32) -> vec4u {
    var words = params.counter;
    words.x += offset;
    var carries = words.x < offset;
{% for word in ["y", "z", "w"] %}
    words.{{ word }} += u32(carries);
    carries &= words.{{ word }} == 0u;
{% endfor %}
{% for round in range(10) %}
    words = scramble(words, params.key + vec2({{ round * 2654435769 % 2 ** 32 }}u, {{ round * 3144134277 % 2 ** 32 }}u));
{% endfor %}
    return words;
}

{% if kind == "integers" %}
// The whole part of `choices` times a fraction of 64 bits.
fn choose(fraction: vec2u) -> i32 {
    let upper = product(fraction.y, params.choices);
    let carried = product(fraction.x, params.choices).y;
    return i32(params.low + upper.y + u32(upper.x + carried < carried));
}

{% elif type == "f64" %}
// The upper 53 bits, as a whole number.
fn upper_bits(words: vec2u) -> f64 {
    return f64(words.y) * 0x1p21 + f64(words.x >> 11u);
}

{% endif %}
{% if kind == "normal" %}
// A point at a distance that comes from a uniform number above 0. Its angle is `quarters` and from -0.5 to 0.5 more.
fn box_muller(uniform: {{ type }}, quarters: u32, more: {{ type }}) -> vec2<{{ type }}> {
    return sqrt(-2.0 * ln_{{ type }}(uniform)) * turned_{{ type }}(more * 1.5707963267948966, quarters);
}

{% endif %}
fn shape(words: vec4u) -> Numbers {
{% if kind == "bits" %}
    return words;
{% elif kind == "integers" %}
    return vec2(choose(words.xy), choose(words.zw));
{% elif kind == "uniform" and type == "f32" %}
    return vec4f(words >> vec4(8u)) * 0x1p-24;
{% elif kind == "uniform" %}
    return vec2(upper_bits(words.xy), upper_bits(words.zw)) * 0x1p-53;
{% elif type == "f32" %}
    let uniform = (vec2f(words.xz) + 0.5) * 0x1p-32;
    let more = vec2f(bitcast<vec2i>(words.yw & vec2(~3u))) * 0x1p-32;
    return vec4(box_muller(uniform.x, words.y, more.x), box_muller(uniform.y, words.w, more.y));
{% else %}
    return box_muller((upper_bits(words.xy) + 1.0) * 0x1p-53, words.z, upper_bits(words.zw) * 0x1p-53 - 0.5);
{% endif %}
}

@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    let i = group * {{ workgroup_size }}u + lane;
    if group < params.span.end && i < params.counters {
        numbers[i] = shape(philox(i));
    }
}
