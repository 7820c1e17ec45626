{# Rounding, quotients and roots of floats. #}
{% from "library/series.wgsl" import by_squaring %}
fn signum_{{ T }}(x: {{ T }}) -> {{ T }} {
    return select(copysign_{{ T }}(1.0, x), x, is_nan_{{ T }}(x));
}

{% set trunc = "trunc" if single else "trunc_f64" %}
{% if not single %}
// Some drivers round an f64 as if it had the digits of an f32.
fn trunc_f64(x: f64) -> f64 {
    let exponent = i32(magnitude_f64(x) >> 52u) - 1023;
    let cut = select(u32(max(52 - exponent, 0)), 63u, exponent < 0);
    return bitcast<f64>((bitcast<u64>(x) >> cut) << cut);
}

{% endif %}
fn floor_{{ T }}(x: {{ T }}) -> {{ T }} {
    let whole = {{ trunc }}(x);
    return select(whole, whole - 1.0, less_{{ T }}(x, whole));
}

fn ceil_{{ T }}(x: {{ T }}) -> {{ T }} {
    return negate_{{ T }}(floor_{{ T }}(negate_{{ T }}(x)));
}

fn round_{{ T }}(x: {{ T }}) -> {{ T }} {
    let whole = {{ trunc }}(x);
    return select(whole, whole + copysign_{{ T }}(1.0, x), is_finite_{{ T }}(x) & (abs(x - whole) >= 0.5));
}

{% if not single %}
fn round_ties_even_f64(x: f64) -> f64 {
    return select(round_f64(x), 2.0 * round_f64(0.5 * x), equal_f64(abs(x - trunc_f64(x)), 0.5));
}

{% endif %}
fn fract_{{ T }}(x: {{ T }}) -> {{ T }} {
    return x - {{ trunc }}(x);
}

{% if single %}
// A device may multiply by the reciprocal, and that of a divisor past 2^126 is flushed to zero.
fn divide_f32(a: f32, b: f32) -> f32 {
    let shrink = select(1.0, 0.25, abs(b) > 8e37);
    return (a * shrink) / (b * shrink);
}

{% endif %}
// Exact, by long division of the significands, as many bits at a time as a word has room for.
fn remainder_{{ T }}(a: {{ T }}, b: {{ T }}) -> {{ T }} {
    let exists = is_finite_{{ T }}(a) & !is_nan_{{ T }}(b) & !is_zero_{{ T }}(b);
    var rest = select(nan_{{ T }}(), a, exists);
    if exists & (magnitude_{{ T }}(a) >= magnitude_{{ T }}(b)) {
        let top = split_{{ T }}(a);
        let bottom = split_{{ T }}(b);
        let divisor = {{ U }}(bottom.x * {{ 2 ** fraction }}.0);
        var left = {{ U }}(top.x * {{ 2 ** fraction }}.0) % divisor;
        for (var places = i32(top.y - bottom.y); places > 0; places -= {{ bits - fraction - 1 }}) {
            left = (left << u32(min(places, {{ bits - fraction - 1 }}))) % divisor;
        }
        rest = copysign_{{ T }}(scale_{{ T }}({{ T }}(left), i32(bottom.y) - {{ fraction }}), a);
    }
    return rest;
}

fn rem_euclid_{{ T }}(a: {{ T }}, b: {{ T }}) -> {{ T }} {
    let left = remainder_{{ T }}(a, b);
    return select(left, left + abs(b), rank_{{ T }}(left) < 0);
}

// The quotient is rounded and not cut, as a device's division may fall just short of a whole number.
fn div_euclid_{{ T }}(a: {{ T }}, b: {{ T }}) -> {{ T }} {
    let left = remainder_{{ T }}(a, b);
    let quotient = {{ "divide_f32(a, b)" if single else "a / b" }};
    let whole = round_{{ T }}(quotient - {{ "divide_f32(left, b)" if single else "left / b" }});
    return select(quotient, select(whole, whole - signum_{{ T }}(b), rank_{{ T }}(left) < 0), is_finite_{{ T }}(left));
}

fn powi_{{ T }}(x: {{ T }}, exponent: i32) -> {{ T }} {
{{ by_squaring(T, T ~ "(1)", "select(x, 1.0 / x, exponent < 0)", "u32(abs_i32(exponent))") }}
    return power;
}

// A subnormal number's bits count units of 2^{{ 1 - bias - fraction }}.
fn sqrt_{{ T }}(x: {{ T }}) -> {{ T }} {
    let bits = bitcast<{{ U }}>(x);
    let is_subnormal = (bits >> {{ fraction }}u) == 0;
    let root = sqrt(select(x, {{ T }}(bits){{ " * 2.0" if single }}, is_subnormal));
    return select(root * select({{ T }}(1), 0x1p-{{ (bias + fraction) // 2 }}, is_subnormal), nan_{{ T }}(), rank_{{ T }}(x) < 0);
}

fn hypot_{{ T }}(a: {{ T }}, b: {{ T }}) -> {{ T }} {
    let is_first = magnitude_{{ T }}(a) > magnitude_{{ T }}(b);
    let larger = abs_{{ T }}(select(b, a, is_first));
    let smaller = select(a, b, is_first);
    let long = split_{{ T }}(larger);
    let short = split_{{ T }}(smaller);
    let across = scale_{{ T }}(short.x, i32(short.y - long.y));
    let length = scale_{{ T }}(sqrt(long.x * long.x + across * across), i32(long.y));
    let special = select(larger, highest_{{ T }}(), is_infinite_{{ T }}(smaller));
    return select(special, length, is_finite_{{ T }}(larger) & !is_zero_{{ T }}(smaller));
}

