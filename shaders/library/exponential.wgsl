{# Powers of e and logarithms. WGSL's lose bits with the argument's size and near 1, and Vulkan has none for f64. #}
{% from "library/series.wgsl" import series, odd_reciprocals %}
{# ln 2 in two parts, of which the first is short enough for its product with an exponent to be exact. #}
{% set ln2 = ["0.69317626953125", "-2.9088971132296138e-5"] if single else ["0.6931471805601177", "-1.7239444525614835e-13"] %}
// e^x - 1 for x up to half of ln 2 either way.
fn exp_m1_near_{{ T }}(x: {{ T }}) -> {{ T }} {
    return x + x * x * ({{ series("x", inverse_factorials[2:8 if single else 14]) }});
}

// e^x times 2 to the power `n`.
fn exp_scaled_{{ T }}(x: {{ T }}, n: i32) -> {{ T }} {
    let held = clamp(x, -{{ bias }}.0, {{ bias }}.0);
    let twos = round(held * 1.4426950408889634);
    let left = opaque_{{ T }}(held - twos * {{ ln2[0] }}) - twos * {{ ln2[1] }};
    return select(scale_{{ T }}(1.0 + exp_m1_near_{{ T }}(left), i32(twos) + n), x, is_nan_{{ T }}(x));
}

fn exp_{{ T }}(x: {{ T }}) -> {{ T }} {
    return exp_scaled_{{ T }}(x, 0);
}

// What ln((1 + s) / (1 - s)) has beyond 2s, over s.
fn ln_tail_{{ T }}(s: {{ T }}) -> {{ T }} {
    let square = s * s;
    return 2.0 * square * ({{ odd_reciprocals("square", 5 if single else 10) }});
}

// ln(1 + x) for 1 + x from the root of a half to the root of 2.
fn ln_1p_near_{{ T }}(x: {{ T }}) -> {{ T }} {
{% if single %}
    // Interpolated at Chebyshev points, which spares the division.
    return x + x * x * ({{ series("x", ["-0.499999976", "0.333333301", "-0.250007818", "0.2000123", "-0.166266184", "0.142049536",
        "-0.131279666", "0.127220765", "-0.0767161147"]) }});
{% else %}
    let s = x / (2.0 + x);
    return x - s * (x - ln_tail_{{ T }}(s));
{% endif %}
}

// The magnitude as 1 + `x` in that range, times 2 to the power `y`.
fn split_near_one_{{ T }}(x: {{ T }}) -> vec2<{{ T }}> {
    let size = magnitude_{{ T }}(x);
    let is_subnormal = size < ({{ U }}(1) << {{ fraction }}u);
    let bits = select(size, bitcast<{{ U }}>({{ T }}(size)), is_subnormal);
    let twos = bitcast<{{ I }}>(bits - magnitude_{{ T }}(0.7071067811865476)) >> {{ fraction }}u;
    let centred = bitcast<{{ T }}>(bits - (bitcast<{{ U }}>(twos) << {{ fraction }}u));
    return vec2(opaque_{{ T }}(centred - 1.0), {{ T }}(i32(twos) - select(0, {{ bias + fraction - 1 }}, is_subnormal)));
}

// `usual`, unless `x` is no positive finite number.
fn logarithm_{{ T }}(x: {{ T }}, usual: {{ T }}) -> {{ T }} {
    let of_positive = select(x, usual, is_finite_{{ T }}(x));
    return select(select(of_positive, nan_{{ T }}(), is_sign_negative_{{ T }}(x)), lowest_{{ T }}(), is_zero_{{ T }}(x));
}

fn ln_of_split_{{ T }}(parts: vec2<{{ T }}>) -> {{ T }} {
    return parts.y * {{ ln2[0] }} + (parts.y * {{ ln2[1] }} + ln_1p_near_{{ T }}(parts.x));
}

fn ln_{{ T }}(x: {{ T }}) -> {{ T }} {
    return logarithm_{{ T }}(x, ln_of_split_{{ T }}(split_near_one_{{ T }}(x)));
}

