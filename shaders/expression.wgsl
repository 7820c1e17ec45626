{# The hole that a skeleton leaves for an expression on single elements. The skeleton names the inputs x0, x1, ... and
   finds each result under the name that `expression.outputs` gives. #}

{# The last member of the skeleton's `Params`. #}
{% macro scalars(expression) %}
{% if expression.arguments %}
    scalars: array<vec4u, {{ (expression.arguments + 3) // 4 }}>,
{% endif %}
{% endmacro %}

{# The users' functions that it calls. #}
{% macro functions(expression) %}
{% for function in expression.functions %}
{{ function }}
{% endfor %}
{% endmacro %}

{% macro word(i) %}params.scalars[{{ i // 4 }}][{{ i % 4 }}]{% endmacro %}

{# The real number of WGSL type `type` that starts at word `i`. #}
{% macro number(type, i) -%}
{% if type == "bool" %}{{ word(i) }} != 0u
{%- elif type[1:] == "64" %}bitcast<{{ type }}>(u64({{ word(i) }}) | (u64({{ word(i + 1) }}) << 32u))
{%- else %}bitcast<{{ type }}>({{ word(i) }})
{%- endif %}
{%- endmacro %}

{% macro evaluate(expression) %}
{% for s in expression.scalars %}
{% if s.type.complex %}
    let s{{ loop.index0 }} = vec2({{ number(s.type.word, s.word) }}, {{ number(s.type.word, s.word + s.type.size // 8) }});
{% else %}
    let s{{ loop.index0 }} = {{ number(s.type.register, s.word) }};
{% endif %}
{% endfor %}
{% for line in expression.lines %}
    {{ line }}
{% endfor %}
{% endmacro %}
