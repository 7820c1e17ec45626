{# Complex numbers, as vectors of a real and an imaginary part. #}
{% from "library/series.wgsl" import by_squaring %}
{% set C = "c" ~ bits %}
{% set R = "vec2<" ~ T ~ ">" %}
fn equal_{{ C }}(a: {{ R }}, b: {{ R }}) -> bool {
    return equal_{{ T }}(a.x, b.x) & equal_{{ T }}(a.y, b.y);
}

fn not_equal_{{ C }}(a: {{ R }}, b: {{ R }}) -> bool {
    return !equal_{{ C }}(a, b);
}

fn conj_{{ C }}(z: {{ R }}) -> {{ R }} {
    return vec2(z.x, negate_{{ T }}(z.y));
}

fn norm_sqr_{{ C }}(z: {{ R }}) -> {{ T }} {
    return z.x * z.x + z.y * z.y;
}

fn abs_{{ C }}(z: {{ R }}) -> {{ T }} {
    return hypot_{{ T }}(z.x, z.y);
}

fn multiply_{{ C }}(a: {{ R }}, b: {{ R }}) -> {{ R }} {
    return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

{% for name, sign in [("untangle", "-"), ("tangle", "")] %}
// Between a real signal's bins and those of its samples in pairs: `z`, the bin that mirrors it, and their root of unity.
fn {{ name }}_{{ C }}(z: {{ R }}, mirror: {{ R }}, root: {{ R }}) -> {{ R }} {
    return 0.5 * (z + conj_{{ C }}(mirror) + multiply_{{ C }}(z - conj_{{ C }}(mirror), vec2(root.y, {{ sign }}root.x)));
}

{% endfor %}
// `z` times 2 to the power `n`.
fn scale_{{ C }}(z: {{ R }}, n: i32) -> {{ R }} {
    return vec2(scale_{{ T }}(z.x, n), scale_{{ T }}(z.y, n));
}

// The power of 2 of the larger part.
fn exponent_{{ C }}(z: {{ R }}) -> i32 {
    return i32(max(magnitude_{{ T }}(z.x), magnitude_{{ T }}(z.y)) >> {{ fraction }}u) - {{ bias }};
}

// Both are brought near 1 first, so that no square leaves the range.
fn divide_{{ C }}(a: {{ R }}, b: {{ R }}) -> {{ R }} {
    let top = scale_{{ C }}(a, -exponent_{{ C }}(a));
    let bottom = scale_{{ C }}(b, -exponent_{{ C }}(b));
    let near_one = multiply_{{ C }}(top, conj_{{ C }}(bottom)) / norm_sqr_{{ C }}(bottom);
    return scale_{{ C }}(near_one, exponent_{{ C }}(a) - exponent_{{ C }}(b));
}

fn powi_{{ C }}(z: {{ R }}, exponent: i32) -> {{ R }} {
    let base = select(z, divide_{{ C }}({{ R }}(1, 0), z), exponent < 0);
{{ by_squaring(C, R ~ "(1, 0)", "base", "u32(abs_i32(exponent))") }}
    return power;
}

fn sqrt_{{ C }}(z: {{ R }}) -> {{ R }} {
    let halved = exponent_{{ C }}(z) >> 1u;
    let near_one = scale_{{ C }}(z, -2 * halved);
    let larger = scale_{{ T }}(sqrt(0.5 * (sqrt(norm_sqr_{{ C }}(near_one)) + abs(near_one.x))), halved);
    let smaller = select(abs(z.y) / (2.0 * larger), 0.0, is_zero_{{ T }}(larger));
    let parts = select(vec2(larger, smaller), vec2(smaller, larger), is_sign_negative_{{ T }}(z.x));
    return vec2(parts.x, copysign_{{ T }}(parts.y, z.y));
}

fn exp_{{ C }}(z: {{ R }}) -> {{ R }} {
    // The magnitude may overflow where neither part does.
    let halves = exp_scaled_{{ T }}(z.x, -1) * cos_sin_{{ T }}(z.y);
    return 2.0 * vec2(opaque_{{ T }}(halves.x), select(opaque_{{ T }}(halves.y), z.y, is_zero_{{ T }}(z.y)));
}

{% if single %}
fn arg_c32(z: vec2<f32>) -> f32 {
    return atan2_f32(z.y, z.x);
}

fn ln_c32(z: vec2<f32>) -> vec2<f32> {
    return vec2(ln_f32(abs_c32(z)), arg_c32(z));
}

{% endif %}
