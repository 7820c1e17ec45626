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
    let s = x / (2.0 + x);
    return x - s * (x - ln_tail_{{ T }}(s));
}

// The magnitude as 1 + `x` in that range, times 2 to the power `y`.
fn split_near_one_{{ T }}(x: {{ T }}) -> vec2<{{ T }}> {
    let parts = split_{{ T }}(x);
    let centred = select(parts, vec2(parts.x * 0.5, parts.y + 1.0), parts.x > 1.4142135623730951);
    return vec2(opaque_{{ T }}(centred.x - 1.0), centred.y);
}

// `usual`, unless `x` is no positive finite number.
fn logarithm_{{ T }}(x: {{ T }}, usual: {{ T }}) -> {{ T }} {
    let of_positive = select(x, usual, is_finite_{{ T }}(x));
    return select(select(of_positive, nan_{{ T }}(), is_sign_negative_{{ T }}(x)), lowest_{{ T }}(), is_zero_{{ T }}(x));
}

fn ln_{{ T }}(x: {{ T }}) -> {{ T }} {
    let parts = split_near_one_{{ T }}(x);
    return logarithm_{{ T }}(x, parts.y * {{ ln2[0] }} + (parts.y * {{ ln2[1] }} + ln_1p_near_{{ T }}(parts.x)));
}

