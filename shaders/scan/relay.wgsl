{% import "scan/tile.wgsl" as tile %}
{% set parts = [".x", ".y"] if value.complex else [""] %}
{% set fields = [".factor", ".term"] if reduction == "Affine" else [""] %}
{% set bits = 64 if value.word in ["f64", "i64", "u64"] else 32 %}
{% set halves = bits // 16 %}
{% set note_words = (fields | length) * (parts | length) * halves %}
// A scan of long lines in one pass over memory. A workgroup leaves a note of one tile's total, and then scans a tile
// some way behind that: far enough for its notes to be there, and near enough for it to be in the cache still.
//
// Every {{ workgroup_size }}th tile is a head, whose note is the total from the start of the line instead. A tile joins the notes
// from the last head before it on, a lane for each, so the order of the arithmetic does not depend on timing.
//
// Nothing promises that other workgroups run meanwhile. When a note does not come, this one works it out, by the same
// code and so to the same bits, and then starts again.

{{ tile.declare() }}
// The notes are all zeros at first. Their first word counts the tiles that have been taken. Only single words are atomic,
// so each of a note's has 16 bits of it, and says that it is there.
@group(0) @binding({{ next_binding }}) var<storage, read_write> notes: array<atomic<u32>>;

const THERE = 0x10000u;
const NONE = 0xffffffffu;

var<workgroup> announced: u32;
var<workgroup> first_missing: atomic<u32>;

fn word_of(number: u32, word: u32) -> u32 {
    return 1u + word * params.lines * params.parts + number;
}

fn publish(number: u32, total: State) {
{% for field in fields %}
{% set f = loop.index0 %}
{% for part in parts %}
{% set n = f * (parts | length) + loop.index0 %}
{% for h in range(halves) %}
    atomicStore(&notes[word_of(number, {{ n * halves + h }}u)], THERE | (u32(bitcast<u{{ bits }}>(total{{ field }}{{ part }}) >> {{ 16 * h }}u) & 0xffffu));
{% endfor %}
{% endfor %}
{% endfor %}
}

fn receive(number: u32) -> State {
{% for w in range(note_words) %}
    var word{{ w }} = 0u;
{% endfor %}
    for (var tries = 0u; (THERE{% for w in range(note_words) %} & word{{ w }}{% endfor %}) == 0u; tries++) {
        if tries == params.patience {
            atomicMin(&first_missing, number);
            break;
        }
        // Loads disturb each other less, but on DirectX one may be answered from the core's own cache for good.
        if 2u * tries < params.patience {
{% for w in range(note_words) %}
            word{{ w }} = atomicLoad(&notes[word_of(number, {{ w }}u)]);
{% endfor %}
        } else {
{% for w in range(note_words) %}
            word{{ w }} = atomicOr(&notes[word_of(number, {{ w }}u)], params.span.zero);
{% endfor %}
        }
    }
    var total = nothing();
{% for field in fields %}
{% set f = loop.index0 %}
{% for part in parts %}
{% set n = f * (parts | length) + loop.index0 %}
    total{{ field }}{{ part }} = bitcast<{{ value.word }}>({% for h in range(halves) %}{{ " | " if h }}(u{{ bits }}(word{{ n * halves + h }} & 0xffffu) << {{ 16 * h }}u){% endfor %});
{% endfor %}
{% endfor %}
    return total;
}

@compute @workgroup_size({{ workgroup_size }})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    if group_number(params.span, id) >= params.span.end {
        return;
    }
    // Tiles are handed out as workgroups start, so a note that is awaited has a workgroup that has begun.
    let last = params.lines * params.parts - 1u;
    if lane == 0u {
        announced = min(atomicAdd(&notes[0], 1u), last + params.lag);
        atomicStore(&first_missing, NONE);
    }
    let ticket = workgroupUniformLoad(&announced);
    let own = ticket - params.lag;
    let team = {{ workgroup_size }}u;
    let member = lane;
    let is_wanted = true;

    // The first workgroups have no tile to scan, and the last none to note.
    var goal = select(ticket, own, ticket > last);
    var number = goal;
    while number != NONE {
        let slot = number / params.parts;
        let part = number % params.parts;
{{ tile.load("part") }}
        let is_head = part % team == 0u;
        let scans = number == own && goal == own;
        // The lane that would receive a note publishes it, and so is sure to see it.
        if !is_head && lane == part % team && (!scans || params.lag == 0u) {
            publish(number, scanned.total[0]);
        }
        var missing = NONE;
        if is_head || scans {
            let earlier = (max(part, 1u) - 1u) / team * team + lane;
            var note = all_nothing();
            if earlier < part {
                note[0] = receive(number - part + earlier);
            }
            let carry = team_scan(note, lane, member, team).total;
            if lane == 0u {
                announced = atomicExchange(&first_missing, NONE);
            }
            missing = workgroupUniformLoad(&announced);
            if missing == NONE && is_head && lane == 0u {
                publish(number, combine(carry[0], scanned.total[0]));
            }
            if missing == NONE && scans {
{{ tile.store() | indent(8, true) }}
{% if returns_early %}
                return;
{% endif %}
            }
        }
        if missing == NONE && number == goal {
            goal = select(own, NONE, scans || ticket < params.lag);
        }
        number = min(missing, goal);
    }
}
