{% import "access.wgsl" as access %}
{% from "fft/stages.wgsl" import each, value, transform, exchange, hand_over %}
{% set first = stages | first %}
{% set last = stages | last %}
// One pass over memory. A workgroup transforms {{ rows }} rows of {{ len }} values, with a team of {{ team }} lanes for each.
// The values stay in registers, and change lanes between stages by way of a shelf in workgroup memory.

{% include "span.wgsl" %}
struct Params {
    span: Span,
    rows: u32,
    // Which results are stored, how far apart along the target's last axis, and where their imaginary parts go.
    kept_start: u32,
    kept_count: u32,
    step: u32,
    imaginary_offset: u32,
    // The length of the whole transform.
    size: u32,
    // Earlier passes have made transforms of length `done`, in which the frequency changes every `period` rows.
    done: u32,
    period: u32,
    // A row of the twiddles that join them has `width` entries, of which the first 1 << `low_bits` are for low bits.
    width: u32,
    low_bits: u32,
    // Each part is multiplied by these. An inverse is the conjugate of the transform of the conjugate.
    // They take 16 bytes by their type, as naga's GLSL ignores `@size`.
    before: {{ "vec4f" if complex.word == "f32" else C }},
    after: {{ "vec4f" if complex.word == "f32" else C }},
{{ access.params() -}}
}

@group(0) @binding(1) var<storage, read> twiddles: array<{{ C }}>;
{% if is_filtered %}
// The filter's spectrum, and then the chirp if there is one.
@group(0) @binding(2) var<storage, read> factors: array<{{ C }}>;
{% endif %}
{{ access.declare() -}}
var<workgroup> shelf: array<{{ complex.word if parts[0] else C }}, {{ shelf_rows * pitch }}>;

fn times(a: {{ C }}, b: {{ C }}) -> {{ C }} {
    return multiply_{{ complex.name }}(a, b);
}

fn times_i(z: {{ C }}) -> {{ C }} {
    return {{ C }}(-z.y, z.x);
}

fn conjugate(z: {{ C }}) -> {{ C }} {
    return {{ C }}(z.x, -z.y);
}

{% include "fft/butterflies.wgsl" %}
// A lane's place: its row of the whole job, its number in the team, and when and where its row is on the shelf.
struct Seat {
    row: u32,
    member: u32,
    turn: u32,
    start: u32,
}

{# Neighbouring lanes must touch neighbouring addresses, whether those lie along a row or across the rows. #}
{% macro seat(is_across) -%}
{% if is_across %}seat(group, lane % {{ rows }}u, lane / {{ rows }}u){% else %}seat(group, lane / {{ team }}u, lane % {{ team }}u){% endif %}
{%- endmacro %}
fn seat(group: u32, row: u32, member: u32) -> Seat {
    let turn = {{ "row / " ~ shelf_rows ~ "u" if shelf_rows < rows else "0u" }};
    return Seat(group * {{ rows }}u + row, member, turn, (row - turn * {{ shelf_rows }}u) * {{ pitch }}u);
}

fn along(row: Position, n: u32) -> Position {
    var at = row;
    at[{{ rank - 1 }}] = n;
    return at;
}

{% if tangles or untangles %}
// Bin `k` of a real signal whose samples went in as pairs, from the pairs' bin `z` and the one that mirrors it. Between
// conjugates, it is also the way back.
fn untangled(k: u32, z: {{ C }}, mirror: {{ C }}) -> {{ C }} {
    return 0.5 * (z + conjugate(mirror) + times(z - conjugate(mirror), twiddles[{{ untangling }}u + k]));
}

{% endif %}
fn given(row: Position, n: u32) -> {{ C }} {
    let x = compute(along(row, n), 1u)[0].out0 * params.before.xy;
{% if tangles %}
    let mirror = compute(along(row, params.size - n), 1u)[0].out0 * params.before.xy;
    // The first bin and the last are their own mirrors, and so can only be real.
    return untangled(n, {{ C }}(x.x, select(x.y, 0.0, n == 0u)), {{ C }}(mirror.x, select(mirror.y, 0.0, n == 0u)));
{% else %}
    return x;
{% endif %}
}

fn load(row: Position, n: u32) -> {{ C }} {
{% if is_chirped %}
    let inside = min(n, params.size - 1u);
    return select({{ C }}(), times(given(row, inside), factors[{{ len }}u + inside]), n == inside);
{% else %}
    return given(row, n);
{% endif %}
}

fn keep(row: Position, k: u32, result: {{ C }}) {
{% if is_cropped %}
    let n = k - params.kept_start;
    if n >= params.kept_count {
        return;
    }
{% else %}
    let n = k;
{% endif %}
    let z = {{ "times(result, factors[" ~ len ~ "u + n])" if is_chirped else "result" }} * params.after.xy;
{% if stored == "Complex" %}
    store0(along(row, n), 1u, array(z));
{% else %}
    store0(along(row, n * params.step), 1u, array(z.x));
{% if stored == "Parts" %}
    store0(along(row, n * params.step + params.imaginary_offset), 1u, array(z.y));
{% endif %}
{% endif %}
}

{% if joins %}
// The twiddle for value `n` of a row whose values all have this `frequency` in their earlier transforms.
fn joining(n: u32, frequency: u32) -> {{ C }} {
    let low = {{ joining }}u + n * params.width;
    let high = low + (1u << params.low_bits);
    return times(twiddles[low + (frequency & ((1u << params.low_bits) - 1u))], twiddles[high + (frequency >> params.low_bits)]);
}

{% endif %}
@compute @workgroup_size({{ rows * team }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    if group >= params.span.end {
        return;
    }
    let reader = {{ seat(loads_across) }};
    let writer = {{ seat(stores_across) }};
{% for v in range(registers) %}
    var v{{ v }}: {{ C }};
{% if untangles %}
    var mirror_v{{ v }}: {{ C }};
{% endif %}
{% endfor %}

    // A team past the last row transforms that one again, as it has to reach the barriers.
    let input = locate(min(reader.row, params.rows - 1u), 0u);
{% call(u) each(first) %}
{% for i in range(first.radix) %}
        {{ value(first, u, i) }} = {{ "load(input, j + " ~ i * first.count ~ "u)" if i * first.count < live else C ~ "()" }};
{% endfor %}
{% endcall %}
{% if joins %}
    // A lane looks up its first twiddle, and the factors that lead 1, 2, 4, ... values on from there.
    let frequency = reader.row / params.period % params.done;
{% call(u) each(first) %}
        let w0 = joining(j, frequency);
{% for bit in [1, 2, 4, 8] if bit < first.radix %}
        let factor{{ bit }} = joining({{ bit * first.count }}u, frequency);
{% for i in range(bit, [2 * bit, first.radix] | min) %}
        let w{{ i }} = times(w{{ i - bit }}, factor{{ bit }});
{% endfor %}
{% endfor %}
{% for i in range(first.radix) %}
        {{ value(first, u, i) }} = times({{ value(first, u, i) }}, w{{ i }});
{% endfor %}
{% endcall %}
{% endif %}

{% for stage in stages %}
{% if stage.done > 1 %}
{{ hand_over(stages[loop.index0 - 1], stage, loop.index0 == 1) }}
{% elif not loop.first %}
    // The way back takes the radices in reverse, so each lane already has the values that it starts with.
{% call(u) each(stage) %}
{% for i in range(stage.radix) %}
        {{ value(stage, u, i) }} = conjugate(times({{ value(stage, u, i) }}, factors[j + {{ i * stage.count }}u]));
{% endfor %}
{% endcall %}
{% endif %}
{{ transform(stage) }}
{% endfor %}
{% if untangles %}
{% call(part) exchange(last, last.seat, 0, stages | length == 1) %}
{% call(u) each(last) %}
{% for i in range(last.radix) %}
        mirror_{{ value(last, u, i) }}{{ part }} = shelf[{{ last.seat }}.start + ({{ len - i * last.count }}u - j){{ " % " ~ len ~ "u" if i == 0 }}];
{% endfor %}
{% endcall %}
{% endcall %}
{% endif %}

    if {{ last.seat }}.row >= params.rows {
        return;
    }
    let output = locate({{ last.seat }}.row, 0u);
{% call(u) each(last, true) %}
{% for i in range(last.radix) if i * last.count < live %}
{% set k = "j + " ~ i * last.count ~ "u" %}
{% set v = value(last, u, i) %}
{% if untangles %}
        keep(output, {{ k }}, untangled({{ k }}, {{ v }}, mirror_{{ v }}));
{% else %}
        keep(output, {{ k }}, {{ "conjugate(" ~ v ~ ")" if is_filtered else v }});
{% endif %}
{% endfor %}
{% endcall %}
{% if untangles %}
    if {{ last.seat }}.member == 0u {
        keep(output, {{ len }}u, {{ C }}(v0.x - v0.y, 0.0));
    }
{% endif %}
}
