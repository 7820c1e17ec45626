{# The functions behind expressions, for every element type. A shader gets only those that it calls.

   A function follows those that it calls. `T` is the type in its name, and `R` the WGSL type that holds one. #}
{% for T, R, bits in [("u32", "u32", 32), ("i32", "i32", 32), ("u64", "u64", 64), ("i64", "i64", 64), ("u8", "u32", 8)] %}
{% include "library/integer.wgsl" %}
{% endfor %}
{% include "library/bool.wgsl" %}
{% for T, U, I, bits, fraction, bias in [("f32", "u32", "i32", 32, 23, 127), ("f64", "u64", "i64", 64, 52, 1023)] %}
{% set single = T == "f32" %}
{% include "library/bits.wgsl" %}
{% include "library/arithmetic.wgsl" %}
{% include "library/exponential.wgsl" %}
{% include "library/trigonometric.wgsl" %}
{% include "library/complex.wgsl" %}
{% endfor %}
{% include "library/special.wgsl" %}
{% include "library/casts.wgsl" %}
{% include "library/trial.wgsl" %}
