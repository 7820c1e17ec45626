{# Brings an operand's slabs from device memory to registers, from where the multiplier stashes them.

   An invocation starts at its own line and step of the slab, and loads from each of `side.lines` at each of
   `side.steps` beyond those. A line past the matrix's edge is clamped: it only feeds sums that are never stored. Only
   the inner dimension needs zeros past its end. #}

{% macro declare() %}
// Where `i` lands when each `pack` of numbers is dealt to `hands`, which are then laid side by side.
fn deal(i: u32, hands: u32, pack: u32) -> u32 {
    return i / pack * pack + i % hands * (pack / hands) + i % pack / hands;
}
{% endmacro %}

{# Finds this invocation's loads, and fetches those of the slab at `k`, which may end early. #}
{% macro start(side, origin, first_line, lines, k, end) %}
{% set name = side.name %}
{% set minor = "lane % " ~ side.across ~ "u * " ~ side.width ~ "u" %}
{% set major = "lane / " ~ side.across ~ "u % " ~ side.down ~ "u" %}
{% set own = major if side.along_k else minor %}
    let {{ name }}_line = {{ "deal(" ~ own ~ ", " ~ side.hands ~ "u, 8u)" if side.hands > 1 else own }};
    let {{ name }}_k = {{ minor if side.along_k else major }};
{% for line in side.lines %}
{% set place = name ~ "_line + " ~ line ~ "u" %}
{% set place = "deal(" ~ place ~ ", 4u, " ~ 4 * side.gap ~ "u)" if side.gap > 1 else place %}
    let {{ name }}_at{{ line }} = seek_{{ name }}({{ origin }}, min({{ first_line }} + {{ place }}, {{ lines }} - 1u), {{ name }}_k);
{% for step in side.steps %}
{% for plane in range(planes) %}
    var {{ next(side, plane, line, step) }} = load_last_{{ name }}({{ cursor(side, plane, line) }}, {{ k }} + {{ step }}u, {{ k }} + {{ name }}_k + {{ step }}u, {{ end }});
{% endfor %}
{% endfor %}
{% endfor %}
{% endmacro %}

{% macro cursor(side, plane, line) -%}
{{ side.name }}_at{{ line }}{% if plane %} + params.{{ side.name }}.plane{% endif %}
{%- endmacro %}

{% macro next(side, plane, line, step) -%}
next_{{ side.name }}{{ plane }}_{{ line }}_{{ step }}
{%- endmacro %}

{# Fetches the whole slab at `k`. #}
{% macro fetch(side, k) %}
{% for line in side.lines %}
{% for step in side.steps %}
{% for plane in range(planes) %}
        {{ next(side, plane, line, step) }} = load_{{ side.name }}({{ cursor(side, plane, line) }}, {{ k }} + {{ step }}u);
{% endfor %}
{% endfor %}
{% endfor %}
{% endmacro %}

{# Moves what was fetched to workgroup memory. With more invocations than loads, the spare ones only fetch. #}
{% macro stash(side, stage) %}
    {% if side.across * side.down < tile.invocations %}if lane < {{ side.across * side.down }}u {% endif %}{
{% for line in side.lines %}
{% for step in side.steps %}
{% for plane in range(planes) %}
        stash_{{ side.name }}({{ stage }}, {{ side.name }}_line + {{ line }}u, {{ side.name }}_k + {{ plane * tile.depth + step }}u, {{ next(side, plane, line, step) }});
{% endfor %}
{% endfor %}
{% endfor %}
    }
{% endmacro %}
