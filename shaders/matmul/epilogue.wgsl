{# Takes finished sums to C. #}
{% macro declare() %}
{% set Sums = "vec4<" ~ sum ~ ">" if c_width == 4 else sum %}
@group(0) @binding({{ 3 if b else 2 }}) var<storage, read_write> c: array<{{ Sums }}>;

// `at` counts elements. Adds to what the dispatches before have left, if they took turns along the inner dimension.
fn put(at: u32, sums: {{ Sums }}) {
    var total = sums;
    if params.k_start > 0u {
        total += c[at / {{ c_width }}u];
    }
    c[at / {{ c_width }}u] = total;
}
{% endmacro %}

{% macro declare_quads() %}
// The sums of a quad are {{ gap }} apart in their row: stored one by one, those of neighbouring invocations then adjoin.
fn first_column(quad: u32) -> u32 {
    return quad / {{ gap }}u * {{ 4 * gap }}u + quad % {{ gap }}u;
}

fn store(matrix: u32, row: u32, column: u32, sums: vec4<{{ sum }}>) {
    let at = (matrix * params.m + row) * params.n + column;
{% for j in range(4 // c_width) %}
    if row < params.m && column + {{ j * gap }}u < params.n {
        put(at + {{ j * gap }}u, sums{{ "" if c_width == 4 else "[" ~ j ~ "]" }});
    }
{% endfor %}
}
{% endmacro %}
