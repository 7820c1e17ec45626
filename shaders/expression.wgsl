{# The hole that a skeleton leaves for an expression. The skeleton names the inputs x0, x1, ... and takes the
   results from v0, v1, ... #}

{# The last member of the skeleton's `Params`. #}
{% macro scalars(expression, element) %}
{% if expression.scalars %}
    scalars: array<vec4<{{ element }}>, {{ (expression.scalars + 3) // 4 }}>,
{% endif %}
{% endmacro %}

{# The functions that it may call on values of `type`. #}
{% macro functions(element, type) %}
{% if element != "f32" %}
// WGSL gives the dividend where an integer quotient does not exist, but naga leaves that out of its GLSL.
fn quotient(a: {{ type }}, b: {{ type }}) -> {{ type }} {
    let is_undefined = (b == {{ type }}(0)){% if element == "i32" %} | ((a == {{ type }}(-2147483647 - 1)) & (b == {{ type }}(-1))){% endif %};
    return a / select(b, {{ type }}(1), is_undefined);
}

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
