{# Multiplies a slab into the invocation's block of sums. They are named locals, as an array would not stay in
   registers.

   The block is not contiguous: it is runs of four rows and quads of columns, spread over the tile, so that neighbouring
   invocations read neighbouring words of workgroup memory, 16 bytes at a time. #}
{% set down = tile.rows // tile.block_rows %}
{% set across = tile.columns // tile.block_columns %}
{% set quads = tile.block_columns // 4 %}
{% set run = [tile.block_rows, 4] | min %}

{# Where the block's row `r` and quad `q` are in the tile. #}
{% macro row(r) %}y * {{ run }}u + {{ r // run * down * run + r % run }}u{% endmacro %}
{% macro quad(q) %}x + {{ q * across }}u{% endmacro %}

{% macro start() %}
{% set patch = [across, 8] | min %}
    // Consecutive invocations form patches {{ patch }} wide, which share more of their reads than a line would.
    let x = lane % {{ patch }}u + lane / {{ patch * down }}u * {{ patch }}u;
    let y = lane / {{ patch }}u % {{ down }}u;
{% for r in range(tile.block_rows) %}
   {% for q in range(quads) %} var sum{{ r }}_{{ q }} = vec4f();{% endfor +%}
{% endfor %}
{% endmacro %}

{% macro multiply(stage) %}
{% for s in range(tile.depth) %}
        {
{% for q in range(quads) %}
            let b{{ q }} = slab_b[{{ stage }}][{{ s * tile.columns // 4 }}u + {{ quad(q) }}];
{% endfor %}
{% for r in range(tile.block_rows) %}
            let a{{ r }} = slab_a[{{ stage }}][{{ s }}][{{ row(r) }}];
{% endfor %}
{% for r in range(tile.block_rows) %}
{% for q in range(quads) %}
            sum{{ r }}_{{ q }} = fma(vec4f(a{{ r }}), b{{ q }}, sum{{ r }}_{{ q }});
{% endfor %}
{% endfor %}
        }
{% endfor %}
{% endmacro %}
