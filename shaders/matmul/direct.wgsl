{% import "matmul/job.wgsl" as job %}
{% import "matmul/operand.wgsl" as operand %}
{% import "matmul/epilogue.wgsl" as epilogue %}
{% set Terms = operand.loaded(a) %}
{% if b %}
// C = A * B where no load would be used twice: with a vector on either side, or for tiny matrices.
{% else %}
// Adds up the parts of a product. They are the columns of A.
{% endif %}
//
// Each element of C has a team of invocations, which take turns along the inner dimension and then add up in a tree.

{{ job.parameters() }}
{{ operand.declare(a, 1) }}
{% if b %}
{{ operand.declare(b, 2) }}
{% endif %}
{{ epilogue.declare() }}
var<workgroup> shares: array<{{ sum }}, {{ invocations }}>;

// A member's share of the sum for the element `at` of C.
fn share(at: u32, part: vec2u, member: u32) -> {{ sum }} {
    let row = at / params.n;
    let origin = origins(row / params.m);
    let cursor_a = seek_a(origin.x, row % params.m, 0u);
{% if b %}
    let cursor_b = seek_b(origin.y, at % params.n, 0u);
{% endif %}
    let turn = params.team * {{ a.width }}u;
    var k = part.x + member * {{ a.width }}u;
    var sums = array<{{ Terms }}, {{ unroll }}>();
    for (; k + {{ unroll - 1 }}u * turn + {{ a.width }}u <= part.y; k += {{ unroll }}u * turn) {
{% for j in range(unroll) %}
        let a{{ j }} = load_a(cursor_a, k + {{ j }}u * turn);
{% endfor %}
{% for j in range(unroll) %}
        sums[{{ j }}] += a{{ j }}{% if b %} * load_b(cursor_b, k + {{ j }}u * turn){% endif %};
{% endfor %}
    }
    for (; k < part.y; k += turn) {
        sums[0] += load_last_a(cursor_a, k, k, part.y){% if b %} * load_last_b(cursor_b, k, k, part.y){% endif %};
    }
    let total = {% for j in range(0, unroll, 2) %}{{ " + " if j else "" }}(sums[{{ j }}] + sums[{{ j + 1 }}]){% endfor %};
    return {{ "(total.x + total.y) + (total.z + total.w)" if a.width == 4 else "total" }};
}

@compute @workgroup_size({{ invocations }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = group_number(params.span, id);
    if group >= params.span.end {
        return;
    }
    let len = params.batches * params.m * params.n;
    let teams = {{ invocations }}u / params.team;
    let groups = (len - 1u) / teams + 1u;
    let part = group / groups;
    let at = group % groups * teams + select(lane % teams, lane / params.team, params.team_stride == 1u);
    let member = lane / params.team_stride % params.team;

    var total = share(min(at, len - 1u), stretch(part), member);
    for (var half = params.team / 2u; half > 0u; half /= 2u) {
        // Each member hands its total on once, so no place is written while it is read.
        if member >= half && member < 2u * half {
            shares[lane] = total;
        }
        workgroupBarrier();
        if member < half {
            total += shares[lane + half * params.team_stride];
        }
    }
{% if c_width == 4 %}
    // Elements of C share words, so one invocation stores four. The tree never writes a first member's place.
    if member == 0u {
        shares[lane] = total;
    }
    workgroupBarrier();
    if member == 0u && at % 4u == 0u && at < len {
        let next = select(1u, params.team, params.team_stride == 1u);
        put(at, vec4({% for j in range(4) %}shares[lane + {{ j }}u * next], {% endfor %}));
    }
{% else %}
    if member == 0u && at < len {
        put(part * len + at, total);
    }
{% endif %}
}
