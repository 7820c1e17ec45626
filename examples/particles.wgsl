// Counts each particle's neighbours in a periodic unit square, and pushes it away from them.

struct Settings {
    // Along one side. A cell is as wide as the distance within which particles meet.
    cells: u32,
    strength: f32,
}

@group(0) @binding(0) var<uniform> settings: Settings;
// In the order of their cells, and where each cell's begin.
@group(0) @binding(1) var<storage, read> positions: array<f32>;
@group(0) @binding(2) var<storage, read> starts: array<u32>;
@group(0) @binding(3) var<storage, read_write> moved: array<f32>;
@group(0) @binding(4) var<storage, read_write> neighbours: array<u32>;

fn position(i: u32) -> vec2f {
    return vec2(positions[2u * i], positions[2u * i + 1u]);
}

@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let side = settings.cells;
    let own = position(id.x);
    let home = min(vec2u(own * f32(side)), vec2(side - 1u));
    var count = 0u;
    var push = vec2f();
    for (var around = 0u; around < 9u; around++) {
        let at = (home + vec2(around % 3u, around / 3u) + side - 1u) % side;
        let cell = at.y * side + at.x;
        for (var other = starts[cell]; other < starts[cell + 1u]; other++) {
            let across = own - position(other);
            let apart = (across - round(across)) * f32(side);
            let closeness = 1.0 - dot(apart, apart);
            if closeness > 0.0 && other != id.x {
                count++;
                push += apart * closeness;
            }
        }
    }
    let next = fract(own + push * settings.strength / f32(side));
    moved[2u * id.x] = next.x;
    moved[2u * id.x + 1u] = next.y;
    neighbours[id.x] = count;
}
