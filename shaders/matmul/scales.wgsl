{# How the split mode brings a line into f16's range and back. It multiplies by the power of two that puts the line's
   largest magnitude between 2^14 and 2^15, which is exact. A line's `scale` is the exponent that undoes that. #}
{% set not_finite = 4096 %}

{% macro find() %}
fn scale_of(largest: f32) -> i32 {
    let exponent = i32(bitcast<u32>(largest) >> 23u & 0xffu);
    return select(max(exponent - 127 - 14, -126), {{ not_finite }}, exponent == 0xff);
}
{% endmacro %}

{% macro undo() %}
// A matrix's scales follow its two planes.
{% for name, lines in [["a", "m"], ["b", "n"]] %}
fn scale_{{ name }}(origin: u32, line: u32) -> i32 {
    let at = min(line, params.{{ lines }} - 1u);
    return bitcast<i32>({{ name }}[origin + 2u * params.{{ name }}.plane + at / 4u][at % 4u]);
}

{% endfor %}
fn unscale(origin: vec2u, row: u32, column: u32, sums: vec4f) -> vec4f {
    let scales = scale_a(origin.x, row) + vec4i({% for j in range(4) %}scale_b(origin.y, column + {{ j * gap }}u), {% endfor %});
    // In two halves, as f32 may hold the result and not the factor.
    let half = min(scales / 2, vec4i(126));
    let bits = bitcast<vec4u>(ldexp(ldexp(sums, half), min(scales - half, vec4i(127))));
    return bitcast<vec4f>(bits | select(vec4u(), vec4u(0x7fc00000u), scales > vec4i({{ not_finite // 2 }})));
}
{% endmacro %}
