//! Reads uncompressed WAV files, also those that have tags of odd length, were cut short, or were written to a pipe.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

const INTEGERS: u16 = 1;
const FLOATS: u16 = 3;
/// The real format follows later in the chunk.
const EXTENSIBLE: u16 = 0xfffe;

pub struct Sound {
    pub rate: u32,
    pub channels: usize,
    /// From -1 to 1, a sample of each channel in turn.
    pub samples: Vec<f32>,
}

fn field<const N: usize>(bytes: &[u8], at: usize) -> Result<[u8; N]> {
    bytes.get(at..).and_then(<[u8]>::first_chunk).copied().context("its header is cut short")
}

/// The chunk of this `name`, or as much of it as the file has.
fn chunk<'a>(mut chunks: &'a [u8], name: &str) -> Result<&'a [u8]> {
    while let Some((header, rest)) = chunks.split_at_checked(8) {
        let len = rest.len().min(u32::from_le_bytes(field(header, 4)?) as usize);
        if header.starts_with(name.as_bytes()) {
            return Ok(&rest[..len]);
        }
        chunks = rest.get(len.next_multiple_of(2)..).unwrap_or_default();
    }
    bail!("it has no `{name}` chunk")
}

pub fn read(path: &Path) -> Result<Sound> {
    let file = std::fs::read(path)?;
    let is_wav = (file.starts_with(b"RIFF") || file.starts_with(b"RF64")) && file.get(8..12) == Some(b"WAVE");
    ensure!(is_wav, "it is not a WAV file");
    let (format, data) = (chunk(&file[12..], "fmt ")?, chunk(&file[12..], "data")?);
    let word = |at| field(format, at).map(u16::from_le_bytes);
    let kind = word(if word(0)? == EXTENSIBLE { 24 } else { 0 })?;
    let (channels, rate, block) =
        (usize::from(word(2)?), u32::from_le_bytes(field(format, 4)?), usize::from(word(12)?));
    ensure!(channels > 0 && rate > 0, "it has {channels} channels at {rate} Hz");

    let decode: fn(&[u8]) -> f32 = match (kind, block / channels) {
        (INTEGERS, 1) => |bytes| f32::from(bytes[0]) / 128.0 - 1.0,
        (INTEGERS, 2..=4) => {
            |bytes| bytes.iter().fold(0, |low, &byte| low >> 8 | u32::from(byte) << 24) as i32 as f32 / 2f32.powi(31)
        }
        (FLOATS, 4) => |bytes| f32::from_le_bytes(std::array::from_fn(|i| bytes[i])),
        (FLOATS, 8) => |bytes| f64::from_le_bytes(std::array::from_fn(|i| bytes[i])) as f32,
        _ => bail!("its samples have format {kind} and {} bits; save it as PCM or as floats", word(14)?),
    };
    let samples: Vec<_> = data
        .chunks_exact(block)
        .flat_map(|all| all.chunks_exact(block / channels).take(channels))
        .map(decode)
        .collect();
    ensure!(!samples.is_empty(), "it has no samples");
    if let Some(i) = samples.iter().position(|sample| !sample.is_finite()) {
        bail!("sample {} is {}", i / channels, samples[i]);
    }
    Ok(Sound { rate, channels, samples })
}
