{# A convolution's B, read straight from its image. A line is the patch under one output pixel, and the inner dimension
   runs through the patch by channel, row and column if it is read `by_taps`, and else by row, column and channel. #}
{% macro declare(side, Loaded) %}
// Each pair is for rows, then columns.
struct Image {
    size: vec2u,
    strides: vec2u,
    step: vec2u,
    padding: vec2u,
    dilation: vec2u,
    filter_width: u32,
    // The {{ "taps of a channel" if side.by_taps else "channels of a tap" }}.
    period: u32,
    @size(16) output_width: u32,
}

struct Patch {
    // The address and the place of its corner. Both wrap around where that is in the padding.
    at: u32,
    corner: vec2u,
    k: u32,
}

fn seek_b(origin: u32, pixel: u32, k: u32) -> Patch {
    let image = params.image;
    let corner = vec2u(pixel / image.output_width, pixel % image.output_width) * image.step - image.padding;
    return Patch(origin + corner.x * image.strides.x + corner.y * image.strides.y, corner, k);
}

fn load_b(cursor: Patch, ahead: u32) -> {{ Loaded }} {
    let image = params.image;
    let k = cursor.k + ahead;
{% if side.by_taps %}
    let channel = k / image.period;
    let tap = k - channel * image.period;
    let start = channel * params.b.inner;
{% else %}
    let tap = k / image.period;
    let start = (k - tap * image.period) / {{ side.width }}u;
{% endif %}
    let row = tap / image.filter_width;
    let shift = vec2u(row, tap - row * image.filter_width) * image.dilation;
    var value = {{ Loaded }}();
    if all(cursor.corner + shift < image.size) {
        value = read_b(cursor.at + (start + shift.x * image.strides.x + shift.y * image.strides.y));
    }
    return value;
}
{% endmacro %}
