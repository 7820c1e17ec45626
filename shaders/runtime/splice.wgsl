// Copies rows of bytes between any offsets and pitches, which a buffer copy cannot: it moves whole words in one run.
// A source pitch of 0 repeats one row, and so fills. Each word belongs to one invocation, which keeps its other bytes.

struct Params {
    source_start: u32,
    source_pitch: u32,
    // The bytes of a row that are copied.
    width: u32,
    target_start: u32,
    target_pitch: u32,
    target_end: u32,
    invocations: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> source: array<u32>;
@group(0) @binding(2) var<storage, read_write> destination: array<u32>;

// Where the target's byte `at` comes from, and how many bytes of its row start there: none, if it is not copied.
fn locate(at: u32) -> vec2u {
    let row = (at - params.target_start) / params.target_pitch;
    let column = at - params.target_start - row * params.target_pitch;
    let inside = at >= params.target_start && at < params.target_end && column < params.width;
    let left = min(params.width - column, params.target_end - at);
    return vec2u(params.source_start + row * params.source_pitch + column, select(0u, left, inside));
}

fn spliced(word: u32) -> u32 {
    let first = locate(word * 4u);
    if first.y >= 4u {
        let shift = first.x % 4u * 8u;
        let low = source[first.x / 4u];
        if shift == 0u {
            return low;
        }
        return (low >> shift) | (source[first.x / 4u + 1u] << (32u - shift));
    }
    var bits = destination[word];
    for (var byte = 0u; byte < 4u; byte++) {
        let place = locate(word * 4u + byte);
        if place.y > 0u {
            let value = (source[place.x / 4u] >> (place.x % 4u * 8u)) & 255u;
            bits = (bits & ~(255u << (byte * 8u))) | (value << (byte * 8u));
        }
    }
    return bits;
}

@compute @workgroup_size($WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
    for (var word = params.target_start / 4u + id.x; word < (params.target_end + 3u) / 4u; word += params.invocations) {
        destination[word] = spliced(word);
    }
}
