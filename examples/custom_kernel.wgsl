// Counts the steps until each pixel's point escapes the Mandelbrot set, and colours it.

struct View {
    centre: vec2f,
    // The distance from one pixel to the next.
    pitch: f32,
    size: u32,
}

override STEPS: u32 = 64;

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<storage, read> palette: array<u32>;
@group(0) @binding(2) var<storage, read_write> pixels: array<u32>;

@compute @workgroup_size(16, 16)
fn paint(@builtin(global_invocation_id) id: vec3u) {
    let c = view.centre + (vec2f(id.xy) - f32(view.size / 2u)) * view.pitch;
    var z = vec2f();
    var step = 0u;
    for (; step < STEPS && dot(z, z) < 4.0; step++) {
        z = vec2f(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
    }
    pixels[id.y * view.size + id.x] = palette[step * (arrayLength(&palette) - 1u) / STEPS];
}
