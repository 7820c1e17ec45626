{# What a reduction carries: the `State` of no elements, that of one, and that of two states together. #}
{% set T = value.name %}
{% set R = value.register %}
{% set real = value.word %}
{% set is_least = reduction in ["Minimum", "All", "ArgMinimum"] %}
{% set extreme = ("highest_" if is_least else "lowest_") ~ T ~ "()" %}
{% if reduction in ["ArgMinimum", "ArgMaximum"] %}
{% set is_float = T in ["f32", "f64"] %}
struct State {
    value: {{ R }},
    position: u32,
}

fn nothing() -> State {
    return State({{ extreme }}, 0xffffffffu);
}

fn single(value: {{ R }}, position: u32) -> State {
    return State(value, position);
}

{% if is_float %}
// NaN beats every number.
fn key(x: {{ R }}) -> i{{ T[1:] }} {
    return select(rank_{{ T }}(x), {{ "lowest" if is_least else "highest" }}_i{{ T[1:] }}(), is_nan_{{ T }}(x));
}

{% endif %}
fn combine(a: State, b: State) -> State {
    let keys = vec2({{ "key(a.value), key(b.value)" if is_float else "a.value, b.value" }});
    let is_first = select(keys.x {{ "<" if is_least else ">" }} keys.y, a.position < b.position, keys.x == keys.y);
    return State(select(b.value, a.value, is_first), select(b.position, a.position, is_first));
}
{% elif reduction in ["Variance", "Deviation", "Centre", "Moments"] %}
// Chan's update: no large sums are subtracted.
struct State {
    mean: {{ R }},
    // Of the distances from the mean.
    squares: {{ real }},
    count: {{ real }},
}

fn nothing() -> State {
    return State();
}

fn single(value: {{ R }}) -> State {
    return State(value, 0.0, 1.0);
}

fn combine(a: State, b: State) -> State {
    let count = a.count + b.count;
    let share = select(b.count / max(count, 1.0), 1.0, a.count == 0.0);
    let apart = b.mean - a.mean;
    let weighted = apart * (a.count * share);
    // A compiler may square first, and beside no elements a large mean would then give infinity times zero.
    let between = select({{ "dot(apart, weighted)" if value.complex else "apart * weighted" }}, 0.0, min(a.count, b.count) == 0.0);
    return State(a.mean + apart * share, a.squares + b.squares + between, count);
}
{% elif reduction == "Affine" %}
// What some steps do to the value before them: y becomes factor * y + term.
struct State {
    factor: {{ R }},
    term: {{ R }},
}

fn nothing() -> State {
    return State({{ R }}(1{{ ", 0" if value.complex }}), {{ R }}());
}

fn single(factor: {{ R }}, term: {{ R }}) -> State {
    return State(factor, term);
}

fn times(a: {{ R }}, b: {{ R }}) -> {{ R }} {
{% if T in ["f32", "f64"] %}
    // A product of factors may overflow where the value that it would scale is zero.
    return select(a * b, 0.0, ((a == 0.0) & is_infinite_{{ T }}(b)) | ((b == 0.0) & is_infinite_{{ T }}(a)));
{% else %}
    return {{ "multiply_" ~ T ~ "(a, b)" if value.complex else "a * b" }};
{% endif %}
}

fn combine(a: State, b: State) -> State {
    return State(times(b.factor, a.factor), times(b.factor, a.term) + b.term);
}
{% elif reduction == "Exponentials" %}
// The sum of the elements' exponentials is `sum` times that of `top`, which is always finite.
struct State {
    top: {{ R }},
    sum: {{ R }},
}

fn nothing() -> State {
    return State({{ "-0x1.fffffep127" if T == "f32" else "-0x1.fffffffffffffp1023" }}, 0.0);
}

fn single(value: {{ R }}) -> State {
    let special = select(nan_{{ T }}(), 0.0, is_infinite_{{ T }}(value) & is_sign_negative_{{ T }}(value));
    return State(select(nothing().top, value, is_finite_{{ T }}(value)), select(special, 1.0, is_finite_{{ T }}(value)));
}

// WGSL's own errs no more than the subtraction that gave `x`.
fn decay(x: {{ R }}) -> {{ R }} {
    return {{ "exp(max(x, -200.0))" if T == "f32" else "exp_f64(x)" }};
}

fn combine(a: State, b: State) -> State {
    let lesser = decay(-abs(a.top - b.top));
    return State(max(a.top, b.top), select(a.sum * lesser + b.sum, b.sum * lesser + a.sum, a.top > b.top));
}
{% else %}
{% set picks = reduction in ["Minimum", "Maximum", "All", "Any"] %}
alias State = {{ R }};

fn nothing() -> State {
{% if picks %}
    return {{ "1u" if reduction == "All" else extreme }};
{% else %}
    return State({{ 1 if reduction == "Product" else 0 }}{{ ", 0" if value.complex }});
{% endif %}
}

fn single(value: {{ R }}) -> State {
    return value;
}

fn combine(a: State, b: State) -> State {
{% if picks %}
    return {{ "minimum" if is_least else "maximum" }}_{{ T }}(a, b);
{% elif reduction == "Product" %}
    return {{ "multiply_" ~ T ~ "(a, b)" if value.complex else "a * b" }};
{% else %}
    return a + b;
{% endif %}
}
{% endif %}

{% if expression.outputs %}
// The state of one position of a run.
fn lift(results: Results, is_live: bool) -> State {
    var state = nothing();
    if is_live {
        state = single(results.out0{{ ", results.out1" if reduction in ["ArgMinimum", "ArgMaximum", "Affine"] }});
    }
    return state;
}

{% endif %}
