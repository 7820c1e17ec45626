// Zeroes a buffer.

@group(0) @binding(0) var<storage, read_write> quads: array<vec4u>;

@compute @workgroup_size($WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var i = id.x; i < arrayLength(&quads); i += groups.x * $WORKGROUP_SIZE) {
        quads[i] = vec4u();
    }
}
