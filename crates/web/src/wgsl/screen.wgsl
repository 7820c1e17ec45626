// Colours temperatures from 0 to 1, with faint isotherms.

override WIDTH: u32 = 1;
override HEIGHT: u32 = 1;

const ISOTHERMS = 12.0;
const COLOURS = 6;
const RAMP = array<vec3f, COLOURS>(
    vec3f(0.03, 0.03, 0.08),
    vec3f(0.22, 0.07, 0.42),
    vec3f(0.62, 0.14, 0.45),
    vec3f(0.94, 0.36, 0.22),
    vec3f(1.0, 0.74, 0.22),
    vec3f(1.0, 0.99, 0.85),
);

@group(0) @binding(0) var<storage, read> cells: array<f32>;

struct Point {
    @builtin(position) position: vec4f,
    // From 0 to 1, rightwards and downwards.
    @location(0) place: vec2f,
}

// One triangle that covers the canvas.
@vertex
fn cover(@builtin(vertex_index) corner: u32) -> Point {
    let place = vec2f(vec2u(corner & 1u, corner >> 1u)) * 2.0;
    return Point(vec4f(place * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0), 0.0, 1.0), place);
}

fn cell(at: vec2f) -> f32 {
    let inside = vec2u(clamp(at, vec2f(), vec2f(vec2u(WIDTH, HEIGHT) - 1u)));
    return cells[inside.y * WIDTH + inside.x];
}

fn temperature(place: vec2f) -> f32 {
    let at = place * vec2f(vec2u(WIDTH, HEIGHT)) - 0.5;
    let corner = floor(at);
    let upper = mix(cell(corner), cell(corner + vec2f(1.0, 0.0)), fract(at.x));
    let lower = mix(cell(corner + vec2f(0.0, 1.0)), cell(corner + 1.0), fract(at.x));
    return mix(upper, lower, fract(at.y));
}

@fragment
fn shade(point: Point) -> @location(0) vec4f {
    // The root keeps faint warmth visible.
    let level = sqrt(saturate(temperature(point.place)));
    let stop = min(u32(level * (COLOURS - 1)), COLOURS - 2);
    let colour = mix(RAMP[stop], RAMP[stop + 1], level * (COLOURS - 1) - f32(stop));
    let band = level * ISOTHERMS;
    let isotherm = 1.0 - saturate(abs(fract(band) - 0.5) / max(fwidth(band), 1e-6));
    return vec4f(colour + isotherm * 0.08, 1.0);
}
