//! The tunings of several cards, as text. What version 1 says must be understood by every later release.

use std::fmt;

use serde_json::{Map, Value, json};
use wgpu::AdapterInfo;

use super::Tuning;
use crate::{Error, Result};

const VERSION: u64 = 1;

/// Enough for a thousand cards.
pub(super) const MAX_BYTES: usize = 1 << 20;

/// The members that tell a card: its name, its maker's and its own number, its back end, and its driver.
const KEYS: [&str; 4] = ["adapter", "id", "backend", "driver"];

#[derive(Clone, Debug, PartialEq, Eq)]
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

/// The members of `value`, which errors call `what`, if they are exactly `names`.
fn members<'a>(value: &'a Value, what: &str, names: &[&str]) -> Result<&'a Map<String, Value>, String> {
    let members = value.as_object().ok_or_else(|| format!("{what} is no object"))?;
    if let Some(name) = names.iter().find(|name| !members.contains_key(**name)) {
        return Err(format!("{what} has no `{name}`"));
    }
    match members.keys().find(|name| !names.contains(&name.as_str())) {
        Some(name) => Err(format!("{what} has the unknown member {name:?}")),
        None => Ok(members),
    }
}

fn parse_card(value: &Value, what: &str) -> Result<(Card, Tuning), String> {
    let members = members(value, what, &[&KEYS[..], &["choices", "checksum"]].concat())?;
    let text = |name: &str, value: &Value| {
        value.as_str().map(String::from).ok_or_else(|| format!("{name:?} of {what} is no string"))
    };
    let mut card = Card(Default::default());
    for (slot, key) in card.0.iter_mut().zip(KEYS) {
        *slot = text(key, &members[key])?;
    }
    let mut tuning = Tuning::default();
    for (knob, candidate) in
        members["choices"].as_object().ok_or_else(|| format!("`choices` of {what} is no object"))?
    {
        tuning = tuning.with(knob, text(knob, candidate)?);
    }
    if members["checksum"] != card.checksum(&tuning) {
        return Err(format!("the checksum of {what}, {card}, is wrong, so it has been edited or damaged"));
    }
    Ok((card, tuning))
}

fn parse_cards(root: &Value) -> Result<Vec<(Card, Tuning)>, String> {
    let cards = members(root, "the file", &["lanework_tuning", "cards"])?["cards"].as_array();
    let cards = (1..).zip(cards.ok_or("`cards` is no list")?).map(|(i, card)| parse_card(card, &format!("card {i}")));
    let cards: Vec<_> = cards.collect::<Result<_, _>>()?;
    let mut seen = std::collections::BTreeSet::new();
    match cards.iter().find(|(card, _)| !seen.insert(&card.0)) {
        Some((card, _)) => Err(format!("{card} comes twice")),
        None => Ok(cards),
    }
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
        let root: Value = serde_json::from_slice(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text))
            .map_err(|error| refusal(&origin, format_args!("it is damaged, or is no tuning file: {error}")))?;
        match root["lanework_tuning"].as_u64() {
            Some(VERSION) => Ok(Self { cards: parse_cards(&root).map_err(damaged)?, origin }),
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
        let entry = |(card, tuning): &(Card, Tuning)| {
            let mut entry: Value = KEYS.into_iter().zip(card.0.clone()).collect();
            entry["choices"] = tuning.iter().collect();
            entry["checksum"] = card.checksum(tuning).into();
            entry
        };
        let cards: Value = self.cards.iter().map(entry).collect();
        writeln!(f, "{:#}", json!({"lanework_tuning": VERSION, "cards": cards}))
    }
}
