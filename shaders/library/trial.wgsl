// The trial of `unpack_f16` and `pack_f32`, for one f16: its value, the floats about halfway to the next, and the f32
// whose upper half it is.
fn converts_alike_u32(bits: u32) -> bool {
    let wide = vec2(widen_f16(bits), unpack_f16(bits));
    let differences = bitcast<u32>(wide.x) ^ bitcast<u32>(wide.y);
    var is_alike = (differences == 0u) | (is_nan_f32(wide.x) & is_nan_f32(wide.y));
    let halfway = max(magnitude_f32(wide.x) + 0x1000u, magnitude_f32(abs(wide.x) + 0x1p-25));
{% for single in ["bitcast<u32>(wide.x)", "halfway - 1u", "halfway", "halfway + 1u", "bits << 16u", "(bits << 16u) + 1u"] %}
    is_alike &= narrow_f32(from_bits_f32({{ single }})) == pack_f32(from_bits_f32({{ single }}));
{% endfor %}
    return is_alike;
}
