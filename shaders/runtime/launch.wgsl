
// Appended to a user's kernel, whose entry point then becomes `lanework_body`. A launch may take several dispatches, or
// one that is folded into rows, and this gives the body the ids that it would have in a single plain one.
// It calls no built-in function, since the user's module may declare one of the same name.

struct lanework_Launch {
    // The id of this dispatch's first workgroup.
    first: vec3<u32>,
    // The workgroups in a row of a folded dispatch, or 0.
    row: u32,
    groups: vec3<u32>,
    invocations: vec3<u32>,
}

@group(0) @binding(0) var<uniform> lanework_launch: lanework_Launch;

fn lanework_body($PARAMETERS) {}

@compute @workgroup_size($WORKGROUP_SIZE)
fn lanework_main(
    @builtin(workgroup_id) lanework_id: vec3<u32>,
    @builtin(local_invocation_id) lanework_local: vec3<u32>,
    $BUILT_INS
) {
    var lanework_group = lanework_launch.first + lanework_id;
    if lanework_launch.row != 0u {
        lanework_group = vec3<u32>(lanework_id.y * lanework_launch.row + lanework_id.x, 0u, 0u);
    }
    let lanework_global = lanework_group * vec3<u32>($WORKGROUP_SIZE) + lanework_local;
    let lanework_inside = $INSIDE;
    if lanework_inside.x && lanework_inside.y && lanework_inside.z {
        lanework_body($ARGUMENTS);
    }
}
