{% import "access.wgsl" as access %}
{# Adds to the sum with these three words. With no `high` one, `whole` has 64 bits. #}
{% macro adder(name, fraction, whole, high) %}
fn {{ name }}(at: u32, term: vec3u) {
    var whole = term.y;
    var high = term.z;
    if term.x != 0u {
        let carry = u32(atomicAdd(&{{ fraction }}, term.x) > ~term.x);
        high += overflow(whole, carry);
        whole += carry;
    }
{% if high %}
    if whole != 0u {
        high += overflow(atomicAdd(&{{ whole }}, whole), whole);
    }
    if high != 0u {
        atomicAdd(&{{ high }}, high);
    }
{% else %}
    if (whole | high) != 0u {
        atomicAdd(&{{ whole }}, (u64(high - (whole >> 31u)) << 32u) | u64(whole));
    }
{% endif %}
}
{% endmacro %}
// Adds each number to the bin that goes with it. A first run takes the usual ones and finds the outliers' tops, and a second
// takes the outliers.

{% include "bins/fixed.wgsl" %}
struct Params {
    span: Span,
    count: u32,
    bins: u32,
    turns: u32,
    takes_outliers: u32,
{{ access.params() -}}
}

{{ access.declare(wait=true) -}}
@group(0) @binding({{ next_binding }}) var<storage, read_write> sums: array<atomic<u32>>;
@group(0) @binding({{ next_binding + 1 }}) var<storage, read_write> uppers: array<atomic<{{ "u64" if is_wide else "u32" }}>>;

// Additions to one word of device memory wait for each other, so a workgroup has sums of its own for some bins: all if
// they are few, and else those of its first numbers, which are likely to be the common ones. A slot has one owner.
const SLOTS = {{ slots }}u;
var<workgroup> owners: array<atomic<u32>, SLOTS>;
var<workgroup> near: array<atomic<u32>, {{ 3 * slots }}>;

var<workgroup> has_work: u32;
var<workgroup> largest: atomic<u32>;

// Which way the signed sum overflows: 1, -1 or 0.
fn overflow(a: u32, b: u32) -> u32 {
    return select(0u, 1u - 2u * (b >> 31u), ((a ^ (a + b)) & (b ^ (a + b))) >= 0x80000000u);
}

{{ adder("add_near", "near[at]", "near[SLOTS + at]", "near[2u * SLOTS + at]") }}
{{ adder("add_far", "sums[fraction_word(at)]", "uppers[at]" if is_wide else "uppers[whole_word(at)]", none if is_wide else "uppers[whole_word(at) + to_outliers()]") }}
fn exponent_of(bits: u32) -> u32 {
    return max((bits >> 23u) & 255u, 1u);
}

fn term_of(bits: u32, top: u32) -> vec3u {
    if top == SPECIAL {
        return vec3u(vec3(bits != 0xff800000u, bits != 0x7f800000u, false)) * u32(exponent_of(bits) == SPECIAL);
    }
    let digits = ((bits & 0x7fffffffu) - ((exponent_of(bits) - 1u) << 23u)) << 6u;
    let down = top - exponent_of(bits);
    let whole = digits >> min(down, 31u);
    let fraction = select((digits << (31u - min(down, 31u))) << 1u, digits >> min(down - 32u, 31u), down >= 32u);
    return select(vec3(fraction, whole, 0u), vec3(0u - fraction, ~whole + u32(fraction == 0u), 0u), bits >= 0x80000000u);
}

@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    if group >= params.span.end {
        return;
    }
    let takes_outliers = params.takes_outliers != 0u;
    if lane == 0u {
        has_work = u32(!takes_outliers || atomicLoad(&sums[ANY_OUTLIER]) != 0u);
        atomicStore(&largest, 0u);
    }
    if workgroupUniformLoad(&has_work) == 0u {
        return;
    }
    let start = group * params.turns * {{ workgroup_size }}u;
    let end = min(start + params.turns * {{ workgroup_size }}u, params.count);
    var next = compute(locate(0u, min(start + lane, end - 1u)), 1u)[0];
    // Every workgroup draws the same sample.
    let sample = compute(locate(0u, lane % 32u * 0x9e3779b1u % params.count), 0u)[0].out1;
    for (var slot = lane; slot < SLOTS; slot += {{ workgroup_size }}u) {
        atomicStore(&owners[slot], slot);
{% for word in range(3) %}
        atomicStore(&near[{{ word * slots }}u + slot], 0u);
{% endfor %}
    }
    workgroupBarrier();
    atomicStore(&owners[next.out0 % SLOTS], next.out0);
    if lane < 32u {
        atomicMax(&largest, exponent_of(sample) % SPECIAL);
    }
    workgroupBarrier();
    let usual_top = min(atomicLoad(&largest) + 2u, SPECIAL - 1u);
    let first_sum = select(0u, to_outliers(), takes_outliers);

    var has_outlier = false;
    for (var i = start + lane; i < end; i += {{ workgroup_size }}u) {
        // The next number is on its way while the atomics of this one are.
        let results = next;
        next = compute(locate(0u, min(i + {{ workgroup_size }}u, end - 1u)), 1u)[0];
        let bin = min(results.out0, params.bins - 1u);
        let exponent = exponent_of(results.out1);
        // Further down, the last of a number's 24 bits would leave the fraction.
        let is_outlier = usual_top - exponent > 38u && (results.out1 << 1u) != 0u;
        var top = usual_top;
        if is_outlier {
            top = atomicLoad(&sums[top_word(bin)]);
            if top < exponent {
                atomicMax(&sums[top_word(bin)], exponent);
                has_outlier = true;
                // Most bins have no outlier, so this sum is cleared only here.
                let sum = to_outliers() + bin;
                atomicStore(&sums[fraction_word(sum)], 0u);
{% for word in (["sum"] if is_wide else ["whole_word(sum)", "whole_word(sum) + to_outliers()"]) %}
                atomicStore(&uppers[{{ word }}], 0);
{% endfor %}
            }
        }
        if is_outlier == takes_outliers {
            let term = term_of(results.out1, top);
            if atomicLoad(&owners[bin % SLOTS]) == bin {
                add_near(bin % SLOTS, term);
            } else {
                add_far(first_sum + bin, term);
            }
        }
    }
    workgroupBarrier();

    for (var slot = lane; slot < SLOTS; slot += {{ workgroup_size }}u) {
        let sum = vec3({% for word in range(3) %}atomicLoad(&near[{{ word * slots }}u + slot]), {% endfor %});
        add_far(first_sum + min(atomicLoad(&owners[slot]), params.bins - 1u), sum);
    }
{% if expression.reports %}
    report();
{% endif %}
    if has_outlier {
        atomicStore(&sums[ANY_OUTLIER], 1u);
    }
    if group == 0u && lane == 0u {
        atomicStore(&sums[USUAL_TOP], usual_top);
    }
}
