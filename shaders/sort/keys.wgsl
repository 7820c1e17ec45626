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
alias Word = {{ expression.outputs[0].type.register }};

// All bits of a pattern but its first are alike.
fn stretched(pattern: u32) -> Word {
    return {{ "(u64(pattern) << 32u) | u64(0u - (pattern & 1u))" if expression.outputs[0].type.size == 8 else "pattern" }};
}

fn key(word: Word) -> Word {
{% if float_bits %}
    // Both zeros have one key, and NaN has the last in either direction.
    let sign = Word(1) << {{ float_bits - 1 }}u;
    let size = word & (sign - 1);
    let rank = select(sign + size, sign - size, (word & sign) != 0);
    return select(rank ^ stretched(params.flip), ~Word(0), size > {{ ["0x7c00u", "0x7f800000u", "0x7ff0000000000000lu"][float_bits // 32] }});
{% else %}
    return word ^ stretched(params.flip);
{% endif %}
}

fn digit(word: Word, bit: u32) -> u32 {
    return u32(key(word) >> bit) & 255u;
}

