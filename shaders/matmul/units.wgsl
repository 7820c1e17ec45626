{# The multiplier for matrix units. Each subgroup keeps a block of sums, as square fragments. #}
{% import "matmul/operand.wgsl" as operand %}
{% import "matmul/scales.wgsl" as scales %}
{% set size = units.size %}
{% set rows = tile.block_rows // size %}
{% set columns = tile.block_columns // size %}
{% set across = tile.columns // tile.block_columns %}
{% set blocks = tile.rows // tile.block_rows * across %}

{% macro declare() %}
alias Left = coop_mat{{ size }}x{{ size }}<f16, A>;
alias Right = coop_mat{{ size }}x{{ size }}<f16, B>;
alias Sum = coop_mat{{ size }}x{{ size }}<f32, C>;

// A slab lies as its operand does, and the units transpose it if need be. A low plane follows its high one along k.
{% for side in [a, b] %}
{% set name = side.name %}
{% set pitch = side.pitch // side.grain %}
var<workgroup> slab_{{ name }}: array<{{ "vec4<f16>" if side.grain == 4 else "f16" }}, {{ side.slab // side.grain }}>;

fn place_{{ name }}(line: u32, k: u32) -> u32 {
    return {{ "line" if side.along_k else "k" }} * {{ pitch }}u + {{ "k" if side.along_k else "line" }} / {{ side.grain }}u;
}

fn stash_{{ name }}(stage: u32, line: u32, k: u32, value: {{ operand.loaded(side) }}) {
    let at = place_{{ name }}(line, k);
{% if side.width == 1 %}
    slab_{{ name }}[at] = f16(value);
{% elif side.grain == 4 %}
    slab_{{ name }}[at] = bitcast<vec4<f16>>(value.xy);
    slab_{{ name }}[at + 1u] = bitcast<vec4<f16>>(value.zw);
{% else %}
{% for j in range(8) %}
    slab_{{ name }}[at + {{ j }}u] = bitcast<vec2<f16>>(value[{{ j // 2 }}])[{{ j % 2 }}];
{% endfor %}
{% endif %}
}

{% endfor %}
{% if planes == 2 %}
{{ scales.undo() }}
{% endif %}
// Only the driver knows which invocation holds which element of a fragment, so a subgroup's sums leave by way of here.
var<workgroup> exits: array<f32, {{ tile.invocations // units.lanes * size * size }}>;

// Stores a quad of the fragment that has this `corner` in the tile.
fn store_exit(matrix: u32, tile_corner: vec2u, corner: vec2u, subgroup: u32, quad: u32) {
    if subgroup < {{ blocks }}u && quad < {{ size * size // 4 }}u {
{% if c_width == 1 and planes == 1 %}
        // These are stored one by one, so neighbouring invocations take whole rows of the fragment.
{% for j in range(4) %}
        {
            let at = quad + {{ j * size * size // 4 }}u;
            let place = tile_corner + corner + vec2u(at / {{ size }}u, at % {{ size }}u);
            if all(place < vec2u(params.m, params.n)) {
                put((matrix * params.m + place.x) * params.n + place.y, exits[subgroup * {{ size * size }}u + at]);
            }
        }
{% endfor %}
{% else %}
        let at = first_column(quad);
        let place = corner + vec2u(at / {{ size }}u, at % {{ size }}u);
        let sums = vec4f({% for j in range(4) %}exits[subgroup * {{ size * size }}u + at + {{ j * gap }}u], {% endfor %});
        store(matrix, tile_corner.x + place.x, tile_corner.y + place.y, {{ "unscale(place.x, place.y, sums)" if planes == 2 else "sums" }});
{% endif %}
    }
}
{% endmacro %}

{% macro start() %}
{% if planes == 2 %}
    fetch_scales(origin, top, left, lane);
{% endif %}
    // Where subgroups come narrower than they might, the spare ones repeat the work of others and store nothing.
    let block = subgroup % {{ blocks }}u;
    let x = block % {{ across }}u * {{ tile.block_columns }}u;
    let y = block / {{ across }}u * {{ tile.block_rows }}u;
{% for r in range(rows) %}
   {% for q in range(columns) %} var sum{{ r }}_{{ q }} = Sum();{% endfor +%}
{% endfor %}
{% endmacro %}

{% macro fragment(side, type, line, k) -%}
coopLoad{{ "T" if side.along_k == (type == "Left") else "" }}<{{ type }}>(&slab_{{ side.name }}[place_{{ side.name }}({{ line }}u, {{ k }}u)], {{ side.pitch // side.grain }}u)
{%- endmacro %}

{# Split operands take three products, the small ones first; low by low is below the last bit. The units round toward
   zero as they add, which would build up over a long sum, so each slab starts afresh and joins the sum in plain f32. #}
{% macro multiply(stage) %}
{% set into = "slab_sum" if planes == 2 else "sum" %}
{% if planes == 2 %}
{% for r in range(rows) %}
       {% for q in range(columns) %} var slab_sum{{ r }}_{{ q }} = Sum();{% endfor +%}
{% endfor %}
{% endif %}
{% for s in range(0, tile.depth, size) %}
        {
{% for q in range(columns) %}
{% for plane in range(planes) %}
            let b{{ plane }}_{{ q }} = {{ fragment(b, "Right", "x + " ~ q * size, plane * tile.depth + s) }};
{% endfor %}
{% endfor %}
{% for r in range(rows) %}
{% for plane in range(planes) %}
            let a{{ plane }}_{{ r }} = {{ fragment(a, "Left", "y + " ~ r * size, plane * tile.depth + s) }};
{% endfor %}
{% for q in range(columns) %}
{% for of_a, of_b in ([[1, 0], [0, 1], [0, 0]] if planes == 2 else [[0, 0]]) %}
            {{ into }}{{ r }}_{{ q }} = coopMultiplyAdd(a{{ of_a }}_{{ r }}, b{{ of_b }}_{{ q }}, {{ into }}{{ r }}_{{ q }});
{% endfor %}
{% if planes == 2 and s + size == tile.depth %}
            sum{{ r }}_{{ q }} = sum{{ r }}_{{ q }} + slab_sum{{ r }}_{{ q }};
{% endif %}
{% endfor %}
{% endfor %}
        }
{% endfor %}
{% endmacro %}

{# A subgroup's barrier would do, but naga's does not order workgroup memory on Vulkan. #}
{% macro store() %}
{% for r in range(rows) %}
{% for q in range(columns) %}
    coopStoreT(sum{{ r }}_{{ q }}, &exits[subgroup * {{ size * size }}u], {{ size }}u);
    workgroupBarrier();
    for (var turn = 0u; turn < {{ [size * size // 4 // units.lanes, 1] | max }}u; turn++) {
        store_exit(matrix, vec2u(top, left), vec2u(y + {{ r * size }}u, x + {{ q * size }}u), subgroup, turn * members + member);
    }
    workgroupBarrier();
{% endfor %}
{% endfor %}
{% endmacro %}
