{# The hole that a skeleton leaves for an expression. The skeleton names the inputs x0, x1, ... and takes the
   results from v0, v1, ... #}

{# The last member of the skeleton's `Params`. #}
{% macro scalars(expression, element) %}
{% if expression.scalars %}
    scalars: array<vec4<{{ element }}>, {{ (expression.scalars + 3) // 4 }}>,
{% endif %}
{% endmacro %}

{# Computes the expression on values of `type`. #}
{% macro evaluate(expression, type) %}
{% for s in range(expression.scalars) %}
    let s{{ s }} = {{ type }}(params.scalars[{{ s // 4 }}][{{ s % 4 }}]);
{% endfor %}
{% for line in expression.lines %}
    {{ line }}
{% endfor %}
{% endmacro %}
