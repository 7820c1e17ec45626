// A job's workgroups are numbered in one line, and a dispatch runs those from `first` to before `end`. It lays them
// out in rows, as an axis holds at most 65,535; the last row may overshoot.
struct Span {
    first: u32,
    end: u32,
    row: u32,
    // Always 0, which the compiler cannot know.
    zero: u32,
}

fn group_number(span: Span, id: vec3u) -> u32 {
    return span.first + id.y * span.row + id.x;
}

