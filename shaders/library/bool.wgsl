{# `false` is less than `true`. #}
{% for name, value in [("xor", "a != b"), ("less", "!a & b"), ("less_equal", "!a | b"), ("minimum", "a & b"), ("maximum", "a | b")] %}
fn {{ name }}_bool(a: bool, b: bool) -> bool {
    return {{ value }};
}

{% endfor %}
fn sort_key_bool(x: bool) -> u32 {
    return u32(x);
}

fn not_bool(x: bool) -> bool {
    return !x;
}

