@group(0) @binding(0) var<storage, read_write> pixels: array<u32>;
@group(0) @binding(1) var<uniform> size: u32;

// A Julia set. Try another constant.
const C = vec2f(-0.79, 0.15);

@compute @workgroup_size(8, 8)
fn julia(@builtin(global_invocation_id) id: vec3u) {
    var z = (vec2f(id.xy) / f32(size) - 0.5) * 3.1;
    var steps = 0.0;
    for (; steps < 160.0 && dot(z, z) < 4.0; steps += 1.0) {
        z = vec2f(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + C;
    }
    let t = steps / 160.0;
    let colour = vec3f(3.0 * t, 1.8 * t * sqrt(t), 0.1 + 0.4 * sqrt(t));
    pixels[id.y * size + id.x] = pack4x8unorm(vec4f(colour, 1.0));
}
