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
// Those of the tile's rows, and then of its columns.
var<workgroup> scales: array<i32, {{ tile.rows + tile.columns }}>;

// A matrix's scales follow its two planes.
fn fetch_scales(origin: vec2u, top: u32, left: u32, lane: u32) {
{% for name, start, first, lines, count, place in [["a", "x", "top", "m", tile.rows, 0], ["b", "y", "left", "n", tile.columns, tile.rows]] %}
    for (var i = lane; i < {{ count }}u; i += {{ tile.invocations }}u) {
        let line = min({{ first }} + i, params.{{ lines }} - 1u);
        scales[{{ place }}u + i] = bitcast<i32>({{ name }}[origin.{{ start }} + 2u * params.{{ name }}.plane + line / 4u][line % 4u]);
    }
{% endfor %}
}

// Of a quad at this place in the tile.
fn unscale(row: u32, column: u32, sums: vec4f) -> vec4f {
    let both = scales[row] + vec4i({% for j in range(4) %}scales[column + {{ tile.rows + j * gap }}u], {% endfor %});
    // In two halves, as f32 may hold the result and not the factor.
    let half = min(both >> vec4u(1u), vec4i(126));
    let bits = bitcast<vec4u>(ldexp(ldexp(sums, half), min(both - half, vec4i(127))));
    return bitcast<vec4f>(bits | select(vec4u(), vec4u(0x7fc00000u), both > vec4i({{ not_finite // 2 }})));
}
{% endmacro %}
