// Multiply-adds and nothing else, to measure their rate. Sixteen chains keep a core's pipeline full, and squaring keeps
// a compiler from merging their links.

@group(0) @binding(0) var<uniform> turns: u32;
@group(0) @binding(1) var<storage, read> zeros: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> result: array<vec4f>;

// From -1 to 1, values stay there.
fn once(x: vec4f) -> vec4f {
    return fma(x, x, vec4f(-0.5));
}

fn four_times(x: mat4x4f) -> mat4x4f {
    let a = mat4x4f(once(x[0]), once(x[1]), once(x[2]), once(x[3]));
    let b = mat4x4f(once(a[0]), once(a[1]), once(a[2]), once(a[3]));
    let c = mat4x4f(once(b[0]), once(b[1]), once(b[2]), once(b[3]));
    return mat4x4f(once(c[0]), once(c[1]), once(c[2]), once(c[3]));
}

@compute @workgroup_size($WORKGROUP_SIZE)
fn main(@builtin(local_invocation_index) lane: u32) {
    let own = f32(lane) / 1024.0;
    var x = mat4x4f(zeros[0] + own, zeros[1] + own, zeros[2] + own, zeros[3] + own);
    for (var turn = 0u; turn < turns; turn++) {
        x = four_times(four_times(four_times(four_times(x))));
    }
    // It never is, but the compiler must compute it to know.
    let sum = x[0] + x[1] + x[2] + x[3];
    if any(sum > vec4f(8.0)) {
        result[0] = sum;
    }
}
