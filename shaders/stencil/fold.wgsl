// Each of these brings a position on an axis of `size` cells into the grid.

fn fold_periodic(at: i32, size: u32) -> u32 {
    if u32(at) < size {
        return u32(at);
    }
    let rest = u32(max(at, -1 - at)) % size;
    return select(rest, size - 1u - rest, at < 0);
}

fn fold_nearest(at: i32, size: u32) -> u32 {
    return min(u32(max(at, 0)), size - 1u);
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

