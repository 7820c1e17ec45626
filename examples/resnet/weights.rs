//! Reads the network from a safetensors file: the length of a JSON header, the header, and the tensors' bytes.
//!
//! The `safetensors` crate refuses a damaged file as a whole, and cannot say which tensor is at fault.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use benches::convolution::resnet::Model;
use lanework::f16;
use serde_json::{Map, Value};

/// The format's own limit.
const MAX_HEADER: u64 = 100_000_000;

struct Tensors {
    file: File,
    /// Where the tensors' bytes begin in the file, and how many are there.
    data: [u64; 2],
    /// Those that have not been read yet.
    entries: Map<String, Value>,
}

fn numbers(list: &Value) -> Option<Vec<u64>> {
    list.as_array()?.iter().map(Value::as_u64).collect()
}

impl Tensors {
    fn open(path: &Path) -> Result<Self> {
        let mut file = File::open(path)?;
        let (size, mut start) = (file.metadata()?.len(), [0; 9]);
        ensure!(size >= 9, "it has {size} bytes, too few for a safetensors file");
        file.read_exact(&mut start)?;
        let [len @ .., first] = start;
        let len = u64::from_le_bytes(len);
        ensure!(first == b'{' && len <= MAX_HEADER, "it is not a safetensors file");
        ensure!(len <= size - 8, "it is cut short inside its header, before any tensor");
        file.seek(SeekFrom::Start(8))?;
        let header = std::io::BufReader::new((&file).take(len));
        let entries = serde_json::from_reader(header).context("its header is damaged")?;
        Ok(Self { file, data: [8 + len, size - 8 - len], entries })
    }

    fn read(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let entry = self.entries.remove(name).context("is missing")?;
        let (Some(stored), Some(&[start, end])) =
            (numbers(&entry["shape"]), numbers(&entry["data_offsets"]).as_deref())
        else {
            bail!("has a damaged entry in the header");
        };
        ensure!(
            stored.iter().copied().eq(shape.iter().map(|&size| size as u64)),
            "has the shape {stored:?}, where ResNet-18 has {shape:?}"
        );
        let (size, convert): (usize, fn(&[u8]) -> f32) = match entry["dtype"].as_str().unwrap_or_default() {
            "F32" => (4, |bytes| f32::from_bits(little_endian(bytes) as u32)),
            "F64" => (8, |bytes| f64::from_bits(little_endian(bytes)) as f32),
            "F16" => (2, |bytes| f16::from_bits(little_endian(bytes) as u16).to_f32()),
            "BF16" => (2, |bytes| f32::from_bits((little_endian(bytes) as u32) << 16)),
            other => bail!("has the type `{other}`, and not F32, F64, F16 or BF16"),
        };
        let len = shape.iter().fold(size, |len, &size| len.saturating_mul(size));
        ensure!(
            end.checked_sub(start) == Some(len as u64),
            "lies at bytes {start} to {end}, but its shape takes {len}"
        );
        ensure!(end <= self.data[1], "is cut short: it ends {} bytes past the end of the file", end - self.data[1]);

        let mut bytes = vec![0; len];
        self.file.seek(SeekFrom::Start(self.data[0] + start))?;
        self.file.read_exact(&mut bytes)?;
        let values: Vec<_> = bytes.chunks(size).map(convert).collect();
        ensure!(values.iter().all(|value| value.is_finite()), "holds NaN or infinity");
        Ok(values)
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

pub fn load(path: &Path) -> Result<Model> {
    let mut tensors = Tensors::open(path)?;
    let classes = tensors.entries.get("fc.weight").and_then(|entry| entry["shape"][0].as_u64());
    let classes = classes.filter(|&classes| classes > 0).unwrap_or(1000);
    let model = Model::load(classes as usize, |name, shape| {
        tensors.read(name, shape).map_err(|error| anyhow::anyhow!("tensor `{name}` {error}"))
    })?;
    // ResNet-34 has all of ResNet-18's tensors, and more.
    let is_unknown = |name: &&String| *name != "__metadata__" && !name.ends_with(".num_batches_tracked");
    match tensors.entries.keys().filter(is_unknown).min() {
        Some(name) => bail!("tensor `{name}` is no part of ResNet-18"),
        None => Ok(model),
    }
}
