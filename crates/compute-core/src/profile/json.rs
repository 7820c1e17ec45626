//! The little JSON that a profile writes.

/// Only what must be is escaped, and by letter where it can be: Perfetto shows an escape by number as it stands.
pub(super) fn string(text: &str) -> String {
    nojson::Json(text).to_string()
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
