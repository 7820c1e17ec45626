// Each of these brings a position on an axis of `size` cells into the grid. They work on its bits, as FXC gets signed
// comparisons wrong here. A position before the start is larger than its complement, which counts the cells between.

fn fold_periodic(at: i32, size: u32) -> u32 {
    var bits = u32(at);
    if bits >= size {
        let rest = min(bits, ~bits) % size;
        bits = select(rest, size - 1u - rest, bits > ~bits);
    }
    return bits;
}

fn fold_nearest(at: i32, size: u32) -> u32 {
    let bits = u32(at);
    return select(min(bits, size - 1u), 0u, bits > ~bits);
}

fn fold_reflect(at: i32, size: u32) -> u32 {
    let turned = fold_periodic(at, 2u * size);
    return min(turned, 2u * size - 1u - turned);
}

fn fold_mirror(at: i32, size: u32) -> u32 {
    let period = max(2u * size - 2u, 1u);
    let turned = fold_periodic(at, period);
    return min(turned, period - turned);
}

