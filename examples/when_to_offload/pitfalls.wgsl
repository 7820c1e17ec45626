override ROUNDS: u32;

@group(0) @binding(0) var<storage, read> before: array<u32>;
@group(0) @binding(1) var<storage, read_write> after: array<u32>;
@group(0) @binding(2) var<uniform> spacing: u32;

// Lanes take the two branches in runs of `spacing`. A subgroup whose lanes disagree goes through both.
@compute @workgroup_size(256)
fn branch(@builtin(global_invocation_id) id: vec3u) {
    var word = before[id.x];
    if id.x / spacing % 2u == 0u {
        for (var round = 0u; round < ROUNDS; round++) {
            word = word * 1664525u + (word >> 15u);
        }
    } else {
        for (var round = 0u; round < ROUNDS; round++) {
            word = word * (word >> 13u) + 1013904223u;
        }
    }
    after[id.x] = word;
}

// Neighbouring lanes load words that are `spacing` apart. The length is a power of two.
@compute @workgroup_size(256)
fn gather(@builtin(global_invocation_id) id: vec3u) {
    after[id.x] = before[(id.x * spacing) & (arrayLength(&before) - 1u)];
}
