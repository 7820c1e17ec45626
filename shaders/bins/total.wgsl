// Clears each bin's sums in fixed point, or adds them to its total.

{% include "bins/fixed.wgsl" %}
struct Params {
    span: Span,
    bins: u32,
    clears: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> totals: array<f32>;
@group(0) @binding(2) var<storage, read_write> sums: array<u32>;

fn sum_of(plane: u32, bin: u32) -> vec3u {
    return vec3(sums[word_of(plane, bin)], sums[word_of(plane + 1u, bin)], sums[word_of(plane + 2u, bin)]);
}

fn rounded(sum: vec3u, top: u32) -> f32 {
    // As one number of 96 bits, and then its magnitude.
    var words = vec3(sum.xy, sum.z - (sum.y >> 31u));
    let is_negative = words.z >= 0x80000000u;
    if is_negative {
        words = ~words + vec3(1u, u32(words.x == 0u), u32((words.x | words.y) == 0u));
    }
    let size = scale_f32(f32(words.z) * 0x1p32f + opaque_f32(f32(words.y) + f32(words.x) * 0x1p-32f), i32(top) - 127 - 29);
    return select(size, -size, is_negative);
}

fn visit(bin: u32) {
    if params.clears != 0u {
        for (var plane = 0u; plane <= TOPS; plane++) {
            sums[word_of(plane, bin)] = 0u;
        }
        if bin == 0u {
            sums[ANY_OUTLIER] = 0u;
        }
        return;
    }
    let usual = sum_of(USUAL, bin);
    var top = 0u;
    if sums[ANY_OUTLIER] != 0u {
        top = sums[word_of(TOPS, bin)];
    }
    var sum = rounded(usual, sums[USUAL_TOP]);
    if top == SPECIAL {
        let signs = sum_of(OUTLIERS, bin).xy != vec2u();
        sum = select(select(lowest_f32(), highest_f32(), signs.x), nan_f32(), all(signs));
    } else if top != 0u {
        sum = opaque_f32(sum) + opaque_f32(rounded(sum_of(OUTLIERS, bin), top));
    }
    if top != 0u || any(usual != vec3u()) {
        totals[bin] += opaque_f32(sum);
    }
}

@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    if group >= params.span.end {
        return;
    }
    let end = min((group + 1u) * {{ held * workgroup_size }}u, params.bins);
    for (var bin = group * {{ held * workgroup_size }}u + lane; bin < end; bin += {{ workgroup_size }}u) {
        visit(bin);
    }
}
