{# The polynomial in `x` with these coefficients, lowest first. With `alternating`, every other one is subtracted. #}
{% macro series(x, coefficients, alternating=false) -%}
{% for c in coefficients[:-1] %}{{ c }} {{ "-" if alternating else "+" }} {{ x }} * ({% endfor %}{{ coefficients[-1] }}{{ ")" * (coefficients | length - 1) }}
{%- endmacro %}

{# 1/3 + x/5 + x²/7 ..., of which the logarithm is made. #}
{% macro odd_reciprocals(x, terms) -%}
{% for n in range(1, terms) %}{{ 1 / (2 * n + 1) }} + {{ x }} * ({% endfor %}{{ 1 / (2 * terms + 1) }}{{ ")" * (terms - 1) }}
{%- endmacro %}

{# `base` to the power `exponent`, which is unsigned, left in `power`. #}
{% macro by_squaring(T, one, base, exponent) %}
    var power = {{ one }};
    var square = {{ base }};
    for (var left = {{ exponent }}; left != 0u; left >>= 1u) {
{% if T in ["c32", "c64"] %}
        power = select(power, multiply_{{ T }}(power, square), (left & 1u) == 1u);
        square = multiply_{{ T }}(square, square);
{% else %}
        power = select(power, power * square, (left & 1u) == 1u);
        square *= square;
{% endif %}
    }
{%- endmacro %}
