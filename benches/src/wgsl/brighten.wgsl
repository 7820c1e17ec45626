// WGSL has no 8-bit type, so a word holds four channels.
@group(0) @binding(0) var<storage, read> dim: array<u32>;
@group(0) @binding(1) var<storage, read_write> bright: array<u32>;
@group(0) @binding(2) var<uniform> amount: u32;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let shifts = vec4u(0u, 8u, 16u, 24u);
    let channels = min(((vec4u(dim[id.x]) >> shifts) & vec4u(255u)) + amount, vec4u(255u)) << shifts;
    bright[id.x] = channels.x | channels.y | channels.z | channels.w;
}
