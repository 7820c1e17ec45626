{# Integers, as Rust's wrapping methods have them. A u8 is a u32 whose upper bits are zero. #}
{% from "library/series.wgsl" import by_squaring %}
{% set signed = T[0] == "i" %}
{% set mask = " & 255u" if T == "u8" else "" %}
fn highest_{{ T }}() -> {{ R }} {
    return {{ "255u" if T == "u8" else R ~ "(~u" ~ bits ~ "(0) >> 1u)" if signed else "~" ~ R ~ "(0)" }};
}

fn lowest_{{ T }}() -> {{ R }} {
    return {{ "~highest_" ~ T ~ "()" if signed else R ~ "(0)" }};
}

{% if T == "u8" %}
{% for name, symbol in [("add", "+"), ("subtract", "-"), ("multiply", "*")] %}
fn {{ name }}_u8(a: u32, b: u32) -> u32 {
    return (a {{ symbol }} b) & 255u;
}

{% endfor %}
{% endif %}
fn not_{{ T }}(x: {{ R }}) -> {{ R }} {
    return ~x{{ mask }};
}

fn shift_left_{{ T }}(x: {{ R }}, by: {{ R }}) -> {{ R }} {
    return (x << (u32(by) & {{ bits - 1 }}u)){{ mask }};
}

fn shift_right_{{ T }}(x: {{ R }}, by: {{ R }}) -> {{ R }} {
    return x >> (u32(by) & {{ bits - 1 }}u);
}

fn minimum_{{ T }}(a: {{ R }}, b: {{ R }}) -> {{ R }} {
    return min(a, b);
}

fn maximum_{{ T }}(a: {{ R }}, b: {{ R }}) -> {{ R }} {
    return max(a, b);
}

fn abs_{{ T }}(x: {{ R }}) -> {{ R }} {
    return {{ "select(x, -x, x < 0)" if signed else "x" }};
}

fn signum_{{ T }}(x: {{ R }}) -> {{ R }} {
    return {{ "clamp(x, -1, 1)" if signed else "min(x, 1)" }};
}

// The divisor, or 1 where the quotient does not exist. WGSL says the same, but naga leaves it out of its GLSL.
fn divisor_{{ T }}(a: {{ R }}, b: {{ R }}) -> {{ R }} {
    return select(b, {{ R }}(1), (b == 0){% if signed %} | ((a == lowest_{{ T }}()) & (b == -1)){% endif %});
}

fn divide_{{ T }}(a: {{ R }}, b: {{ R }}) -> {{ R }} {
    return a / divisor_{{ T }}(a, b);
}

// Vulkan leaves `%` of negative numbers undefined.
fn remainder_{{ T }}(a: {{ R }}, b: {{ R }}) -> {{ R }} {
    let divisor = divisor_{{ T }}(a, b);
    return a - a / divisor * divisor;
}

fn rem_euclid_{{ T }}(a: {{ R }}, b: {{ R }}) -> {{ R }} {
    let left = remainder_{{ T }}(a, b);
    return {{ "select(left, left + abs_" ~ T ~ "(b), left < 0)" if signed else "left" }};
}

fn div_euclid_{{ T }}(a: {{ R }}, b: {{ R }}) -> {{ R }} {
    return divide_{{ T }}(a, b){% if signed %} - select({{ R }}(0), signum_{{ T }}(b), remainder_{{ T }}(a, b) < 0){% endif %};
}

{% if signed %}
// The end of the range that has the sign of `x`.
fn extreme_{{ T }}(x: {{ R }}) -> {{ R }} {
    return select(highest_{{ T }}(), lowest_{{ T }}(), x < 0);
}

{% endif %}
fn saturating_add_{{ T }}(a: {{ R }}, b: {{ R }}) -> {{ R }} {
{% if signed %}
    let sum = a + b;
    return select(sum, extreme_{{ T }}(a), ((a ^ sum) & (b ^ sum)) < 0);
{% else %}
    return {{ "min(a + b, 255u)" if T == "u8" else "min(a, ~b) + b" }};
{% endif %}
}

fn saturating_sub_{{ T }}(a: {{ R }}, b: {{ R }}) -> {{ R }} {
{% if signed %}
    let difference = a - b;
    return select(difference, extreme_{{ T }}(a), ((a ^ b) & (a ^ difference)) < 0);
{% else %}
    return max(a, b) - b;
{% endif %}
}

fn saturating_mul_{{ T }}(a: {{ R }}, b: {{ R }}) -> {{ R }} {
{% if T == "u8" %}
    return min(a * b, 255u);
{% elif signed %}
    let extreme = extreme_{{ T }}(a ^ b);
    let most = divide_u{{ bits }}(u{{ bits }}(abs_{{ T }}(extreme)), u{{ bits }}(abs_{{ T }}(b)));
    return select(a * b, extreme, (b != 0) & (u{{ bits }}(abs_{{ T }}(a)) > most));
{% else %}
    return select(a * b, highest_{{ T }}(), a > divide_{{ T }}(highest_{{ T }}(), b));
{% endif %}
}

fn pow_{{ T }}(x: {{ R }}, exponent: u32) -> {{ R }} {
{{ by_squaring(T, R ~ "(1)", "x", "exponent") }}
    return power{{ mask }};
}

{% set high = "u32(x >> 32u)" %}
fn count_ones_{{ T }}(x: {{ R }}) -> u32 {
    return countOneBits(u32(x)){% if bits == 64 %} + countOneBits({{ high }}){% endif %};
}

fn leading_zeros_{{ T }}(x: {{ R }}) -> u32 {
{% if bits == 64 %}
    return countLeadingZeros({{ high }}) + select(0u, countLeadingZeros(u32(x)), {{ high }} == 0u);
{% else %}
    return countLeadingZeros(u32(x)) - {{ 32 - bits }}u;
{% endif %}
}

fn trailing_zeros_{{ T }}(x: {{ R }}) -> u32 {
{% if bits == 64 %}
    return countTrailingZeros(u32(x)) + select(0u, countTrailingZeros({{ high }}), u32(x) == 0u);
{% else %}
    return min(countTrailingZeros(u32(x)), {{ bits }}u);
{% endif %}
}

{% if T in ["u32", "u64"] %}
// The upper half of the product, from the four products of halves.
fn multiply_high_{{ T }}(a: {{ R }}, b: {{ R }}) -> {{ R }} {
    let half = highest_{{ T }}() >> {{ bits // 2 }}u;
    let middle = (a >> {{ bits // 2 }}u) * (b & half) + (((a & half) * (b & half)) >> {{ bits // 2 }}u);
    let carried = (a & half) * (b >> {{ bits // 2 }}u) + (middle & half);
    return (a >> {{ bits // 2 }}u) * (b >> {{ bits // 2 }}u) + (middle >> {{ bits // 2 }}u) + (carried >> {{ bits // 2 }}u);
}

{% endif %}
{% if T == "u32" %}
// `i % period`, with no division for the first three periods.
fn wrap_u32(i: u32, period: u32) -> u32 {
    var left = min(i, i - period);
    left = min(left, left - period);
    if left >= period {
        left %= period;
    }
    return left;
}

{% endif %}
{% if signed %}
// An index that counts from the end of an axis if it is negative.
fn from_start_{{ T }}(index: {{ R }}, size: u32) -> {{ R }} {
    return select(index, index + {{ R }}(size), index < 0);
}

{% endif %}
