//! Writes a shader's type aliases out, for a back end that cannot take them.

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// `wgsl` with each `alias` that has a line of its own replaced by its type.
pub(super) fn expand(mut wgsl: String) -> String {
    loop {
        let declared = |line: &str| {
            Some((line.into(), line.strip_prefix("alias ")?.strip_suffix(';')?.split_once(" = ")?.0.into()))
        };
        let Some((line, name)): Option<(String, String)> = wgsl.lines().find_map(declared) else { return wgsl };
        let ty = line["alias  = ".len() + name.len()..].trim_end_matches(';');
        let rest = wgsl.replacen(&line, "", 1);
        wgsl.clear();
        for piece in rest.split_inclusive(|c| !is_in_name(c)) {
            let word = piece.trim_end_matches(|c| !is_in_name(c));
            wgsl.extend([if word == name { ty } else { word }, &piece[word.len()..]]);
        }
    }
}
