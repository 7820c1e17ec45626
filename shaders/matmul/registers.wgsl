{# The multiplier that every device has. Each invocation keeps a block of sums in named locals, as an array would not
   stay in registers.

   The block is not contiguous: it is runs of four rows and quads of columns, spread over the tile, so that neighbouring
   invocations read neighbouring words of workgroup memory, 16 bytes at a time. #}
{% import "matmul/operand.wgsl" as operand %}
{% set down = tile.rows // tile.block_rows %}
{% set across = tile.columns // tile.block_columns %}
{% set quads = tile.block_columns // 4 %}
{% set run = [tile.block_rows, 4] | min %}
{% set Quad = "vec4<" ~ sum ~ ">" %}

{# Where the block's row `r` and quad `q` are in the tile. #}
{% macro row(r) %}y * {{ run }}u + {{ r // run * down * run + r % run }}u{% endmacro %}
{% macro quad(q) %}x + {{ q * across }}u{% endmacro %}

{% macro declare() %}
// A slab is indexed by stage, step and line, each on its own: a browser clamps every index, and can prove these in
// range. It holds quads only if they are loaded whole, as two invocations that write parts of one vector race.
{% for side in [a, b] %}
{% set in_quads = side.width == 4 and not side.along_k %}
var<workgroup> slab_{{ side.name }}: array<array<array<{{ Quad ~ ", " ~ side.pitch // 4 if in_quads else sum ~ ", " ~ side.pitch }}>, {{ tile.depth }}>, 2>;

fn stash_{{ side.name }}(stage: u32, line: u32, k: u32, value: {{ operand.loaded(side) }}) {
{% if side.width == 4 and side.along_k %}
{% for j in range(4) %}
    slab_{{ side.name }}[stage][k + {{ j }}u][line] = value[{{ j }}];
{% endfor %}
{% elif sum == "f64" and side.name == "b" %}
    // A quad takes two reads, so the first halves of all lie side by side, and then the second.
    slab_b[stage][k][line / 4u * 2u + line % 2u + line / 2u % 2u * {{ tile.columns // 2 }}u] = value;
{% else %}
    slab_{{ side.name }}[stage][k][line / {{ side.width }}u] = value;
{% endif %}
}

{% endfor %}
{% endmacro %}

{% macro start() %}
{% set patch = [across, 8] | min %}
{% set pair = [down, 2] | min %}
    // Consecutive invocations form patches {{ patch }} wide, which share more of their reads than a line would. They go
    // through one in pairs of rows, so that every read is also a near neighbour's.
    let x = lane / {{ pair }}u % {{ patch }}u + lane / {{ patch * down }}u * {{ patch }}u;
    let y = lane % {{ pair }}u + lane / {{ pair * patch }}u * {{ pair }}u % {{ down }}u;
{% for r in range(tile.block_rows) %}
   {% for q in range(quads) %} var sum{{ r }}_{{ q }} = {{ Quad }}();{% endfor +%}
{% endfor %}
{% endmacro %}

{% macro multiply(stage) %}
{% for s in range(tile.depth) %}
{% set slab_a = "slab_a[" ~ stage ~ "][" ~ s ~ "]" %}
{% set slab_b = "slab_b[" ~ stage ~ "][" ~ s ~ "]" %}
        {
{% for q in range(quads) %}
{% if b.width == 4 and not b.along_k %}
            let b{{ q }} = {{ slab_b }}[{{ quad(q) }}];
{% elif sum == "f64" %}
            let b{{ q }} = vec4({% for j in range(4) %}{{ slab_b }}[x * 2u + {{ q * across * 2 + j % 2 + j // 2 * (tile.columns // 2) }}u], {% endfor %});
{% else %}
            let b{{ q }} = vec4({% for j in range(4) %}{{ slab_b }}[x * 4u + {{ q * across * 4 + j }}u], {% endfor %});
{% endif %}
{% endfor %}
{% for r in range(tile.block_rows) %}
{% if a.width == 4 and not a.along_k %}
            let a{{ r }} = {{ slab_a }}[y + {{ r // 4 * down }}u][{{ r % 4 }}];
{% else %}
            let a{{ r }} = {{ slab_a }}[{{ row(r) }}];
{% endif %}
{% endfor %}
{% for r in range(tile.block_rows) %}
{% for q in range(quads) %}
{% if sum[0] == "f" %}
            sum{{ r }}_{{ q }} = fma(vec4(a{{ r }}), b{{ q }}, sum{{ r }}_{{ q }});
{% else %}
            sum{{ r }}_{{ q }} += a{{ r }} * b{{ q }};
{% endif %}
{% endfor %}
{% endfor %}
        }
{% endfor %}
{% endmacro %}

{% macro store() %}
{% if not unrolls_stores %}
    // A loop, so that there is one copy of the epilogue.
    var block = array({% for r in range(tile.block_rows) %}{% for q in range(quads) %}sum{{ r }}_{{ q }}, {% endfor %}{% endfor %});
    for (var i = 0u; i < {{ tile.block_rows * quads }}u; i++) {
        let r = i / {{ quads }}u;
        let row = (y + r / {{ run }}u * {{ down }}u) * {{ run }}u + r % {{ run }}u;
        store(matrix, top + row, left + first_column(x + i % {{ quads }}u * {{ across }}u), block[i]);
    }
{% else %}
{% for r in range(tile.block_rows) %}
{% for q in range(quads) %}
    store(matrix, top + {{ row(r) }}, left + first_column({{ quad(q) }}), sum{{ r }}_{{ q }});
{% endfor %}
{% endfor %}
{% endif %}
{% endmacro %}
