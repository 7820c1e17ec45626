{# The parts of a Stockham transform. A lane keeps its values in v0, v1, ... throughout.

   A stage has `count` butterflies of `radix` values. Butterfly j takes the positions j + i * count, and a lane has the
   butterflies member + u * team, for u below `held`. Where those overshoot, it repeats the last one and keeps the
   result to itself. #}

{% macro value(stage, u, i) %}v{{ u * stage.radix + i }}{% endmacro %}

{% macro butterfly(stage, u) -%}
{% if (u + 1) * team > stage.count %}min({{ stage.seat }}.member + {{ u * team }}u, {{ stage.count - 1 }}u)
{%- else %}({{ stage.seat }}.member + {{ u * team }}u)
{%- endif %}
{%- endmacro %}

{# Opens a block for each of a lane's butterflies, with its number as `j`. With `only_own`, a repeated one is skipped. #}
{% macro each(stage, only_own=false) %}
{% for u in range(stage.held) %}
    {% if only_own and (u + 1) * team > stage.count %}if {{ stage.seat }}.member < {{ stage.count - u * team }}u {% endif %}{
        let j = {{ butterfly(stage, u) }};
{{ caller(u) }}    }
{% endfor %}
{% endmacro %}

{# Joins transforms of length `done` into ones that are `radix` times as long. #}
{% macro transform(stage) %}
{% call(u) each(stage) %}
{% if stage.done > 1 %}
        let first = {{ stage.twiddles }}u + j % {{ stage.done }}u;
{% for i in range(1, stage.radix) %}
        {{ value(stage, u, i) }} = times({{ value(stage, u, i) }}, twiddles[first + {{ (i - 1) * stage.done }}u]);
{% endfor %}
{% endif %}
        let y = dft{{ stage.radix }}(array({% for i in range(stage.radix) %}{{ value(stage, u, i) }}, {% endfor %}));
{% for i in range(stage.radix) %}
        {{ value(stage, u, i) }} = y[{{ i }}];
{% endfor %}
{% endcall %}
{% endmacro %}

{# Puts the results of `stage` on the shelf, and then has `caller` take one part of what the lane at `seat` needs from
   the row that starts at `start`. A shelf that is too small for everything takes rows in turns, and parts in turn. #}
{% macro exchange(stage, seat, padding, is_first) %}
{% for turn in range(rows // shelf_rows) %}
{% for part in parts %}
{% if not (is_first and turn == 0 and loop.first) %}
    workgroupBarrier();
{% endif %}
    if {{ stage.seat }}.turn == {{ turn }}u {
{% call(u) each(stage, true) %}
        let first = {{ stage.seat }}.start + j / {{ stage.done }}u * {{ stage.done * stage.radix + padding }}u + j % {{ stage.done }}u;
{% for i in range(stage.radix) %}
        shelf[first + {{ i * stage.done }}u] = {{ value(stage, u, i) }}{{ part }};
{% endfor %}
{% endcall %}
    }
    workgroupBarrier();
    if {{ seat }}.turn == {{ turn }}u {
{{ caller(part) }}    }
{% endfor %}
{% endfor %}
{% endmacro %}

{# Hands the results of `stage` to the lanes that need them in the `next`. Each finished transform is followed by
   padding, so that neighbouring lanes write to different banks. #}
{% macro hand_over(stage, next, is_first) %}
{% call(part) exchange(stage, next.seat, stage.padding, is_first) %}
{% call(u) each(next) %}
        let first = {{ next.seat }}.start + j + j / {{ next.done }}u * {{ stage.padding }}u;
{% for i in range(next.radix) %}
        {{ value(next, u, i) }}{{ part }} = shelf[first + {{ i * next.count // next.done * (next.done + stage.padding) }}u];
{% endfor %}
{% endcall %}
{% endcall %}
{% endmacro %}
