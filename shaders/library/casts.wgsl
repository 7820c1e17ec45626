{# The conversions for which WGSL's own differs from Rust's `as`, and f16, which is held as its bits. #}
fn widen_f16(bits: u32) -> f32 {
    let size = bits & 0x7fffu;
    let normal = bitcast<f32>((size << 13u) + (112u << 23u));
    // A subnormal number has no leading 1. Taking that away makes only such a number smaller.
    let finite = bitcast<u32>(min(normal, 2.0 * normal - 0x1p-14));
    return bitcast<f32>(select(finite, finite | 0x7f800000u, size >= 0x7c00u) | ((bits & 0x8000u) << 16u));
}

fn sort_key_f16(x: u32) -> i32 {
    return sort_key_f32(widen_f16(x));
}

// To the nearest f16, and to the even one when halfway. WGSL's own may round either way, and need not keep infinity.
fn narrow_f32(x: f32) -> u32 {
    let size = magnitude_f32(x);
    let normal = min((size - (112u << 23u) + 0xfffu + ((size >> 13u) & 1u)) >> 13u, 0x7c00u);
    // The sum's last place is that of a subnormal f16.
    let subnormal = bitcast<u32>(abs(x) + 0.5) - 0x3f000000u;
    let narrow = select(select(normal, subnormal, size < (113u << 23u)), 0x7e00u, is_nan_f32(x));
    return narrow | ((bitcast<u32>(x) >> 16u) & 0x8000u);
}

// As `widen_f16`, on a device that has passed a trial. One may lose a NaN's sign.
fn unpack_f16(bits: u32) -> f32 {
    return copysign_f32(unpack2x16float(bits).x, bitcast<f32>(bits << 16u));
}

// As `narrow_f32`, on such a device. One may make any NaN.
fn pack_f32(x: f32) -> u32 {
    return min(pack2x16float(vec2(abs(x), 0.0)), 0x7e00u) | ((bitcast<u32>(x) >> 16u) & 0x8000u);
}

{% for T in ["f32", "f64"] %}
{% for to, bits in [("i32", 31), ("u32", 32), ("i64", 63), ("u64", 64)] %}
fn {{ to }}_from_{{ T }}(x: {{ T }}) -> {{ to }} {
    let not_below = select({{ to }}(x), lowest_{{ to }}(), x <= {{ "-0x1p" ~ bits if to[0] == "i" else "0.0" }});
    return select(select(not_below, highest_{{ to }}(), x >= 0x1p{{ bits }}), {{ to }}(0), is_nan_{{ T }}(x));
}

{% endfor %}
fn u8_from_{{ T }}(x: {{ T }}) -> u32 {
    return select(u32(clamp(x, 0.0, 255.0)), 0u, is_nan_{{ T }}(x));
}

{% endfor %}
{% for T in ["i32", "u32", "i64", "u64"] %}
fn u8_from_{{ T }}(x: {{ T }}) -> u32 {
    return u32(x) & 255u;
}

{% endfor %}
{# A number is extended by its own sign. #}
{% for T, to in [("i32", "u64"), ("u32", "i64")] %}
fn {{ to }}_from_{{ T }}(x: {{ T }}) -> {{ to }} {
    return bitcast<{{ to }}>({{ T[0] }}64(x));
}

{% endfor %}
