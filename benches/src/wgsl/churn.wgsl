// Arithmetic of any length on each word. A shift in every round keeps a compiler from merging them.
@group(0) @binding(0) var<storage, read> before: array<u32>;
@group(0) @binding(1) var<storage, read_write> after: array<u32>;
@group(0) @binding(2) var<uniform> rounds: u32;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var word = before[id.x];
    for (var round = 0u; round < rounds; round++) {
        word = word * 1664525u + (word >> 15u);
    }
    after[id.x] = word;
}
