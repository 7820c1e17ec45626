{# A convolution's B, read straight from its image. A line is the patch under one output pixel, and the inner dimension
   runs through the patch by channel, row and column. #}
{% macro declare() %}
// Each pair is for rows, then columns.
struct Image {
    size: vec2u,
    strides: vec2u,
    step: vec2u,
    padding: vec2u,
    dilation: vec2u,
    filter_width: u32,
    filter_area: u32,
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

fn load_b(cursor: Patch, ahead: u32) -> {{ sum }} {
    let image = params.image;
    let k = cursor.k + ahead;
    let channel = k / image.filter_area;
    let tap = k - channel * image.filter_area;
    let row = tap / image.filter_width;
    let shift = vec2u(row, tap - row * image.filter_width) * image.dilation;
    var value = {{ sum }}();
    if all(cursor.corner + shift < image.size) {
        value = read_b(cursor.at + (channel * params.b.inner + shift.x * image.strides.x + shift.y * image.strides.y));
    }
    return value;
}
{% endmacro %}
