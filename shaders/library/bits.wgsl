{# Floats by their bits. A compiler may assume that every float is finite, and flush the subnormal ones, but it must get
   integers right. #}
{% set sign = "(" ~ U ~ "(1) << " ~ (bits - 1) ~ "u)" %}
{% set infinity = "(" ~ U ~ "(" ~ (2 * bias + 1) ~ ") << " ~ fraction ~ "u)" %}
// The compiler cannot see through the zero, so the result may be infinite, and no arithmetic is moved across it.
fn from_bits_{{ T }}(bits: {{ U }}) -> {{ T }} {
    return bitcast<{{ T }}>(bits | {{ U }}(params.span.zero));
}

// `x`, rounded here and not merged with what is done to it next.
fn opaque_{{ T }}(x: {{ T }}) -> {{ T }} {
    return from_bits_{{ T }}(bitcast<{{ U }}>(x));
}

fn highest_{{ T }}() -> {{ T }} {
    return from_bits_{{ T }}({{ infinity }});
}

fn lowest_{{ T }}() -> {{ T }} {
    return from_bits_{{ T }}({{ infinity }} | {{ sign }});
}

fn nan_{{ T }}() -> {{ T }} {
    return from_bits_{{ T }}({{ infinity }} | ({{ U }}(1) << {{ fraction - 1 }}u));
}

fn magnitude_{{ T }}(x: {{ T }}) -> {{ U }} {
    return bitcast<{{ U }}>(x) & ~{{ sign }};
}

{% for name, symbol, limit in [("is_nan", ">", infinity), ("is_infinite", "==", infinity), ("is_finite", "<", infinity), ("is_zero", "==", "0")] %}
fn {{ name }}_{{ T }}(x: {{ T }}) -> bool {
    return magnitude_{{ T }}(x) {{ symbol }} {{ limit }};
}

{% endfor %}
fn is_sign_negative_{{ T }}(x: {{ T }}) -> bool {
    return bitcast<{{ I }}>(x) < 0;
}

fn abs_{{ T }}(x: {{ T }}) -> {{ T }} {
    return bitcast<{{ T }}>(magnitude_{{ T }}(x));
}

fn copysign_{{ T }}(x: {{ T }}, signed: {{ T }}) -> {{ T }} {
    return bitcast<{{ T }}>(magnitude_{{ T }}(x) | (bitcast<{{ U }}>(signed) & {{ sign }}));
}

fn negate_{{ T }}(x: {{ T }}) -> {{ T }} {
    return bitcast<{{ T }}>(bitcast<{{ U }}>(x) ^ {{ sign }});
}

// An integer that orders numbers as they are ordered, and is 0 for both zeros.
fn rank_{{ T }}(x: {{ T }}) -> {{ I }} {
    let size = {{ I }}(magnitude_{{ T }}(x));
    return select(size, -size, is_sign_negative_{{ T }}(x));
}

{% for name, symbol in [("equal", "=="), ("less", "<"), ("less_equal", "<=")] %}
fn {{ name }}_{{ T }}(a: {{ T }}, b: {{ T }}) -> bool {
    return (rank_{{ T }}(a) {{ symbol }} rank_{{ T }}(b)) & (max(magnitude_{{ T }}(a), magnitude_{{ T }}(b)) <= {{ infinity }});
}

{% endfor %}
fn not_equal_{{ T }}(a: {{ T }}, b: {{ T }}) -> bool {
    return !equal_{{ T }}(a, b);
}

// As the rank, but -0 is below 0.
fn order_{{ T }}(x: {{ T }}) -> {{ I }} {
    let bits = bitcast<{{ I }}>(x);
    return bits ^ {{ I }}({{ U }}(bits >> {{ bits - 1 }}u) >> 1u);
}

{% for name, to, back in [("least", "+", "-"), ("most", "-", "+")] %}
// As the order, but the NaNs at one end wrap around to the other, so that any NaN beats every number.
fn {{ name }}_key_{{ T }}(x: {{ T }}) -> {{ I }} {
    return order_{{ T }}(x) {{ to }} {{ I }}({{ 2 ** fraction - 1 }});
}

fn of_{{ name }}_key_{{ I }}(key: {{ I }}) -> {{ T }} {
    let bits = key {{ back }} {{ I }}({{ 2 ** fraction - 1 }});
    return bitcast<{{ T }}>(select(bits, bits ^ highest_{{ I }}(), bits < 0));
}

{% endfor %}
{% for name, symbol in [("minimum", "<"), ("maximum", ">")] %}
fn {{ name }}_{{ T }}(a: {{ T }}, b: {{ T }}) -> {{ T }} {
    return select(b, a, is_nan_{{ T }}(a) | (!is_nan_{{ T }}(b) & (order_{{ T }}(a) {{ symbol }} order_{{ T }}(b))));
}

{% endfor %}
// The magnitude of a finite number but zero as `x` from 1 to 2, times 2 to the power `y`.
fn split_{{ T }}(x: {{ T }}) -> vec2<{{ T }}> {
    let size = magnitude_{{ T }}(x);
    let is_subnormal = (size >> {{ fraction }}u) == 0;
    let bits = select(size, bitcast<{{ U }}>({{ T }}(size)), is_subnormal);
    let exponent = i32(bits >> {{ fraction }}u) - select({{ bias }}, {{ 2 * bias + fraction - 1 }}, is_subnormal);
    return vec2(bitcast<{{ T }}>((bits & ~{{ infinity }}) | ({{ U }}({{ bias }}) << {{ fraction }}u)), {{ T }}(exponent));
}

// `x` times 2 to the power `n`, in two steps, as that power may be out of range where the result is not.
fn scale_{{ T }}(x: {{ T }}, n: i32) -> {{ T }} {
    let held = clamp(n, {{ 2 - 2 * bias }}, {{ 2 * bias }});
    let first = bitcast<{{ T }}>({{ U }}((held >> 1u) + {{ bias }}) << {{ fraction }}u);
    return opaque_{{ T }}(x * first) * bitcast<{{ T }}>({{ U }}(held - (held >> 1u) + {{ bias }}) << {{ fraction }}u);
}

// The order of a sort: both zeros are equal, and so are all NaNs, which come last.
fn sort_key_{{ T }}(x: {{ T }}) -> {{ I }} {
    return select(rank_{{ T }}(x), highest_{{ I }}(), is_nan_{{ T }}(x));
}

