// Clears each bin's sums in fixed point, or adds them to its total. A lane has four bins.

{% include "bins/fixed.wgsl" %}
struct Params {
    span: Span,
    bins: u32,
    clears: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> totals: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> sums: array<vec4u>;
@group(0) @binding(3) var<storage, read_write> uppers: array<vec4u>;
@group(0) @binding(4) var<storage, read_write> status: u32;

fn four_sums(first: u32) -> array<vec3u, 4> {
    let fractions = sums[fraction_word(first) / 4u];
{% if is_wide %}
    let wholes = vec4(uppers[first / 2u].xz, uppers[first / 2u + 1u].xz);
    let highs = vec4(uppers[first / 2u].yw, uppers[first / 2u + 1u].yw);
{% else %}
    let wholes = uppers[whole_word(first) / 4u];
    let highs = uppers[(whole_word(first) + to_outliers()) / 4u];
{% endif %}
    return array({% for j in range(4) %}vec3(fractions[{{ j }}], wholes[{{ j }}], highs[{{ j }}]), {% endfor %});
}

fn rounded(sum: vec3u, top: u32) -> f32 {
    // As one number of 96 bits, and then its magnitude.
    var words = {{ "sum" if is_wide else "vec3(sum.xy, sum.z - (sum.y >> 31u))" }};
    let is_negative = words.z >= 0x80000000u;
    if is_negative {
        words = ~words + vec3(1u, u32(words.x == 0u), u32((words.x | words.y) == 0u));
    }
    let size = scale_f32(f32(words.z) * 0x1p32f + opaque_f32(f32(words.y) + f32(words.x) * 0x1p-32f), i32(top) - 127 - 29);
    return select(size, -size, is_negative);
}

fn added(total: f32, usual: vec3u, usual_top: u32, outliers: vec3u, top: u32) -> f32 {
    var sum = rounded(usual, usual_top);
    if top == SPECIAL {
        let signs = outliers.xy != vec2u();
        sum = select(select(lowest_f32(), highest_f32(), signs.x), nan_f32(), all(signs));
    } else if top != 0u {
        sum = opaque_f32(sum) + opaque_f32(rounded(outliers, top));
    }
    return select(total, total + opaque_f32(sum), (top != 0u) | any(usual != vec3u()));
}

@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    let bin = 4u * (group * {{ workgroup_size }}u + lane);
    if group >= params.span.end || bin >= params.bins {
        return;
    }
    if params.clears != 0u {
        sums[top_word(bin) / 4u] = vec4u();
        sums[fraction_word(bin) / 4u] = vec4u();
        // Neighbouring lanes clear neighbouring quads, whichever bins those are for.
        uppers[bin / 4u] = vec4u();
        uppers[(to_outliers() + bin) / 4u] = vec4u();
        if bin == 0u {
            sums[0] = vec4u();
            status = 0u;
        }
        return;
    }
    let head = sums[0];
    let old = totals[bin / 4u];
    let usual = four_sums(bin);
    var tops = vec4u();
    var outliers = array<vec3u, 4>();
    if head[ANY_OUTLIER] != 0u {
        tops = sums[top_word(bin) / 4u];
        outliers = four_sums(to_outliers() + bin);
    }
    totals[bin / 4u] = vec4(
{% for j in range(4) %}
        added(old[{{ j }}], usual[{{ j }}], head[USUAL_TOP], outliers[{{ j }}], tops[{{ j }}]),
{% endfor %}
    );
}
