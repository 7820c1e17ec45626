{# How a team of lanes puts a tile in the order of one digit, stably and with no subgroups.

   A band is 16 lanes. It holds consecutive elements, in `held` rows of one to a lane, and has a counter for each digit.
   It counts a row at a time. The upper half of a counter is the count, and each lane marks its own bit of the lower half
   meanwhile, which shows it how many lanes after it have its digit. One scan of all counters then gives each place. #}
{% import "scan/workgroup.wgsl" as workgroup %}
{% set names = ["word", "value"][:expression.outputs | length] %}

{% macro declare() %}
// It holds the counters, 16 for each lane, and then the elements on their way to other lanes.
var<workgroup> shelf: array<atomic<u32>, {{ workgroup_size * ([held, 16] | max) }}>;

fn add(a: u32, b: u32) -> u32 {
    return a + b;
}

{{ workgroup.declare("u32", "add", "0u", "1u") }}
// The team's counters are numbered by digit and then by band, and each member keeps 16 consecutive ones.
fn counter(digit: u32, lane: u32, member: u32, team: u32) -> u32 {
    let number = digit * (team / 16u) + member / 16u;
    return number % 16u * {{ workgroup_size }}u + lane - member + number / 16u;
}
{% endmacro %}

{# Loads `count` elements of `line` from `start` on. Fillers follow the last, and a stable sort leaves them there. #}
{% macro load() %}
    let first = member / 16u * {{ 16 * held }}u + member % 16u;
{% for k in range(held) %}
    let loaded{{ k }} = compute(locate(line, min(start + first + {{ 16 * k }}u, params.count - 1u)), 1u)[0];
    var word{{ k }} = select(stretched(params.filler), loaded{{ k }}.out0, first + {{ 16 * k }}u < count);
{% if "value" in names %}
    var value{{ k }} = loaded{{ k }}.out1;
{% endif %}
{% endfor %}
{% endmacro %}

{# Gives each word's `place` by its digit at `bit`. `before + sum0` and so on are the places where the lane's counters start. #}
{% macro rank(bit) %}
    workgroupBarrier();
{% for j in range(16) %}
    atomicStore(&shelf[{{ j * workgroup_size }}u + lane], 0u);
{% endfor %}
    workgroupBarrier();
{% for k in range(held) %}
    let counter{{ k }} = counter(digit(word{{ k }}, {{ bit }}), lane, member, team);
    atomicAdd(&shelf[counter{{ k }}], 0x10000u + (1u << (lane % 16u)));
    workgroupBarrier();
    let seen{{ k }} = atomicLoad(&shelf[counter{{ k }}]);
    let from_here{{ k }} = (seen{{ k }} & 0xffffu) >> (lane % 16u);
    let ranked{{ k }} = (((seen{{ k }} >> 16u) - countOneBits(from_here{{ k }})) << 16u) + counter{{ k }};
{% if not loop.last %}
    workgroupBarrier();
    // Sums commute, so the next row need not wait for the marks to go.
    if from_here{{ k }} == 1u {
        atomicSub(&shelf[counter{{ k }}], seen{{ k }} & 0xffffu);
    }
{% endif %}
{% endfor %}

    let sum0 = 0u;
{% for j in range(16) %}
    let sum{{ j + 1 }} = sum{{ j }} + (atomicLoad(&shelf[{{ j * workgroup_size }}u + lane]) >> 16u);
{% endfor %}
    let before = team_scan(sum16, lane, member, team).before;
{% for j in range(16) %}
    atomicStore(&shelf[{{ j * workgroup_size }}u + lane], before + sum{{ j }});
{% endfor %}
    workgroupBarrier();
{% for k in range(held) %}
    let place{{ k }} = atomicLoad(&shelf[ranked{{ k }} & 0xffffu]) + (ranked{{ k }} >> 16u);
{% endfor %}
{% endmacro %}

{# Sends the lane's words of this `name` to their places from `base` on, and takes those from `first` on that are `apart`.
   Words of 64 bits go a half at a time. #}
{% macro exchange(name, base, first, apart) %}
{% set is_wide = name == "word" and expression.outputs[0].type.size == 8 %}
{% for _ in range(2 if is_wide else 1) %}
    workgroupBarrier();
{% for k in range(held) %}
    atomicStore(&shelf[{{ base }} + place{{ k }}], u32({{ name }}{{ k }}));
{% endfor %}
    workgroupBarrier();
{% for k in range(held) %}
{% set taken = "atomicLoad(&shelf[" ~ base ~ " + " ~ first ~ " + " ~ k * apart ~ "u])" %}
    {{ name }}{{ k }} = {{ "(word" ~ k ~ " >> 32u) | (u64(" ~ taken ~ ") << 32u)" if is_wide else taken }};
{% endfor %}
{% endfor %}
{% endmacro %}
