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

{# The word in which it reports a coordinate that is out of range. No load is moved across that branch, so a skeleton that
   wants several runs in flight has it `wait` for its own call of `report`. #}
{% macro status(binding, wait=false) %}
@group(0) @binding({{ binding }}) var<storage, read_write> status: atomic<u32>;

{% if wait %}
var<private> exceeded: u32;

fn report() {
    if exceeded != 0u {
        atomicMax(&status, exceeded);
    }
}

{% endif %}
fn checked(coordinate: u32, size: u32, is_live: bool) -> u32 {
{% if wait %}
    exceeded = select(exceeded, size, is_live & (coordinate >= size));
{% else %}
    if is_live & (coordinate >= size) {
        atomicMax(&status, size);
    }
{% endif %}
    return min(coordinate, size - 1u);
}
{% endmacro %}

{% macro word(i) %}params.scalars[{{ i // 4 }}][{{ i % 4 }}]{% endmacro %}

{# The real number of WGSL type `type` that starts at word `i`. #}
{% macro number(type, i) -%}
{% if type == "bool" %}{{ word(i) }} != 0u
{%- elif type[1:] == "64" %}bitcast<{{ type }}>(u64({{ word(i) }}) | (u64({{ word(i + 1) }}) << 32u))
{%- else %}bitcast<{{ type }}>({{ word(i) }})
{%- endif %}
{%- endmacro %}

{# The scalar of `type` that starts at word `i`. #}
{% macro scalar(type, i) -%}
{% if type.complex %}vec2({{ number(type.word, i) }}, {{ number(type.word, i + type.size // 8) }})
{%- else %}{{ number(type.register, i) }}
{%- endif %}
{%- endmacro %}

{# The element that starts `shift` bits into a packed `word`. #}
{% macro unpack(type, word, shift) -%}
(({{ word }} >> {{ shift }}) & {{ 256 ** type.size - 1 }}u){{ " != 0u" if type.name == "bool" }}
{%- endmacro %}

{# The word that holds these packed `elements`, each written between `before` and `after`. #}
{% macro pack(type, elements, before="", after="") -%}
{% for element in elements %}{{ " | " if not loop.first }}(u32({{ before ~ element ~ after }}) << {{ loop.index0 * 8 * type.size }}u){% endfor %}
{%- endmacro %}

{% macro evaluate(expression) %}
{% for s in expression.scalars %}
    let s{{ loop.index0 }} = {{ scalar(s.type, s.word) }};
{% endfor %}
{% for line in expression.lines %}
    {{ line }}
{% endfor %}
{% endmacro %}
