{# Takes finished sums to C: through the epilogue's expression if there is one, and else as they are. #}
{% if fused %}{% import "access.wgsl" as access %}{% endif %}

{# `put` takes `c_width` neighbours, the first of which is element `at` of C. #}
{% macro declare() %}
{% set Sums = "vec4<" ~ sum ~ ">" if c_width == 4 else sum %}
{% if fused %}
{{ access.declare() -}}
// The sums that `compute` works on.
var<private> given: array<{{ sum }}, {{ width }}>;

fn put(at: u32, sums: {{ Sums }}) {
    let left = params.batches * params.m * params.n - at;
{% for first in range(0, c_width, width) %}
    if left > {{ first }}u {
        given = array({% for j in range(width) %}sums{{ "[" ~ (first + j) ~ "]" if c_width == 4 else "" }}, {% endfor %});
        let position = locate(0u, at + {{ first }}u);
        let live = min(left - {{ first }}u, {{ width }}u);
        let results = compute(position, live);
        store0(position, live, array({% for j in range(width) %}results[{{ j }}].out0, {% endfor %}));
    }
{% endfor %}
}
{% else %}
@group(0) @binding({{ first_binding }}) var<storage, read_write> c: array<{{ Sums }}>;

// Adds to what the rounds before have left.
fn put(at: u32, sums: {{ Sums }}) {
    var total = sums;
    if params.k_start > 0u {
        total += c[at / {{ c_width }}u];
    }
    c[at / {{ c_width }}u] = total;
}
{% endif %}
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
