{# Reads an operand. `seek_a` makes a cursor for a place in a line, and `load_a` reads further along that line.

   A load is one element, or where the layout allows 16 bytes of neighbours: along the line if `along_k`, and else
   from neighbouring lines. #}
{% import "matmul/patches.wgsl" as patches %}

{# The type of a load. The matrix units take eight halves as they are stored. #}
{% macro loaded(side) -%}
{{ sum if side.width == 1 else "vec4u" if side.width == 8 else "vec4<" ~ sum ~ ">" }}
{%- endmacro %}

{% macro declare(side, binding) %}
{% set name = side.name %}
{% set stored = {1: "u32", 4: "vec2u", 8: "vec4u"}[side.width] if halves else loaded(side) %}
@group(0) @binding({{ binding }}) var<storage, read> {{ name }}: array<{{ stored }}>;

fn read_{{ name }}(at: u32) -> {{ loaded(side) }} {
{% if halves and side.width == 1 %}
    return unpack2x16float({{ name }}[at / 2u] >> (at % 2u * 16u)).x;
{% elif halves and side.width == 4 %}
    return vec4f(unpack2x16float({{ name }}[at].x), unpack2x16float({{ name }}[at].y));
{% else %}
    return {{ name }}[at];
{% endif %}
}

{% if side.patches %}
{{ patches.declare(side, loaded(side)) }}
{% else %}
fn seek_{{ name }}(origin: u32, line: u32, k: u32) -> u32 {
{% if side.width == 1 %}
    return origin + line * params.{{ name }}.line + k * params.{{ name }}.inner;
{% elif side.along_k %}
    return origin + line * params.{{ name }}.line + k / {{ side.width }}u;
{% else %}
    return origin + line / {{ side.width }}u + k * params.{{ name }}.inner;
{% endif %}
}

fn load_{{ name }}(cursor: u32, k: u32) -> {{ loaded(side) }} {
    return read_{{ name }}(seek_{{ name }}(cursor, 0u, k));
}
{% endif %}

// As `load_{{ name }}`, with zeros from `end` on. `k` is where the load begins in its line.
fn load_last_{{ name }}(cursor: {{ "Patch" if side.patches else "u32" }}, ahead: u32, k: u32, end: u32) -> {{ loaded(side) }} {
{% if is_eager and not side.patches %}
    // Behind a branch, each load would be waited for before the next began.
    let left = end - min(k, end);
    let value = select({{ loaded(side) }}(), read_{{ name }}(select(0u, seek_{{ name }}(cursor, 0u, ahead), k < end)), k < end);
{% else %}
    if k >= end {
        return {{ loaded(side) }}();
    }
    let left = end - k;
    let value = load_{{ name }}(cursor, ahead);
{% endif %}
{% if side.width == 8 and side.along_k %}
    let kept = min(vec4u(left) - min(vec4u(left), vec4u(0u, 2u, 4u, 6u)), vec4u(2u));
    return value & (kept * 0xffffu + kept / 2u * 0xfffe0001u);
{% elif side.width == 4 and side.along_k %}
    return select({{ loaded(side) }}(), value, vec4u(0u, 1u, 2u, 3u) < vec4u(left));
{% else %}
    return value;
{% endif %}
}
{% endmacro %}
