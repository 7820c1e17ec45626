{# A binary search among the `len` elements of a table, as statements of an expression. It has no loop, so that the loads of
   a lane's searches overlap. #}
{% macro goes_after(at) -%}
{{ key_of }}({{ table }}({{ at }})) {{ "<=" if is_right else "<" }} {{ key }}
{%- endmacro %}
var {{ result }}_at = 0u;
    var {{ result }}_left = {{ len }};
{% for _ in range(halvings) %}
    {{ result }}_at += select(0u, {{ result }}_left / 2u, ({{ goes_after(result ~ "_at + " ~ result ~ "_left / 2u") }}));
    {{ result }}_left -= {{ result }}_left / 2u;
{% endfor %}
    let {{ result }} = min({{ result }}_at + u32({{ goes_after(result ~ "_at") }}), {{ len }});
