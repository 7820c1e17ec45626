//! The tunings of several cards, as text. What version 1 says must be understood by every later release.

use std::fmt;

use nojson::{Json, RawJson, RawJsonValue};
use rustc_hash::FxHashSet;
use wgpu::AdapterInfo;

use super::Tuning;
use crate::{Error, Result};

const VERSION: u64 = 1;

/// Enough for a thousand cards.
pub(super) const MAX_BYTES: usize = 1 << 20;

/// Far more than there are knobs.
const MAX_CHOICES: usize = 1000;

/// The members that tell a card: its name, its maker's and its own number, its back end, and its driver.
const KEYS: [&str; 4] = ["adapter", "id", "backend", "driver"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Card([String; KEYS.len()]);

impl Card {
    fn of(info: &AdapterInfo) -> Self {
        let driver = [&*info.driver, &*info.driver_info].join(" ").trim().into();
        Self([
            info.name.clone(),
            format!("{:04x}:{:04x}", info.vendor, info.device),
            info.backend.to_str().into(),
            driver,
        ])
    }

    /// Of the card and its `tuning`, however the text is laid out. It shows accidents and edits, and is no signature.
    fn checksum(&self, tuning: &Tuning) -> String {
        let mut sum = crc32fast::Hasher::new();
        for text in self.0.iter().map(String::as_str).chain(tuning.iter().flat_map(<[_; 2]>::from)) {
            sum.update(text.as_bytes());
            sum.update(&[0]);
        }
        format!("{:08x}", sum.finalize())
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [adapter, id, backend, driver] = &self.0;
        write!(f, "{adapter:?} ({id:?} on {backend:?}) with the driver {driver:?}")
    }
}

/// A [`Tuning`] for each of several cards, by adapter and driver. Its text, which `to_string` gives, is versioned JSON.
///
/// ```
/// use compute_core::{Gpu, Tuning, TuningFile};
///
/// let gpu = Gpu::open().wait()?;
/// let mut file = TuningFile::default();
/// file.insert(gpu.info(), Tuning::default().with("reduce.lanes", "64"));
/// let text = file.to_string();
///
/// let later = Gpu::builder().tuning(TuningFile::parse(&text)?).open().wait()?;
/// assert_eq!(later.capabilities().tuning.get("reduce.lanes"), Some("64"));
/// assert!(TuningFile::parse(&text.replace("\"64\"", "\"65\"")).is_err());
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct TuningFile {
    cards: Vec<(Card, Tuning)>,
    /// What errors say of where it is from.
    origin: String,
}

pub(super) fn refusal(origin: &str, why: impl fmt::Display) -> Error {
    Error::Invalid(format!("tuning{origin}: {why}"))
}

type Value<'a> = RawJsonValue<'a, 'a>;

/// The members of `value`, which errors call `what`.
fn members<'a>(value: Value<'a>, what: &str) -> Result<Vec<(String, Value<'a>)>, String> {
    let mut members = Vec::new();
    for (name, value) in value.to_object().map_err(|_| format!("{what} is no object"))? {
        members.push((name.to_unquoted_string_str().unwrap_or_default().into(), value));
    }
    Ok(members)
}

/// The members of `value` that have these `names`, if it has each once and no others.
fn named<'a>(value: Value<'a>, what: &str, names: &[&str]) -> Result<Vec<Value<'a>>, String> {
    let (mut members, mut values) = (members(value, what)?, Vec::new());
    for name in names {
        let at = members.iter().position(|(its, _)| its == name).ok_or_else(|| format!("{what} has no `{name}`"))?;
        values.push(members.remove(at).1);
    }
    match members.first() {
        Some((name, _)) if names.contains(&name.as_str()) => Err(format!("{what} has `{name}` twice")),
        Some((name, _)) => Err(format!("{what} has the unknown member {name:?}")),
        None => Ok(values),
    }
}

fn parse_card(value: Value, what: &str) -> Result<(Card, Tuning), String> {
    let values = named(value, what, &[&KEYS[..], &["choices", "checksum"]].concat())?;
    let text = |name: &str, value: Value| {
        value.to_unquoted_string_str().map(String::from).map_err(|_| format!("{name:?} of {what} is no string"))
    };
    let (mut card, mut tuning) = (Card(Default::default()), Tuning::default());
    for (i, key) in KEYS.iter().enumerate() {
        card.0[i] = text(key, values[i])?;
    }
    let choices = members(values[KEYS.len()], &format!("`choices` of {what}"))?;
    if choices.len() > MAX_CHOICES {
        return Err(format!("{what} has {} choices, past the limit of {MAX_CHOICES}", choices.len()));
    }
    for (knob, candidate) in &choices {
        if tuning.get(knob).is_some() {
            return Err(format!("`choices` of {what} has {knob:?} twice"));
        }
        tuning = tuning.with(knob, text(knob, *candidate)?);
    }
    if text("checksum", values[KEYS.len() + 1])? != card.checksum(&tuning) {
        return Err(format!("the checksum of {what}, {card}, is wrong, so it has been edited or damaged"));
    }
    Ok((card, tuning))
}

fn parse_cards(root: Value) -> Result<Vec<(Card, Tuning)>, String> {
    let list = named(root, "the file", &["lanework_tuning", "cards"])?[1].to_array();
    let (mut cards, mut seen) = (Vec::new(), FxHashSet::default());
    for value in list.map_err(|_| "`cards` is no list")? {
        let (card, tuning) = parse_card(value, &format!("card {}", cards.len() + 1))?;
        if !seen.insert(card.clone()) {
            return Err(format!("{card} comes twice"));
        }
        cards.push((card, tuning));
    }
    Ok(cards)
}

impl TuningFile {
    /// Validates `text`, which is refused with the cause if it is damaged, edited, of a later version or past 1 MiB.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_from(String::new(), text.as_bytes())
    }

    pub(super) fn parse_from(origin: String, text: &[u8]) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(Error::Limit(format!("tuning{origin}: it is longer than the limit of {MAX_BYTES} bytes")));
        }
        let damaged = |why: String| refusal(&origin, format_args!("{why}; delete it, and tune again"));
        let unreadable = |why: String| refusal(&origin, format_args!("it is damaged, or is no tuning file: {why}"));
        let text = str::from_utf8(text).map_err(|error| unreadable(error.to_string()))?.trim_start_matches('\u{feff}');
        let json = RawJson::parse(text).map_err(|error| {
            let line = error.get_line_and_column_numbers(text).map_or(1, |(line, _)| line.get());
            unreadable(format!("line {line}: {error}"))
        })?;
        let version = json.value().to_member("lanework_tuning").ok().and_then(|member| member.optional());
        match version.and_then(|version| version.as_integer_str().ok()?.parse().ok()) {
            Some(VERSION) => Ok(Self { cards: parse_cards(json.value()).map_err(damaged)?, origin }),
            Some(other) => Err(refusal(
                &origin,
                format_args!("it is of version {other}, and this release reads version {VERSION}"),
            )),
            None => Err(refusal(&origin, "it is no tuning file: it has no version number in `lanework_tuning`")),
        }
    }

    /// The tuning for the adapter and the driver of `info`, or an error that says which cards it holds.
    pub fn get(&self, info: &AdapterInfo) -> Result<Tuning> {
        let wanted = Card::of(info);
        if let Some((_, tuning)) = self.cards.iter().find(|(card, _)| *card == wanted) {
            return Ok(tuning.clone());
        }
        let alike = self.cards.iter().rfind(|(card, _)| card.0[..3] == wanted.0[..3]);
        let why = match (alike, self.cards.last()) {
            (Some((Card([.., driver]), _)), _) => format!("it is for another driver, {driver:?}"),
            (None, Some((card, _))) if self.cards.len() == 1 => format!("it is for another card, {card}"),
            _ => format!("it is for {} other cards", self.cards.len()),
        };
        Err(refusal(&self.origin, format_args!("{why}, and this is {wanted}; tune on this card to add it")))
    }

    /// Sets the tuning for the adapter and the driver of `info`. The others stay.
    pub fn insert(&mut self, info: &AdapterInfo, tuning: Tuning) {
        let card = Card::of(info);
        self.cards.retain(|(other, _)| *other != card);
        self.cards.push((card, tuning));
    }
}

impl fmt::Display for TuningFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{\n  \"lanework_tuning\": {VERSION},\n  \"cards\": [")?;
        for (i, (card, tuning)) in self.cards.iter().enumerate() {
            writeln!(f, "{}\n    {{", if i > 0 { "," } else { "" })?;
            for (key, value) in KEYS.iter().zip(&card.0) {
                writeln!(f, "      \"{key}\": {},", Json(value.as_str()))?;
            }
            write!(f, "      \"choices\": {{")?;
            for (i, (knob, candidate)) in tuning.iter().enumerate() {
                write!(f, "{}\n        {}: {}", if i > 0 { "," } else { "" }, Json(knob), Json(candidate))?;
            }
            write!(f, "\n      }},\n      \"checksum\": \"{}\"\n    }}", card.checksum(tuning))?;
        }
        writeln!(f, "\n  ]\n}}")
    }
}
