{# Brings slabs of A and B from device memory to workgroup memory, a quad at a time, by way of registers.

   A row or column past the matrix's edge is clamped: it only feeds sums that are never stored. Only the inner
   dimension needs zeros past its end. #}
{% set a_across = tile.depth // 4 %}
{% set b_across = tile.columns // 4 %}
{% set a_quads = tile.rows * a_across %}
{% set b_quads = tile.depth * b_across %}
{% set a_loads = (a_quads + tile.invocations - 1) // tile.invocations %}
{% set b_loads = (b_quads + tile.invocations - 1) // tile.invocations %}

{% macro declare() %}
// The stage is an index of its own: a browser clamps each index, and can prove the others in range.
// A is transposed on its way in. It holds scalars, as two invocations that write parts of one vector race.
var<workgroup> slab_a: array<array<array<f32, {{ a_pitch }}>, {{ tile.depth }}>, 2>;
var<workgroup> slab_b: array<array<vec4f, {{ b_quads }}>, 2>;

{% for name, width, size in [("a", a_width, "params.m * params.k"), ("b", b_width, "params.k * params.n")] %}
fn load_{{ name }}(at: u32) -> vec4f {
{% if width == 4 %}
    return {{ name }}[at];
{% else %}
    let i = min(at + vec4u(0u, 1u, 2u, 3u), vec4u(max({{ size }}, 1u) - 1u));
    return vec4f({{ name }}[i.x], {{ name }}[i.y], {{ name }}[i.z], {{ name }}[i.w]);
{% endif %}
}

{% endfor %}
{% endmacro %}

{# The quad of a slab that is this invocation's `load`th. With more invocations than quads, the spare ones load too. #}
{% macro quad(load, quads) -%}
((lane + {{ load * tile.invocations }}u) % {{ quads }}u)
{%- endmacro %}

{# Finds this invocation's quads, and fetches those of the slab at `k`, which may end early. #}
{% macro start(k) %}
{% for l in range(a_loads) %}
    let a_k{{ l }} = {{ quad(l, a_quads) }} % {{ a_across }}u * 4u;
    let a_at{{ l }} = (min(top + {{ quad(l, a_quads) }} / {{ a_across }}u, params.m - 1u) * params.k + a_k{{ l }}) / {{ a_width }}u;
    var next_a{{ l }} = vec4f();
    if {{ k }} + a_k{{ l }} < params.k_end {
        let inside = {{ k }} + a_k{{ l }} + vec4u(0u, 1u, 2u, 3u) < vec4u(params.k_end);
        next_a{{ l }} = select(vec4f(), load_a(a_at{{ l }} + {{ k }} / {{ a_width }}u), inside);
    }
{% endfor %}
    let b_pitch = params.n / {{ b_width }}u;
{% for l in range(b_loads) %}
    let b_k{{ l }} = {{ quad(l, b_quads) }} / {{ b_across }}u;
    let b_at{{ l }} = b_k{{ l }} * b_pitch + min(left + {{ quad(l, b_quads) }} % {{ b_across }}u * 4u, params.n - 1u) / {{ b_width }}u;
    var next_b{{ l }} = vec4f();
    if {{ k }} + b_k{{ l }} < params.k_end {
        next_b{{ l }} = load_b(b_at{{ l }} + {{ k }} * b_pitch);
    }
{% endfor %}
{% endmacro %}

{# Fetches the whole slab at `k`. #}
{% macro fetch(k) %}
{% for l in range(a_loads) %}
        next_a{{ l }} = load_a(a_at{{ l }} + {{ k }} / {{ a_width }}u);
{% endfor %}
{% for l in range(b_loads) %}
        next_b{{ l }} = load_b(b_at{{ l }} + {{ k }} * b_pitch);
{% endfor %}
{% endmacro %}

{% macro guard(load, quads) -%}
{% if (load + 1) * tile.invocations > quads %}if lane < {{ quads - load * tile.invocations }}u {% endif %}
{%- endmacro %}

{# Moves what was fetched to workgroup memory. #}
{% macro stash(stage) %}
{% for l in range(a_loads) %}
    {{ guard(l, a_quads) }}{
{% for j in range(4) %}
        slab_a[{{ stage }}][a_k{{ l }} + {{ j }}u][{{ quad(l, a_quads) }} / {{ a_across }}u] = next_a{{ l }}[{{ j }}];
{% endfor %}
    }
{% endfor %}
{% for l in range(b_loads) %}
    {{ guard(l, b_quads) }}{
        slab_b[{{ stage }}][{{ quad(l, b_quads) }}] = next_b{{ l }};
    }
{% endfor %}
{% endmacro %}
