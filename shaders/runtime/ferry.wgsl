// Copies a buffer across the link. A buffer copy has the queue to itself, while this runs beside the dispatch after
// it: a few workgroups fill the link, and leave the rest of the card free.

@group(0) @binding(0) var<storage, read> source: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> destination: array<vec4u>;

@compute @workgroup_size($WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let stride = groups.x * $WORKGROUP_SIZE;
    let end = arrayLength(&source);
    var i = id.x;
    // Four loads are on their way at a time, as the link is slow to answer.
    for (; i + 3u * stride < end; i += 4u * stride) {
        let quads = array(source[i], source[i + stride], source[i + 2u * stride], source[i + 3u * stride]);
        destination[i] = quads[0];
        destination[i + stride] = quads[1];
        destination[i + 2u * stride] = quads[2];
        destination[i + 3u * stride] = quads[3];
    }
    for (; i < end; i += stride) {
        destination[i] = source[i];
    }
}
