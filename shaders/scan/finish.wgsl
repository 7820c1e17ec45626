// A state as the output holds it.
fn finish(so_far: State) -> {{ output.register }} {
    return {{ "narrow_f32" if output.name == "f16" else output.register }}(so_far{{ ".term" if reduction == "Affine" }}{{ " & 255u" if output.name == "u8" }});
}
