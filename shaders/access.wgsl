{# Loads the views of an expression, computes it, and stores results, for any element types and any strides.

   A skeleton gets:
   - locate(outer, inner): the position with these row-major numbers along the outer and the inner axes
   - compute(at, live): the `Results` of the run of `width` positions that starts there, of which `live` exist
   - store0(at, live, values), and so on for each output, or put0(number, value) for one that has no layout #}
{% from "expression.wgsl" import status, scalars, functions, evaluate, unpack, pack %}
{% set view_count = (loads | length) + (stores | length) %}

{# The last members of the skeleton's `Params`, which must start at a multiple of 16 bytes. #}
{% macro params() %}
    sizes: Axes,
{% if covers %}
    // The box of positions that the views have.
    corner: Axes,
    extent: Axes,
{% endif %}
{% if view_count %}
    views: array<Axes, {{ view_count }}>,
{% endif %}
{{ scalars(expression) -}}
{% endmacro %}

{# What a buffer is an array of. Several lanes may write to one word of a packed one, unless they write whole runs. #}
{% macro chunk_type(buffer) -%}
{% if buffer.words > 1 %}vec{{ buffer.words }}<{{ buffer.type.word }}>
{%- elif buffer.is_written and not buffer.is_wide and buffer.type.packed > 1 %}atomic<u32>
{%- else %}{{ buffer.type.word }}
{%- endif %}
{%- endmacro %}

{# Element `j` of a run that was loaded as one `chunk`. #}
{% macro element(buffer, chunk, j) -%}
{% if buffer.type.complex %}{{ chunk }}.{{ ["xy", "zw"][j] }}
{%- elif buffer.type.packed < 2 %}{{ chunk }}[{{ j }}]
{%- else %}{{ unpack(buffer.type, chunk ~ ("[" ~ j // buffer.type.packed ~ "]" if buffer.words > 1 else ""), j % buffer.type.packed * 8 * buffer.type.size ~ "u") }}
{%- endif %}
{%- endmacro %}

{% macro bindings(wait=false) %}
@group(0) @binding(0) var<uniform> params: Params;
{% for buffer in buffers %}
@group(0) @binding({{ first_binding + loop.index0 }}) var<storage, {{ "read_write" if buffer.is_written else "read" }}> buffer{{ loop.index0 }}: array<{{ chunk_type(buffer) }}>;
{% endfor %}
{% if expression.reports %}
{{ status(next_binding - 1, wait) -}}
{% endif %}
{% endmacro %}

{% macro positions() %}
// A size or a stride for each axis. Negative strides wrap.
struct Axes {
{% for axis in range(rank) %}
    axis{{ axis }}: u32,
{% endfor %}
    @size({{ 16 - rank % 4 * 4 }}) offset: u32,
}

alias Position = array<u32, {{ rank }}>;

fn locate(outer: u32, inner: u32) -> Position {
{% for name, first, last in [("outer", 0, outer - 1), ("inner", outer, rank - 1)] if last >= first %}
    let from{{ last }} = {{ name }};
{% for axis in range(last, first, -1) %}
    let from{{ axis - 1 }} = from{{ axis }} / params.sizes.axis{{ axis }};
{% endfor %}
{% endfor %}
    return Position({% for axis in range(rank) %}from{{ axis }}{% if axis not in [0, outer] %} - from{{ axis - 1 }} * params.sizes.axis{{ axis }}{% endif %}, {% endfor %});
}

// The next position if it exists, and else the same one.
fn advance(at: Position, exists: bool) -> Position {
    var next = at;
    next[{{ rank - 1 }}] += u32(exists);
{% for axis in range(rank - 1, outer, -1) %}
    let carries{{ axis }} = next[{{ axis }}] == params.sizes.axis{{ axis }};
    next[{{ axis }}] = select(next[{{ axis }}], 0u, carries{{ axis }});
    next[{{ axis - 1 }}] += u32(carries{{ axis }});
{% endfor %}
    return next;
}

fn address(view: Axes, at: Position) -> u32 {
    return view.offset{% for axis in range(rank) %} + at[{{ axis }}] * view.axis{{ axis }}{% endfor %};
}
{% if covers %}

fn is_in_box(at: Position) -> bool {
    return true{% for axis in range(rank) %} & (at[{{ axis }}] - params.corner.axis{{ axis }} < params.extent.axis{{ axis }}){% endfor %};
}

// The same position counted from the box's corner, or else any in the box.
fn boxed(at: Position) -> Position {
    return Position({% for axis in range(rank) %}min(at[{{ axis }}] - params.corner.axis{{ axis }}, params.extent.axis{{ axis }} - 1u), {% endfor %});
}
{% endif %}
{% endmacro %}

{% macro walk() %}
{% for j in range(1, width) %}
    let at{{ j }} = advance(at{{ j - 1 }}, live > {{ j }}u);
{% endfor %}
{% endmacro %}

{# Whether position `j` of a run exists. #}
{% macro is_live(j) %}{{ "(live > " ~ j ~ "u) & is_in_box(at" ~ j ~ ")" if covers else "live > " ~ j ~ "u" }}{% endmacro %}

{# Loads one element of buffer `b`. #}
{% macro fetch(name, b) %}
{% set buffer = buffers[b] %}
{% set type = buffer.type %}
fn {{ name }}(i: u32) -> {{ type.register }} {
{% if type.packed > 1 %}
{% if buffer.words > 1 %}
    let word = buffer{{ b }}[i / {{ width }}u][i % {{ width }}u / {{ type.packed }}u];
{% elif chunk_type(buffer) == "u32" %}
    let word = buffer{{ b }}[i / {{ type.packed }}u];
{% else %}
    let word = atomicLoad(&buffer{{ b }}[i / {{ type.packed }}u]);
{% endif %}
    return {{ unpack(type, "word", "(i % " ~ type.packed ~ "u * " ~ 8 * type.size ~ "u)") }};
{% elif not buffer.is_wide %}
    return buffer{{ b }}[i];
{% elif type.complex %}
    let pair = buffer{{ b }}[i / 2u];
    return select(pair.xy, pair.zw, i % 2u == 1u);
{% else %}
    return buffer{{ b }}[i / {{ width }}u][i % {{ width }}u];
{% endif %}
}

{% endmacro %}

{# Loads the words of a run of buffer `b` that starts anywhere. The last may be past its end, and is then not needed. #}
{% macro fetch_shifted(name, b) %}
{% set buffer = buffers[b] %}
{% set words = width // buffer.type.packed %}
fn {{ name }}(i: u32) -> array<u32, {{ words }}> {
    let shift = i % {{ buffer.type.packed }}u * {{ 8 * buffer.type.size }}u;
{% for w in range(words + 1) %}
    let number{{ w }} = min(i / {{ buffer.type.packed }}u + {{ w }}u, arrayLength(&buffer{{ b }}) * {{ buffer.words }}u - 1u);
    let word{{ w }} = buffer{{ b }}[number{{ w }}{{ " / " ~ buffer.words ~ "u][number" ~ w ~ " % " ~ buffer.words ~ "u" if buffer.words > 1 }}];
{% endfor %}
    return array({% for w in range(words) %}(word{{ w }} >> shift) | ((word{{ w + 1 }} << (31u - shift)) << 1u), {% endfor %});
}

{% endmacro %}

{% macro compute() %}
{{ functions(expression) -}}
{% for load in loads %}
{% if load.reach in ["same", "each", "table"] %}
{{ fetch("look_up_x" ~ loop.index0, load.buffer) -}}
{% elif load.reach == "shifted" %}
{{ fetch_shifted("look_up_x" ~ loop.index0, load.buffer) -}}
{% endif %}
{% endfor %}
struct Results {
{% for output in expression.outputs %}
    out{{ loop.index0 }}: {{ output.type.register }},
{% endfor %}
}

// The expression at one position.
fn evaluate({% for type in expression.inputs %}{% if loads[loop.index0].reach != "table" %}x{{ loop.index0 }}: {{ type.register }}, {% endif %}{% endfor %}is_live: bool) -> Results {
{{ evaluate(expression) }}
    return Results({{ expression.results }});
}

fn compute(at0: Position, live: u32) -> array<Results, {{ width }}> {
{{ walk() -}}
{% for load in loads %}
{% if load.reach == "run" %}
    let run{{ loop.index0 }} = buffer{{ load.buffer }}[address(params.views[{{ loop.index0 }}], at0) / {{ width }}u];
{% elif load.reach in ["same", "shifted"] %}
    let found{{ loop.index0 }} = look_up_x{{ loop.index0 }}(address(params.views[{{ loop.index0 }}], at0));
{% endif %}
{% endfor %}
    return array(
{% for j in range(width) %}
        evaluate(
{% for load in loads %}
{% set address = "address(params.views[" ~ loop.index0 ~ "], " ~ ("boxed" if covers else "") ~ "(at" ~ j ~ "))" %}
{% if load.reach == "run" %}
            {{ element(buffers[load.buffer], "run" ~ loop.index0, j) }},
{% elif load.reach == "same" %}
            found{{ loop.index0 }},
{% elif load.reach == "shifted" %}
{% set type = buffers[load.buffer].type %}
            {{ unpack(type, "found" ~ loop.index0 ~ "[" ~ j // type.packed ~ "]", j % type.packed * 8 * type.size ~ "u") }},
{% elif load.reach == "each" %}
            look_up_x{{ loop.index0 }}({{ address }}),
{% elif load.reach == "given" %}
            given[{{ j }}],
{% elif load.reach == "index" %}
            {{ address }},
{% endif %}
{% endfor %}
            {{ is_live(j) }},
        ),
{% endfor %}
    );
}
{% endmacro %}

{% macro store(o, target) %}
{% set b = target.buffer %}
{% set type = buffers[b].type %}
{% set view = "params.views[" ~ ((loads | length) + o) ~ "]" %}
{% if target.reach != "run" %}
{% if type.packed > 1 %}
// Only the bits under the `mask` are changed, whatever other lanes do to the word meanwhile.
fn put_bits{{ o }}(word: u32, mask: u32, bits: u32) {
{% if is_staggered %}
    // Few lanes get here, and the others would wait for a load.
    atomicAnd(&buffer{{ b }}[word], ~mask);
    atomicOr(&buffer{{ b }}[word], bits & mask);
{% else %}
    atomicXor(&buffer{{ b }}[word], (atomicLoad(&buffer{{ b }}[word]) ^ bits) & mask);
{% endif %}
}

{% endif %}
fn put{{ o }}(i: u32, value: {{ type.register }}) {
{% if type.packed > 1 %}
    let shift = i % {{ type.packed }}u * {{ 8 * type.size }}u;
    put_bits{{ o }}(i / {{ type.packed }}u, {{ 256 ** type.size - 1 }}u << shift, u32(value) << shift);
{% else %}
    buffer{{ b }}[i] = value;
{% endif %}
}

{% endif %}
{% if target.reach != "table" %}
fn store{{ o }}(at0: Position, live: u32, values: array<{{ type.register }}, {{ width }}>) {
{% if target.reach == "run" %}
    let number = address({{ view }}, at0) / {{ width }}u;
{% if covers %}
{{ walk() -}}
{% for j in range(width) %}
    let is_new{{ j }} = {{ is_live(j) }};
{% endfor %}
    if !(is_new{{ range(width) | join(" | is_new") }}) {
        return;
    }
    var old = {{ chunk_type(buffers[b]) }}();
    if !(is_new{{ range(width) | join(" & is_new") }}) {
        old = buffer{{ b }}[number];
    }
    let merged = array({% for j in range(width) %}select({{ element(buffers[b], "old", j) }}, values[{{ j }}], is_new{{ j }}), {% endfor %});
{% endif %}
{% set stored = "merged" if covers else "values" %}
    buffer{{ b }}[number] = {{ chunk_type(buffers[b]) }}(
{% for word in range(width) | batch([type.packed, 1] | max) %}
        {{ pack(type, word, stored ~ "[", "]") if type.packed > 1 else stored ~ "[" ~ word[0] ~ "]" }},
{% endfor %}
    );
{% elif is_staggered %}
    let first = address({{ view }}, at0);
    let word = {{ pack(type, range(width), "values[", "]") }};
    if live == {{ width }}u {
        atomicStore(&buffer{{ b }}[first / {{ width }}u], word);
    }
    if (live > 0u) & (live < {{ width }}u) {
        let shift = first % {{ width }}u * {{ 8 * type.size }}u;
        put_bits{{ o }}(first / {{ width }}u, ((1u << (live * {{ 8 * type.size }}u)) - 1u) << shift, word << shift);
    }
{% elif type.packed == 4 %}
{{ walk() -}}
    // Bytes that follow each other in a word are stored together.
    var word = address({{ view }}, at0) / 4u;
    var bytes = vec2u();
{% for j in range(width) %}
    let i{{ j }} = address({{ view }}, at{{ j }});
    if i{{ j }} / 4u != word {
        put_bits{{ o }}(word, bytes.x, bytes.y);
        word = i{{ j }} / 4u;
        bytes = vec2u();
    }
    bytes |= (vec2(255u, u32(values[{{ j }}])) << vec2(i{{ j }} % 4u * 8u)) * u32(live > {{ j }}u);
{% endfor %}
    put_bits{{ o }}(word, bytes.x, bytes.y);
{% else %}
{{ walk() -}}
{% for j in range(width) %}
    if live > {{ j }}u {
        put{{ o }}(address({{ view }}, at{{ j }}), values[{{ j }}]);
    }
{% endfor %}
{% endif %}
}

{% endif %}
{% endmacro %}

{% macro declare(wait=false) %}
{{ bindings(wait) }}
{{ positions() }}
{% if expression.outputs %}
{{ compute() }}
{% endif %}
{% for target in stores %}
{{ store(loop.index0, target) -}}
{% endfor %}
{% endmacro %}
