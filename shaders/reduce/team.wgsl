{# Combines the states of the lanes that work on one slot. They are `params.team` in number and `params.pitch` apart, and
   each has `states` of them. #}

{# The pairwise combination of the `States` with this `name` and the numbers from `first` to before `end`. #}
{% macro pairwise(name, first, end) -%}
{% if end - first == 1 %}{{ name }}{{ first }}
{%- else %}merge({{ pairwise(name, first, (first + end) // 2) }}, {{ pairwise(name, (first + end) // 2, end) }})
{%- endif %}
{%- endmacro %}

{# The state of the `Results` of a run. #}
{% macro of_run(results, live, first, end) -%}
{% if end - first == 1 %}lift({{ results }}[{{ first }}], {{ live }} > {{ first }}u)
{%- else %}combine({{ of_run(results, live, first, (first + end) // 2) }}, {{ of_run(results, live, (first + end) // 2, end) }})
{%- endif %}
{%- endmacro %}

{% macro declare(states) %}
alias States = array<State, {{ states }}>;

fn merge(a: States, b: States) -> States {
    return States({% for j in range(states) %}combine(a[{{ j }}], b[{{ j }}]), {% endfor %});
}

var<workgroup> shelf: array<States, {{ workgroup_size }}>;

// The team's first member gets the total. In each round, the upper half of those left hand theirs to the lower, so no
// place on the shelf is written twice.
fn team_total(own: States, lane: u32, member: u32) -> States {
    var total = own;
    for (var apart = params.team / 2u; apart > 0u; apart /= 2u) {
        if member >= apart && member < 2u * apart {
            shelf[lane] = total;
        }
        workgroupBarrier();
        if member < apart {
            total = merge(total, shelf[lane + apart * params.pitch]);
        }
    }
    return total;
}
{% endmacro %}
