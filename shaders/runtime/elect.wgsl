
// Appended to a user's kernel that calls it: it is standard WGSL, and naga lacks it.
fn subgroupElect() -> bool {
    return subgroupExclusiveAdd(1u) == 0u;
}
