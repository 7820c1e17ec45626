{# Sines, cosines and angles. WGSL promises its own only to 2^-11 and within one turn, and Vulkan has none for f64. #}
{% from "library/series.wgsl" import series %}
{# A quarter turn in four parts, of which three are short enough for their products with a small count to be exact. #}
{% set quarter = ["1.57080078125", "-4.453584551811218e-6", "-8.706138032721356e-10", "6.223371969669989e-14"] if single
    else ["1.5707963276654482", "-8.705515692000731e-10", "-3.503434396954818e-19", "-1.1351118607522202e-28"] %}
{# The binary digits of 2/π, in hexadecimal, after 64 zeros. #}
{% set digits = "0000000000000000"
    ~ "a2f9836e4e441529fc2757d1f534ddc0db6295993c439041fe5163abdebbc561b7246e3a424dd2e0"
    ~ "06492eea09d1921cfe1deb1cb129a73ee88235f52ebb4484e99c7026b45f7e413991d639835339f4"
    ~ "9c845f8bbdf9283b1ff897ffde05980fef2f118b5a0a6d1f6d367ecf27cb09b74f463f669e5fea2d"
    ~ "7527bac7ebe5f17b3d0739f78a5292ea6bfb5fb11f8d5d0856033046fc7b6babf0cfbc209af4361d" %}
{% set words = 9 if single else 20 %}
// Payne and Hanek's reduction. Of the product with 2/π only three words matter: what lies above them is whole turns.
fn far_quarters_{{ T }}(x: {{ T }}) -> vec2<{{ T }}> {
    var digits = array<{{ U }}, {{ words }}>({% for i in range(words) %}0x{{ digits[i * bits // 4:(i + 1) * bits // 4] }}{{ "u" if single else "lu" }}, {% endfor %});
    let size = magnitude_{{ T }}(x);
    let significand = (size & ~(highest_{{ U }}() << {{ fraction }}u)) | ({{ U }}(1) << {{ fraction }}u);
    let place = min(u32(size >> {{ fraction }}u), {{ 2 * bias }}u) - {{ bias + fraction + 2 - 64 }}u;
    let word = place / {{ bits }}u;
    let shift = place % {{ bits }}u;
{% for i in range(3) %}
    let window{{ i }} = (digits[word + {{ i }}u] << shift) | ((digits[word + {{ i + 1 }}u] >> 1u) >> ({{ bits - 1 }}u - shift));
{% endfor %}
    let carried = multiply_high_{{ U }}(significand, window2);
    let low = significand * window1 + carried;
    let high = significand * window0 + multiply_high_{{ U }}(significand, window1) + {{ U }}(low < carried);
    let count = (high + ({{ U }}(1) << {{ bits - 3 }}u)) >> {{ bits - 2 }}u;
    // What is left is negative if the count was rounded up. Its words are then flipped, so that none cancels another.
    let flip = {{ U }}({{ I }}(high << 2u) >> {{ bits - 1 }}u);
    let lower = {{ T }}(low ^ flip) + {{ T }}((significand * window2) ^ flip) * 0x1p-{{ bits }};
    let left = ({{ T }}(((high ^ flip) << 2u) >> 2u) + lower * 0x1p-{{ bits }}) * (1.5707963267948966 * 0x1p-{{ bits - 2 }});
    return vec2(select(left, -left, flip != 0), {{ T }}(count));
}

// The magnitude as `y` quarter turns, and an angle `x` of at most an eighth either way.
fn quarters_{{ T }}(x: {{ T }}) -> vec2<{{ T }}> {
    var left = abs_{{ T }}(x);
    let count = round(left * 0.6366197723675814);
{% for part in quarter %}
    left = opaque_{{ T }}(left - count * {{ part }});
{% endfor %}
    var quarters = vec2(left, count);
    if magnitude_{{ T }}(x) > magnitude_{{ T }}({{ 1000 if single else 1000000 }}.0) {
        quarters = select(vec2(nan_{{ T }}(), 0.0), far_quarters_{{ T }}(x), is_finite_{{ T }}(x));
    }
    return quarters;
}

// The cosine and the sine of `count` quarter turns and an angle of at most an eighth.
fn turned_{{ T }}(angle: {{ T }}, count: u32) -> vec2<{{ T }}> {
    let square = angle * angle;
    let near = vec2(
        {{ series("square", inverse_factorials[0:11 if single else 17:2], true) }},
        angle - angle * square * ({{ series("square", inverse_factorials[3:10 if single else 18:2], true) }}),
    );
    let within_half = select(near, vec2(-near.y, near.x), (count & 1u) == 1u);
    return select(within_half, -within_half, (count & 2u) == 2u);
}

fn cos_sin_{{ T }}(x: {{ T }}) -> vec2<{{ T }}> {
    let quarters = quarters_{{ T }}(x);
    let point = turned_{{ T }}(quarters.x, u32(quarters.y));
    return vec2(point.x, select(point.y, negate_{{ T }}(point.y), is_sign_negative_{{ T }}(x)));
}

fn cos_{{ T }}(x: {{ T }}) -> {{ T }} {
    return cos_sin_{{ T }}(x).x;
}

fn sin_{{ T }}(x: {{ T }}) -> {{ T }} {
    return cos_sin_{{ T }}(x).y;
}

{% if single %}
fn tan_f32(x: f32) -> f32 {
    let point = cos_sin_f32(x);
    return point.y / point.x;
}

// For `t` from 0 to 1. The polynomials here and below are interpolated at Chebyshev points.
fn atan_near_f32(t: f32) -> f32 {
    let square = t * t;
    return t + t * square * ({{ series("square", ["-0.333333317", "0.199997393", "-0.142785687", "0.110337641", "-0.0865688043",
        "0.0625016944", "-0.035871539", "0.0135077714", "-0.00238699731"]) }});
}

fn atan2_f32(y: f32, x: f32) -> f32 {
    let is_steep = magnitude_f32(y) > magnitude_f32(x);
    let longer = select(x, y, is_steep);
    let shorter = select(y, x, is_steep);
    let long = split_f32(longer);
    let short = split_f32(shorter);
    let is_flat = is_zero_f32(shorter) | (is_infinite_f32(longer) & is_finite_f32(shorter));
    let slope = select(scale_f32(short.x / long.x, i32(short.y - long.y)), 0.0, is_flat);
    let in_octant = atan_near_f32(slope);
    let in_quadrant = select(in_octant, 1.5707963267948966 - in_octant, is_steep);
    let angle = select(in_quadrant, 3.141592653589793 - in_quadrant, is_sign_negative_f32(x));
    return select(copysign_f32(angle, y), longer, is_nan_f32(longer));
}

fn atan_f32(x: f32) -> f32 {
    let size = bitcast<f32>(min(magnitude_f32(x), magnitude_f32(1e20)));
    let in_octant = atan_near_f32(select(size, 1.0 / size, size > 1.0));
    return select(copysign_f32(select(in_octant, 1.5707963267948966 - in_octant, size > 1.0), x), x, is_nan_f32(x));
}

// The arcsine of a magnitude up to a half, and half the arccosine of a larger one.
fn asin_folded_f32(x: f32) -> f32 {
    let size = abs_f32(x);
    let square = select(size * size, opaque_f32(0.5 - 0.5 * size), size > 0.5);
    let sine = select(size, sqrt(square), size > 0.5);
    return sine + sine * square * ({{ series("square", ["0.166666724", "0.0749885507", "0.0450013801", "0.0265545422", "0.0380850236"]) }});
}

fn asin_f32(x: f32) -> f32 {
    let folded = asin_folded_f32(x);
    let angle = select(folded, 1.5707963267948966 - 2.0 * folded, abs_f32(x) > 0.5);
    return select(copysign_f32(angle, x), nan_f32(), magnitude_f32(x) > magnitude_f32(1.0));
}

fn acos_f32(x: f32) -> f32 {
    let folded = copysign_f32(asin_folded_f32(x), x);
    let angle = select(1.5707963267948966 - folded, select(0.0, 3.141592653589793, x < 0.0) + 2.0 * folded, abs_f32(x) > 0.5);
    return select(angle, nan_f32(), magnitude_f32(x) > magnitude_f32(1.0));
}

{% endif %}
