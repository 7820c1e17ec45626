// Heats the cells around a line, most at its middle.

@group(0) @binding(0) var<storage, read_write> cells: array<f32>;
@group(0) @binding(1) var<uniform> size: vec2u;
// The line's start, then its end.
@group(0) @binding(2) var<uniform> stroke: vec4f;
@group(0) @binding(3) var<uniform> radius: f32;

@compute @workgroup_size(8, 8)
fn brush(@builtin(global_invocation_id) id: vec3u) {
    let here = vec2f(id.xy) + 0.5 - stroke.xy;
    let along = stroke.zw - stroke.xy;
    let nearest = along * saturate(dot(here, along) / max(dot(along, along), 1e-6));
    let warmth = 1.0 - smoothstep(0.5, 1.0, distance(here, nearest) / radius);
    let cell = id.y * size.x + id.x;
    cells[cell] = mix(cells[cell], 1.0, warmth);
}
