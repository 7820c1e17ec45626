{# What all kernels of a sort know: the elements travel as they are stored, and their keys are worked out when needed. #}
{% import "access.wgsl" as access %}
{% include "span.wgsl" %}
struct Params {
    span: Span,
    lines: u32,
    count: u32,
    // The workgroups along a line, and the tiles that each has: one after the other, or side by side.
    parts: u32,
    tiles: u32,
    // What earlier passes have ordered: so many low bits of the keys, or before a merge stretches of so many elements.
    done: u32,
    // The low bits of the keys that can differ.
    bits: u32,
    // The bits that make a larger element a smaller key, and an element whose key no other's is above.
    flip: u32,
    filler: u32,
{{ access.params() -}}
}

{{ access.declare() -}}
fn key(word: u32) -> u32 {
{% if float_bits %}
    // Both zeros have one key, and NaN has the last in either direction.
    let sign = {{ 2 ** (float_bits - 1) }}u;
    let size = word & (sign - 1u);
    let rank = select(sign + size, sign - size, (word & sign) != 0u);
    return select(rank ^ params.flip, 0xffffffffu, size > {{ "0x7f800000u" if float_bits == 32 else "0x7c00u" }});
{% else %}
    return word ^ params.flip;
{% endif %}
}

fn digit(word: u32, bit: u32) -> u32 {
    return (key(word) >> bit) & 255u;
}

