{# Takes the sums from registers to C. #}
{% import "matmul/multiplier.wgsl" as multiplier %}

{% macro declare() %}
// Adds to what the dispatches before have left, if the inner dimension is cut.
fn put(at: u32, sum: {{ "vec4f" if b_width == 4 else "f32" }}) {
    var total = sum;
    if params.k_start > 0u {
        total += c[at];
    }
    c[at] = total;
}

fn store(row: u32, column: u32, sum: vec4f) {
{% for j in range(4 // b_width) %}
    if row < params.m && column + {{ j }}u < params.n {
        put((row * params.n + column) / {{ b_width }}u + {{ j }}u, sum{{ "" if b_width == 4 else "[" ~ j ~ "]" }});
    }
{% endfor %}
}
{% endmacro %}

{% macro store() %}
{% for r in range(tile.block_rows) %}
{% for q in range(tile.block_columns // 4) %}
    store(top + {{ multiplier.row(r) }}, left + ({{ multiplier.quad(q) }}) * 4u, sum{{ r }}_{{ q }});
{% endfor %}
{% endfor %}
{% endmacro %}
