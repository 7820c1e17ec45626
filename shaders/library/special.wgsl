{# The functions that only f32 has. #}
{% from "library/series.wgsl" import series %}
// Whether the magnitude is below `limit`, as that of NaN is not.
fn is_within_f32(x: f32, limit: f32) -> bool {
    return magnitude_f32(x) < magnitude_f32(limit);
}

fn exp_m1_f32(x: f32) -> f32 {
    let near = x + x * x * ({{ series("x", inverse_factorials[2:10]) }});
    return select(exp_f32(x) - 1.0, near, is_within_f32(x, 0.7));
}

// 2 to the power `x + rest`, where `rest` is small beside `x`.
fn exp2_sum_f32(x: f32, rest: f32) -> f32 {
    let held = clamp(x, -250.0, 250.0);
    let twos = round(held + rest);
    return scale_f32(1.0 + exp_m1_near_f32((opaque_f32(held - twos) + rest) * 0.6931471805599453), i32(twos));
}

fn exp2_f32(x: f32) -> f32 {
    return select(exp2_sum_f32(x, 0.0), x, is_nan_f32(x));
}

fn ln_1p_f32(x: f32) -> f32 {
    let parts = select(split_near_one_f32(1.0 + x), vec2(x, 0.0), is_within_f32(x - 0.06, 0.35));
    return copysign_f32(logarithm_f32(1.0 + x, ln_of_split_f32(parts)), x);
}

fn log2_f32(x: f32) -> f32 {
    let parts = split_near_one_f32(x);
    return logarithm_f32(x, parts.y + ln_1p_near_f32(parts.x) * 1.4426950408889634);
}

fn log10_f32(x: f32) -> f32 {
    let parts = split_near_one_f32(x);
    let small = ln_1p_near_f32(parts.x) * 0.4342944819032518 + parts.y * 4.605038981195214e-6;
    return logarithm_f32(x, parts.y * 0.301025390625 + small);
}

// The upper 12 bits of a significand, so that the product of two is exact.
fn head_f32(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) & 0xfffff000u);
}

// The logarithm to base 2 of the magnitude as a head and a rest, which together have about 30 bits.
fn log2_long_f32(x: f32) -> vec2f {
    let parts = split_near_one_f32(x);
    let f = parts.x;
    let s = f / (2.0 + f);
    let s_head = head_f32(s);
    let below_head = head_f32(2.0 + f);
    let below_rest = f - opaque_f32(below_head - 2.0);
    let s_rest = (opaque_f32(f - s_head * below_head) - s_head * below_rest) / (2.0 + f);
    let ln_rest = 2.0 * s_rest + (s_head + s_rest) * ln_tail_f32(s_head + s_rest);
    let large = opaque_f32(s_head * 2.8857421875);
    let small = s_head * -3.521057078614831e-4 + ln_rest * 1.4426950408889634;
    let head = head_f32(parts.y + large + small);
    return vec2(head, opaque_f32(opaque_f32(parts.y - head) + large) + small);
}

fn powf_f32(x: f32, y: f32) -> f32 {
    let log = log2_long_f32(x);
    let held = clamp(y, -1e30, 1e30);
    let large = head_f32(held) * log.x;
    let small = opaque_f32(held - head_f32(held)) * log.x + held * log.y;
    var size = exp2_sum_f32(large, select(small, 0.0, abs(large) > 200.0));
    if is_zero_f32(x) | is_infinite_f32(x) {
        size = select(0.0, highest_f32(), is_zero_f32(x) == is_sign_negative_f32(y));
    }
    let is_whole = equal_f32(trunc(y), y);
    let is_odd = is_whole & is_finite_f32(y) & (trunc(y * 0.5) != y * 0.5);
    let is_undefined = is_nan_f32(x) | is_nan_f32(y) | ((rank_f32(x) < 0) & is_finite_f32(x) & !is_whole);
    // The sign is chosen first: LLVM can miscompile a choice between a number and its `copysign`.
    let power = select(copysign_f32(size, select(0.0, x, is_odd)), nan_f32(), is_undefined);
    return select(power, 1.0, is_zero_f32(y) | equal_f32(x, 1.0));
}

// A rough root of a number from 1 to 8, and one step of Newton's method.
fn cbrt_f32(x: f32) -> f32 {
    let parts = split_f32(x);
    let thirds = (i32(parts.y) + 150) / 3 - 50;
    let near_one = parts.x * f32(1u << u32(i32(parts.y) - 3 * thirds));
    let rough = exp2(log2(near_one) / 3.0);
    let root = rough - opaque_f32(rough - near_one / (rough * rough)) / 3.0;
    return select(x, copysign_f32(scale_f32(root, thirds), x), is_finite_f32(x) & !is_zero_f32(x));
}

fn cosh_f32(x: f32) -> f32 {
    let half = exp_scaled_f32(abs_f32(x), -1);
    return half + 0.25 / half;
}

fn sinh_f32(x: f32) -> f32 {
    let half = exp_scaled_f32(abs_f32(x), -1);
    let square = x * x;
    let near = x + x * square * ({{ series("square", inverse_factorials[3:12:2]) }});
    return select(copysign_f32(half - 0.25 / half, x), near, is_within_f32(x, 1.0));
}

// Interpolated at Chebyshev points up to 3/4. Beyond, little of the error of WGSL's `exp` reaches the result.
fn tanh_f32(x: f32) -> f32 {
    let size = min(abs(x), 10.0);
    let square = size * size;
    let near = size + size * square * ({{ series("square", ["-0.333333321", "0.133331796", "-0.0539358535", "0.0216153189",
        "-0.00793380762", "0.00190950245"]) }});
    return select(copysign_f32(select(1.0 - 2.0 / (exp(2.0 * size) + 1.0), near, size < 0.75), x), x, is_nan_f32(x));
}

// Past 10^8 the root under the logarithm is the number itself, and 1 more or less does not count.
fn asinh_f32(x: f32) -> f32 {
    let size = abs_f32(x);
    let is_near = is_within_f32(x, 1e8);
    let above_one = select(size, size + size * size / (1.0 + sqrt(1.0 + size * size)), is_near);
    return copysign_f32(ln_1p_f32(above_one) + select(0.6931471805599453, 0.0, is_near), x);
}

fn acosh_f32(x: f32) -> f32 {
    let above = opaque_f32(x - 1.0);
    let is_near = is_within_f32(x, 1e8);
    let above_one = select(x, above + sqrt(above * (above + 2.0)), is_near);
    return select(ln_1p_f32(above_one) + select(0.6931471805599453, 0.0, is_near), nan_f32(), bitcast<i32>(x) < rank_f32(1.0));
}

fn atanh_f32(x: f32) -> f32 {
    let size = abs_f32(x);
    let inside = 0.5 * ln_1p_f32(2.0 * size / opaque_f32(1.0 - size));
    return copysign_f32(select(select(nan_f32(), highest_f32(), magnitude_f32(x) == magnitude_f32(1.0)), inside, is_within_f32(x, 1.0)), x);
}

// Taylor's series up to 1. Beyond, e^(x²) (1 - erf x) is interpolated in 1 / (1 + x), at seven Chebyshev points up to 4.
fn erf_f32(x: f32) -> f32 {
    let size = min(abs(x), 4.0);
    let square = size * size;
    let beyond_first = {% for n in range(1, 10) %}{{ inverse_factorials[n] / (2 * n + 1) }} - square * ({% endfor %}{{ inverse_factorials[10] / 21 }}{{ ")" * 9 }};
    let near = size * (1.1283791670955126 - 1.1283791670955126 * square * beyond_first);
    let t = 1.0 / (1.0 + size);
    let rest = {{ series("t", ["-4.11914566e-4", "0.573460808", "0.47695016", "0.72082189", "-1.50594892", "0.924167923", "-0.181351485"]) }};
    return select(copysign_f32(select(1.0 - exp(-square) * rest, near, size < 1.0), x), x, is_nan_f32(x));
}

