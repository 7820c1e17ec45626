//! The little JSON that a profile writes. It may stand inside a page's `<script>`, which a library's may not.

/// `text` as a string, with no character that HTML would act on.
pub(super) fn string(text: &str) -> String {
    let mut quoted = String::from('"');
    for letter in text.chars() {
        if letter < ' ' || matches!(letter, '"' | '\\' | '<' | '>' | '&') {
            quoted += &format!("\\u{:04x}", letter as u32);
        } else {
            quoted.push(letter);
        }
    }
    quoted + "\""
}

pub(super) fn number(value: Option<f64>) -> String {
    value.filter(|value| value.is_finite()).map_or("null".into(), |value| value.to_string())
}

pub(super) fn array(values: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", values.into_iter().collect::<Vec<_>>().join(","))
}

pub(super) fn strings<S: AsRef<str>>(texts: &[S]) -> String {
    array(texts.iter().map(|text| string(text.as_ref())))
}

/// The names are plain words.
pub(super) fn object(members: &[(&str, String)]) -> String {
    let members: Vec<_> = members.iter().map(|(name, value)| format!("\"{name}\":{value}")).collect();
    format!("{{{}}}", members.join(","))
}
