{# `dftN`: the transform of N values in registers. Each of `butterflies` follows those that it calls, and has the N
   `roots` exp(-2πi k / N). #}

{# `z` times root `k`. A quarter turn needs no arithmetic. #}
{% macro turned(z, k, roots) -%}
{% if k == 0 %}{{ z }}
{%- elif 4 * k == roots | length %}-times_i({{ z }})
{%- else %}times({{ z }}, {{ C }}({{ roots[k] | join(", ") }}))
{%- endif %}
{%- endmacro %}

{# The values as a matrix of `rows` rows: transforms down the columns, and then along the rows. #}
{% macro composite(size, rows, roots) %}
{% set columns = size // rows %}
{% for c in range(columns) %}
    let column{{ c }} = dft{{ rows }}(array({% for r in range(rows) %}x[{{ r * columns + c }}], {% endfor %}));
{% endfor %}
{% for r in range(rows) %}
    let row{{ r }} = dft{{ columns }}(array({% for c in range(columns) %}{{ turned("column" ~ c ~ "[" ~ r ~ "]", r * c, roots) }}, {% endfor %}));
{% endfor %}
    return array({% for k in range(size) %}row{{ k % rows }}[{{ k // rows }}], {% endfor %});
{% endmacro %}

{# Values and results pair up from both ends, as their roots are conjugates. That leaves only real factors. #}
{% macro odd_prime(size, roots) %}
{% set pairs = range(1, size // 2 + 1) %}
{% for n in pairs %}
    let sum{{ n }} = x[{{ n }}] + x[{{ size - n }}];
    let difference{{ n }} = x[{{ n }}] - x[{{ size - n }}];
{% endfor %}
{% for k in pairs %}
    let even{{ k }} = x[0]{% for n in pairs %} + sum{{ n }} * {{ roots[n * k % size][0] }}{% endfor %};
    let odd{{ k }} = times_i({% for n in pairs %}{{ " + " if n > 1 }}difference{{ n }} * {{ roots[n * k % size][1] }}{% endfor %});
{% endfor %}
    return array(
        x[0]{% for n in pairs %} + sum{{ n }}{% endfor %},
{% for k in pairs %}
        even{{ k }} + odd{{ k }},
{% endfor %}
{% for k in pairs[::-1] %}
        even{{ k }} - odd{{ k }},
{% endfor %}
    );
{% endmacro %}
{% for butterfly in butterflies %}
fn dft{{ butterfly.size }}(x: array<{{ C }}, {{ butterfly.size }}>) -> array<{{ C }}, {{ butterfly.size }}> {
{% if butterfly.size == 1 %}
    return x;
{% elif butterfly.size == 2 %}
    return array(x[0] + x[1], x[0] - x[1]);
{% elif butterfly.rows == butterfly.size %}
{{ odd_prime(butterfly.size, butterfly.roots) -}}
{% else %}
{{ composite(butterfly.size, butterfly.rows, butterfly.roots) -}}
{% endif %}
}

{% endfor %}
